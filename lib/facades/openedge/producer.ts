import * as k from '../../index';
import { Channel } from '../common/channel';
import {
  checkData,
  checkHeaders,
  checkInteger,
  checkObject,
  checkTopic,
  type Data,
  type Headers,
} from '../common/checks';
import { buildConf, type Conf, NO_TRANSACTIONS } from '../common/conf';
import { refusal } from '../common/errors';
import { MessagingErrorRetriable, outOfTurn, sendError } from './errors';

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

/** Filled in when the record's delivery report arrives. Null stands for ABL's unknown value. */
export interface ISendResponse {
  readonly Topic: string;
  readonly Completed: boolean;
  readonly Success: boolean | null;
  readonly PartitionId: number | null;
  readonly Offset: number | null;
  readonly Timestamp: number | null;
  readonly ErrorCode: k.rd_kafka_resp_err_t | null;
  readonly ErrorMessage: string | null;
}

/** Sends records, and waits for them on request. */
export interface IProducer extends AsyncDisposable {
  /**
   * Resolves once the record is queued, and rejects if it is refused. Whether it was delivered
   * shows in the response later, at the latest after `Flush`.
   */
  Send(record: IProducerRecord): Promise<ISendResponse>;
  /** Waits until each record sent so far is `Completed`, for at most `timeout` milliseconds. */
  Flush(timeout?: number): Promise<void>;
  /** Flushes, and ends the producer. */
  Close(): Promise<void>;
}

/** What a `KafkaProducer` is made with. */
export interface KafkaProducerOptions {
  readonly conf: Conf;
}

const RECORD_FIELDS = ['TopicName', 'Body', 'Key', 'Headers', 'PartitionId'];

function openResponse(Topic: string): ISendResponse {
  return {
    Topic,
    Completed: false,
    Success: null,
    PartitionId: null,
    Offset: null,
    Timestamp: null,
    ErrorCode: null,
    ErrorMessage: null,
  };
}

/** An `IProducer` for Kafka. */
export class KafkaProducer implements IProducer {
  readonly #channel: Channel;

  constructor(options: KafkaProducerOptions) {
    this.#channel = new Channel(this.confOf(checkObject('options', options, ['conf']).conf));
  }

  Send(record: IProducerRecord): Promise<ISendResponse> {
    return new Promise((resolve, reject) => {
      const { TopicName, Body, Key, Headers, PartitionId } = checkObject(
        'record',
        record,
        RECORD_FIELDS,
      );
      const response = openResponse(checkTopic('TopicName', TopicName));
      const complete = (fields: Partial<ISendResponse>) =>
        Object.assign(response, { Completed: true }, fields);
      let isQueued = false;
      this.channel.send({
        topic: response.Topic,
        key: checkData('Key', Key ?? null),
        value: checkData('Body', Body),
        headers: checkHeaders('Headers', Headers),
        partition: PartitionId == null ? undefined : checkInteger('PartitionId', PartitionId, 0),
        queued() {
          isQueued = true;
          resolve(response);
        },
        delivered(report) {
          complete({
            Success: true,
            PartitionId: report.partition,
            Offset: report.offset < 0 ? null : report.offset,
            Timestamp: k.rd_kafka_message_timestamp(report),
          });
        },
        failed(failure) {
          if (!isQueued) reject(sendError(failure));
          else complete({ Success: false, ErrorCode: failure.code, ErrorMessage: failure.text });
        },
      });
    });
  }

  async Flush(timeout = -1): Promise<void> {
    checkInteger('timeout', timeout, -1);
    if (await this.#channel.flush(timeout === -1 ? Infinity : timeout)) return;
    throw new MessagingErrorRetriable({
      ...refusal(k.RD_KAFKA_RESP_ERR__TIMED_OUT, `Records remain after ${timeout} ms`),
      status: k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED,
    });
  }

  Close(): Promise<void> {
    return this.#channel.close();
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
}
