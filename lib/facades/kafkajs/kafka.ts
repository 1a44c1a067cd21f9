import { KafkaJSNotImplemented } from './errors/classes';
import { type Logger, rootLogger } from './monitoring/logger';
import { ClientOptions, type KafkaConfig } from './options/client';
import { type ProducerConfig, ProducerOptions } from './options/producer';
import { makeProducer, type Producer } from './producer';

function producersOnly(call: string): KafkaJSNotImplemented {
  return new KafkaJSNotImplemented(
    `rdkafka-shim/kafkajs has only producers: keep the "kafkajs" package for ${call}()`,
  );
}

/** KafkaJS's client, for its producers. An option that cannot be honoured is a `TypeError`. */
export class Kafka {
  readonly #options: ClientOptions;
  readonly #logger: Logger;

  constructor(config: KafkaConfig) {
    this.#options = new ClientOptions(config);
    this.#logger = rootLogger(config.logLevel ?? undefined, config.logCreator ?? undefined);
  }

  producer(config: ProducerConfig = {}): Producer {
    return makeProducer(new ProducerOptions(this.#options, config), this.#logger);
  }

  /** Throws: keep KafkaJS for this. */
  consumer(): never {
    throw producersOnly('consumer');
  }

  /** Throws: keep KafkaJS for this. */
  admin(): never {
    throw producersOnly('admin');
  }

  logger(): Logger {
    return this.#logger;
  }
}
