import * as k from '../../index';
import { Channel } from '../../channel/channel';
import { type Failure, inDoubt } from '../../channel/failure';
import type { Data, Outcomes } from '../../channel/message';
import {
  checkData,
  checkHeaders,
  checkInteger,
  checkObject,
  checkTimeout,
  checkTopic,
  type Headers,
} from '../common/checks';
import { buildConf, type Conf, NO_TRANSACTIONS } from '../common/conf';
import { MessagingErrorRetriable, outOfTurn, sendError } from './errors';
import {
  completeAsDelivered,
  completeAsFailed,
  type ISendResponse,
  openResponse,
} from './response';
import { UnreadFailures } from './unread-failures';

/** One message to send. */
export interface IProducerRecord {
  readonly TopicName: string;
  /** Null is a tombstone. */
  readonly Body: Data | null;
  readonly Key?: Data | null;
  readonly Headers?: Headers | null;
  /** Without it, the partitioner chooses. */
  readonly PartitionId?: number | null;
}

/** Sends records, and waits for them on request. */
export interface IProducer extends AsyncDisposable {
  /**
   * Resolves once the record is queued, and rejects if it is refused. Whether it was delivered
   * shows in the response later, at the latest after `Flush`.
   */
  Send(record: IProducerRecord): Promise<ISendResponse>;
  /**
   * Waits until each record sent so far is `Completed`, for at most `timeout` milliseconds. Outside
   * a transaction it rejects, once, if records failed whose responses have not been read.
   */
  Flush(timeout?: number): Promise<void>;
  /** Flushes, and ends the producer even if it then rejects as `Flush` does. */
  Close(): Promise<void>;
}

/** What a `KafkaProducer` is made with. */
export interface KafkaProducerOptions {
  readonly conf: Conf;
}

const RECORD_FIELDS = ['TopicName', 'Body', 'Key', 'Headers', 'PartitionId'];

/** An `IProducer` for Kafka. */
export class KafkaProducer implements IProducer {
  readonly #channel: Channel;
  readonly #isTransactional: boolean;
  readonly #unread = new UnreadFailures();

  constructor(options: KafkaProducerOptions) {
    this.#channel = new Channel(this.confOf(checkObject('options', options, ['conf']).conf));
    this.#isTransactional = this.#channel.property('transactional.id') !== '';
  }

  async Send(record: IProducerRecord): Promise<ISendResponse> {
    const fields = checkObject('record', record, RECORD_FIELDS);
    const { TopicName, Body, Key, Headers, PartitionId } = fields;
    const topic = checkTopic('TopicName', TopicName);
    const { accepted, ...callbacks } = this.#trackRecord(topic);
    this.channel.send({
      topic,
      key: checkData('Key', Key ?? null),
      value: checkData('Body', Body),
      headers: checkHeaders('Headers', Headers),
      partition: PartitionId == null ? undefined : checkInteger('PartitionId', PartitionId, 0),
      ...callbacks,
    });
    return accepted;
  }

  async Flush(timeout = -1): Promise<void> {
    if (await this.#channel.flush(checkTimeout('timeout', timeout)))
      return this.#throwUnreadFailures();
    const text = `Records remain after ${timeout} ms`;
    throw new MessagingErrorRetriable(inDoubt(k.RD_KAFKA_RESP_ERR__TIMED_OUT, text));
  }

  /**
   * Waits until each record sent so far is synced to the spool's device, whatever the brokers do.
   * Rejects if a record was refused or the sync failed, and after `timeout` milliseconds.
   */
  async SyncSpool(timeout = -1): Promise<void> {
    const failure = await this.channel.spoolSync.wait(checkTimeout('timeout', timeout));
    if (!failure) return;
    const isTimeout = failure.code === k.RD_KAFKA_RESP_ERR__TIMED_OUT;
    throw isTimeout ? new MessagingErrorRetriable(failure) : sendError(failure);
  }

  async Close(): Promise<void> {
    await this.#channel.close();
    this.#throwUnreadFailures();
  }

  /** The same as `Close`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.Close();
  }

  /** @internal */
  protected get channel(): Channel {
    if (this.#channel.isClosed) throw outOfTurn('The producer is closed');
    return this.#channel;
  }

  /** @internal Runs before a subclass has its fields. */
  protected confOf(given: unknown): k.rd_kafka_conf_t {
    return buildConf([], given, NO_TRANSACTIONS);
  }

  // `accepted` resolves with the record's response when the sender may go on.
  #trackRecord(topic: string): Outcomes & { queued: () => void; accepted: Promise<ISendResponse> } {
    const response = openResponse(topic);
    let isQueued = false;
    let resolve!: (response: ISendResponse) => void;
    let reject!: (error: Error) => void;
    return {
      accepted: new Promise((...resolvers) => ([resolve, reject] = resolvers)),
      queued() {
        isQueued = true;
        resolve(response);
      },
      delivered(report) {
        completeAsDelivered(response, report);
      },
      failed: (failure) => {
        if (isQueued) completeAsFailed(response, failure, this.#noteFailure(topic, failure));
        else reject(sendError(failure));
      },
    };
  }

  // Gives the function to call when the record's response is read.
  #noteFailure(topic: string, failure: Failure): () => void {
    // In a transaction, the commit tells of a failure.
    if (this.#isTransactional) return () => undefined;
    this.#channel.warn('A record', topic, failure);
    return this.#unread.add(topic, failure);
  }

  #throwUnreadFailures(): void {
    const failure = this.#unread.take() ?? this.#channel.takeInheritedFailure();
    if (failure) throw sendError(failure);
  }
}
