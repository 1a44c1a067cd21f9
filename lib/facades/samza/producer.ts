import * as k from '../../index';
import { Channel } from '../../channel/channel';
import { type Failure, ProducerError, refusal } from '../../channel/failure';
import type { Outcomes } from '../../channel/message';
import { Pending } from '../../channel/pending';
import { checkObject, checkText, checkTimeout, invalid } from '../common/checks';
import { buildConf, type Conf, NO_TRANSACTIONS, type Setting } from '../common/conf';
import { OutgoingMessageEnvelope } from './envelope';
import { partitionHashOf } from './partition-key';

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
  readonly name: string;
  readonly pending: Pending;
  failure: Failure | null;
  isFailureThrown: boolean;
}

// Samza sets the first two. The partitioner is that of the Java client, which Samza uses.
const DEFAULTS: Setting[] = [
  ['max.in.flight', 1],
  ['linger.ms', 10],
  ['partitioner', 'murmur2_random'],
];

// With stickiness, the partitioner would not be asked about a message that has no key.
const FIXED = { ...NO_TRANSACTIONS, 'sticky.partitioning.linger.ms': '0' };

function outOfTurn(text: string): SystemProducerException {
  return new SystemProducerException(refusal(k.RD_KAFKA_RESP_ERR__STATE, text));
}

function throwFailure(source: Source): void {
  if (source.failure === null) return;
  source.isFailureThrown = true;
  throw new SystemProducerException(source.failure);
}

// Counts a message against its source. `accepted` resolves when the sender may go on.
function trackMessage(
  source: Source,
  topic: string,
): Outcomes & { queued: () => void; accepted: Promise<void> } {
  const round = source.pending.begin();
  let queued!: () => void;
  const accepted = new Promise<void>((resolve) => (queued = resolve));
  return {
    accepted,
    queued,
    delivered() {
      source.pending.end(round);
    },
    failed(failure) {
      const text = `A message from "${source.name}" to "${topic}" failed: ${failure.text}`;
      source.failure ??= { ...failure, text };
      source.pending.end(round);
      queued();
    },
  };
}

/** A `SystemProducer` for Kafka. */
export class KafkaSystemProducer implements SystemProducer {
  readonly #channel: Channel;
  readonly #sources = new Map<string, Source>();
  #isStarted = false;

  constructor(options: KafkaSystemProducerOptions) {
    const conf = buildConf(DEFAULTS, checkObject('options', options, ['conf']).conf, FIXED);
    this.#channel = new Channel(conf, { placesByHash: true });
  }

  start(): void {
    if (this.#channel.isClosed) throw outOfTurn('The producer has been stopped');
    this.#isStarted = true;
  }

  async stop(): Promise<void> {
    await this.#channel.close();
    for (const source of this.#sources.values()) if (!source.isFailureThrown) throwFailure(source);
    const inherited = this.#channel.takeInheritedFailure();
    if (inherited) throw new SystemProducerException(inherited);
  }

  register(source: string): void {
    const known = this.#sources.get(checkText('source', source));
    const unfailed = { failure: null, isFailureThrown: false };
    if (!known) this.#sources.set(source, { name: source, pending: new Pending(), ...unfailed });
    else if (known.isFailureThrown) Object.assign(known, unfailed);
  }

  send(source: string, envelope: OutgoingMessageEnvelope): Promise<void> {
    if (this.#channel.isClosed) throw outOfTurn('The producer has been stopped');
    if (!this.#isStarted) throw outOfTurn('The producer has not been started');
    const state = this.#source(source);
    if (!(envelope instanceof OutgoingMessageEnvelope))
      throw invalid('envelope', 'an OutgoingMessageEnvelope', envelope);
    const topic = envelope.getSystemStream().getStream();
    const partitionKey = envelope.getPartitionKey();
    const { accepted, ...callbacks } = trackMessage(state, topic);
    this.#channel.send({
      topic,
      key: envelope.getKey(),
      value: envelope.getMessage(),
      partitionHash: partitionKey === null ? undefined : partitionHashOf(partitionKey),
      ...callbacks,
    });
    return accepted;
  }

  async flush(source: string): Promise<void> {
    const state = this.#source(source);
    while (state.pending.count > 0) {
      this.#channel.endLingering();
      await state.pending.settled();
    }
    throwFailure(state);
  }

  /**
   * Waits until each message sent so far, by any source, is synced to the spool's device, whatever
   * the brokers do. Rejects if a message was refused or the sync failed, and after `timeoutMs`.
   */
  async syncSpool(timeoutMs = -1): Promise<void> {
    if (this.#channel.isClosed) throw outOfTurn('The producer has been stopped');
    const failure = await this.#channel.spoolSync.wait(checkTimeout('timeoutMs', timeoutMs));
    if (failure) throw new SystemProducerException(failure);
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
