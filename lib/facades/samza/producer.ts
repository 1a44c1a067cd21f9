import * as k from '../../index';
import { Channel } from '../common/channel';
import { checkObject, checkText, invalid } from '../common/checks';
import { buildConf, type Conf, NO_TRANSACTIONS, readProperty, type Setting } from '../common/conf';
import { type Failure, ProducerError, refusal } from '../common/errors';
import { Tally } from '../common/tally';
import { OutgoingMessageEnvelope } from './envelope';
import { placementOf } from './partition-key';

/** A call out of turn, or a message that failed. */
export class SystemProducerException extends ProducerError {}

/** Sends the messages of several sources, such as tasks, and flushes each by itself. */
export interface SystemProducer {
  /** Makes the producer accept sends. */
  start(): void;
  /** Refuses later sends and sends all that remains. Rejects for a failure that no flush told. */
  stop(): Promise<void>;
  /** Names a source. Doing so again forgets a failure that a flush has told. */
  register(source: string): void;
  /**
   * Takes the message at once, or throws if the call is out of turn. The promise resolves when the
   * queue has had room for it, and never rejects: `flush` tells of a failure.
   */
  send(source: string, envelope: OutgoingMessageEnvelope): Promise<void>;
  /** Settles when the source has nothing left to send. Rejects if one of its messages failed. */
  flush(source: string): Promise<void>;
}

/** What a `KafkaSystemProducer` is made with. */
export interface KafkaSystemProducerOptions {
  readonly conf: Conf;
}

interface Source {
  readonly unsettled: Tally;
  failure: Failure | null;
  isFailureTold: boolean;
}

// Samza's, and the Java client's that it leaves alone.
const DEFAULTS: Setting[] = [
  ['max.in.flight', 1],
  ['linger.ms', 10],
  ['partitioner', 'murmur2_random'],
];

// With stickiness, the partitioner would not be asked about a message that has no key.
const FIXED = { ...NO_TRANSACTIONS, 'sticky.partitioning.linger.ms': '0' };

type PartitionerName = Extract<keyof typeof k, `rd_kafka_msg_partitioner_${string}`>;

function outOfTurn(text: string): SystemProducerException {
  return new SystemProducerException(refusal(k.RD_KAFKA_RESP_ERR__STATE, text));
}

function tellFailure(source: Source): void {
  if (source.failure === null) return;
  source.isFailureTold = true;
  throw new SystemProducerException(source.failure);
}

/** A `SystemProducer` for Kafka. */
export class KafkaSystemProducer implements SystemProducer {
  readonly #channel: Channel;
  readonly #sources = new Map<string, Source>();
  #isStarted = false;

  constructor(options: KafkaSystemProducerOptions) {
    const conf = buildConf(DEFAULTS, checkObject('options', options, ['conf']).conf, FIXED);
    const name = `rd_kafka_msg_partitioner_${readProperty(conf, 'partitioner')}`;
    this.#channel = new Channel(conf, { partitioner: k[name as PartitionerName] });
  }

  start(): void {
    if (this.#channel.isClosed) throw outOfTurn('The producer has been stopped');
    this.#isStarted = true;
  }

  async stop(): Promise<void> {
    await this.#channel.close();
    for (const source of this.#sources.values()) if (!source.isFailureTold) tellFailure(source);
  }

  register(source: string): void {
    const known = this.#sources.get(checkText('source', source));
    if (!known)
      this.#sources.set(source, { unsettled: new Tally(), failure: null, isFailureTold: false });
    else if (known.isFailureTold) Object.assign(known, { failure: null, isFailureTold: false });
  }

  send(source: string, envelope: OutgoingMessageEnvelope): Promise<void> {
    if (this.#channel.isClosed) throw outOfTurn('The producer has been stopped');
    if (!this.#isStarted) throw outOfTurn('The producer has not been started');
    const state = this.#source(source);
    if (!(envelope instanceof OutgoingMessageEnvelope))
      throw invalid('envelope', 'an OutgoingMessageEnvelope', envelope);
    const topic = envelope.getSystemStream().getStream();
    const partitionKey = envelope.getPartitionKey();
    const round = state.unsettled.begin();
    return new Promise((resolve) => {
      this.#channel.send({
        topic,
        key: envelope.getKey(),
        value: envelope.getMessage(),
        place: partitionKey === null ? undefined : placementOf(partitionKey),
        queued: resolve,
        delivered() {
          state.unsettled.end(round);
        },
        failed(failure) {
          const text = `A message from "${source}" to "${topic}" failed: ${failure.text}`;
          state.failure ??= { ...failure, text };
          state.unsettled.end(round);
          resolve();
        },
      });
    });
  }

  async flush(source: string): Promise<void> {
    const state = this.#source(source);
    while (state.unsettled.pending > 0) {
      this.#channel.hurry();
      await state.unsettled.settled();
    }
    tellFailure(state);
  }

  /** The same as `stop`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  #source(name: string): Source {
    const source = this.#sources.get(checkText('source', name));
    if (source) return source;
    throw outOfTurn(`Source "${name}" has not been registered`);
  }
}
