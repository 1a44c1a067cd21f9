import { KafkaJSNotImplemented } from './errors';
import { type Logger, rootLogger } from './logger';
import { ClientOptions, type KafkaConfig, type ProducerConfig, ProducerOptions } from './options';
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
