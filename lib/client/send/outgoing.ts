import { contentsOf } from '../../base/messages/allocations';
import { type Bytes, hasShrunk } from '../../base/calls/arguments';
import type { rd_kafka_resp_err_t } from '../../base/errors/error-codes';
import {
  type MessageSource,
  rd_kafka_message_errstr,
  rd_kafka_message_status,
  rd_kafka_message_t,
  type rd_kafka_msg_status_t,
} from '../../base/messages/message';
import { MessageFlag } from '../../base/messages/message-flags';
import { RD_KAFKA_OFFSET_INVALID } from '../../base/cluster/topic-partition';
import type { OutgoingHeader } from '../../binding/field-writer';
import type { RingMessage } from '../../binding/ring';
import type { Topic } from '../topics';

/** The promise of an awaited send. It is small, as its size decides how long collections take. */
export interface Awaiter {
  readonly resolve: (report: rd_kafka_message_t) => void;
  readonly reject: (reason: unknown) => void;
  /** Set on an attached handle, which may be destroyed before the core makes any report. */
  readonly message: Outgoing | null;
  /** True if only interceptors wait for the report, so that the send does not wait for room. */
  readonly isUnawaited?: boolean;
}

const NO_HEADERS: readonly OutgoingHeader[] = [];

/** A message whose arguments are checked. Sizes are those of `checkBytes`. */
export interface Outgoing extends RingMessage {
  topic: Topic;
  partition: number;
  flags: number;
  payload: Bytes;
  size: number;
  key: Bytes;
  keySize: number;
  opaque: unknown;
  timestamp: number;
  headers: readonly OutgoingHeader[];
  headerCount: number;
  awaiter: Awaiter | null;
  /**
   * The held payload: the caller's buffer, which the report returns. Null with `F_COPY`, or for
   * text.
   */
  held: Uint8Array | null;
}

/** A message without headers or a timestamp. */
export function outgoing(
  topic: Topic,
  partition: number,
  flags: number,
  payload: Bytes,
  size: number,
  key: Bytes,
  keySize: number,
  opaque: unknown,
): Outgoing {
  return {
    topic,
    partition,
    flags,
    payload,
    size,
    key,
    keySize,
    opaque,
    timestamp: 0,
    headers: NO_HEADERS,
    headerCount: 0,
    awaiter: null,
    held: flags & MessageFlag.Copy || size < 0 ? null : (payload as Uint8Array | null),
  };
}

/** A copy of the bytes. Empty if the caller's buffer has been freed or has shrunk. */
export function copyOf(data: Bytes, size = -1): Buffer | null {
  if (typeof data === 'string' || data === null) return data === null ? null : Buffer.from(data);
  const bytes = contentsOf(data);
  const length = size < 0 ? bytes.length : size;
  return length === 0 || hasShrunk(bytes, length)
    ? Buffer.alloc(0)
    : Buffer.copyBytesFrom(bytes, 0, length);
}

/** Copies the message's bytes, so that it can wait while its caller reuses them. */
export function detach(message: Outgoing): void {
  const own = (data: Bytes, size?: number): Bytes =>
    typeof data === 'string' ? data : copyOf(data, size);
  message.payload = own(message.payload, message.size);
  message.key = own(message.key, message.keySize);
  if (message.headerCount === 0) return;
  message.headers = message.headers
    .slice(0, message.headerCount)
    .map(({ name, value, size }) => ({ name, value: own(value, size), size }));
}

/** The report of a message that the core will never report. */
export function reportOf(
  message: Outgoing,
  code: rd_kafka_resp_err_t,
  status: rd_kafka_msg_status_t,
): rd_kafka_message_t {
  const payload = copyOf(message.payload, message.size);
  const key = copyOf(message.key, message.keySize);
  const headers = message.headers
    .slice(0, message.headerCount)
    .map(({ name, value, size }) => ({ name, value: copyOf(value, size) }));
  const source: MessageSource = {
    status,
    brokerId: -1,
    appendTime: -1,
    detail: '',
    payload: () => payload,
    payloadLength: () => payload?.length ?? 0,
    key: () => key,
    keyLength: () => key?.length ?? 0,
    headers: () => headers,
    createTime: () => -1,
    latency: () => -1,
  };
  const { topic, partition, opaque } = message;
  const offset = RD_KAFKA_OFFSET_INVALID;
  return new rd_kafka_message_t(code, topic.handle, partition, offset, opaque, source, 0, null);
}

/** Settles an awaited send with its report. */
export function settle({ resolve, reject }: Awaiter, rkmessage: rd_kafka_message_t): void {
  if (rkmessage.err === 0) {
    resolve(rkmessage);
    return;
  }
  const details = { code: rkmessage.err, status: rd_kafka_message_status(rkmessage), rkmessage };
  reject(Object.assign(new Error(rd_kafka_message_errstr(rkmessage) ?? ''), details));
}
