import type { Bytes } from '../../base/calls/arguments';
import type { Header } from '../../base/messages/headers';
import {
  type MessageSource,
  rd_kafka_message_t,
  RD_KAFKA_MSG_STATUS_NOT_PERSISTED,
  type rd_kafka_msg_status_t,
} from '../../base/messages/message';
import { createTimeOf } from '../../base/messages/timestamp';
import { RD_KAFKA_OFFSET_INVALID } from '../../base/cluster/topic-partition';
import { copyOf, type Outgoing } from '../send/outgoing';

function byteLength(data: Bytes, size: number): number {
  return typeof data === 'string' ? Buffer.byteLength(data) : size;
}

/**
 * A message as interceptors see it. As in C it is one object from `on_send` to
 * `on_acknowledgement`, so that interceptors can match the two calls.
 */
export class MessageView implements MessageSource {
  readonly rkmessage: rd_kafka_message_t;
  readonly #message: Outgoing;
  #report: MessageSource | null = null;
  #index = 0;

  constructor(message: Outgoing) {
    const { topic, partition, opaque } = message;
    const offset = RD_KAFKA_OFFSET_INVALID;
    this.#message = message;
    this.rkmessage = new rd_kafka_message_t(
      0,
      topic.handle,
      partition,
      offset,
      opaque,
      this,
      0,
      null,
    );
  }

  /** Makes the view show the message's outcome. */
  adopt(report: rd_kafka_message_t): void {
    const { err, partition, offset } = report;
    Object.assign(this.rkmessage, { err, partition, offset });
    [this.#report, this.#index] = rd_kafka_message_t.locate('on_acknowledgement', report);
  }

  get status(): rd_kafka_msg_status_t {
    return this.#report?.status ?? RD_KAFKA_MSG_STATUS_NOT_PERSISTED;
  }

  get brokerId(): number {
    return this.#report?.brokerId ?? -1;
  }

  get appendTime(): number {
    return this.#report?.appendTime ?? -1;
  }

  get detail(): string {
    return this.#report?.detail ?? '';
  }

  // A report has no copy of a held payload.
  payload(): Buffer | null {
    const { held, payload, size } = this.#message;
    return this.#report && !held ? this.#report.payload(this.#index) : copyOf(payload, size);
  }

  payloadLength(): number {
    const { payload, size } = this.#message;
    return this.#report?.payloadLength(this.#index) ?? byteLength(payload, size);
  }

  key(): Buffer | null {
    const { key, keySize } = this.#message;
    return this.#report ? this.#report.key(this.#index) : copyOf(key, keySize);
  }

  keyLength(): number {
    const { key, keySize } = this.#message;
    return this.#report?.keyLength(this.#index) ?? byteLength(key, keySize);
  }

  headers(): Header[] {
    if (this.#report) return this.#report.headers(this.#index);
    return this.#message.headers
      .slice(0, this.#message.headerCount)
      .map(({ name, value, size }) => ({ name, value: copyOf(value, size) }));
  }

  createTime(): number {
    return this.#report?.createTime(this.#index) ?? createTimeOf(this.#message.timestamp);
  }

  latency(): number {
    return this.#report?.latency(this.#index) ?? -1;
  }
}
