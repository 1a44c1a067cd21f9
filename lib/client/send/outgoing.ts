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
import { RD_KAFKA_OFFSET_INVALID } from '../../base/cluster/topic-partition';
import type { OutgoingHeader } from '../../binding/field-writer';
import { heldPayload } from '../../binding/ring';
import type { Topic } from '../topics';

/** Waits for one message's end. It is small, as its size decides how long collections take. */
export interface Awaiter {
  /** Takes the message's report, of a delivery or of a failure. */
  settle(report: rd_kafka_message_t): void;
  /** Ends the wait with no report. `withdrawn` is the message, if it never entered the queue. */
  abandon(reason: unknown, withdrawn: Outgoing | null): void;
  /** Set on an attached handle, which may be destroyed before the core makes any report. */
  readonly message: Outgoing | null;
  /** Set if interceptors get the report too. */
  readonly watchers?: Watchers;
  /** Set if a full queue refuses the message, which otherwise waits for room. */
  readonly skipsWaiting?: boolean;
  /** Set if the awaiter reads no key, payload or headers of a delivered message. */
  readonly ignoresContents?: boolean;
  /** Set if `settle` only counts, and so gains nothing from waiting for its turn in `Settlements`. */
  readonly settlesAtOnce?: boolean;
}

/** What is kept of a message on its way to the ring. An awaited message may need only its awaiter. */
export type Kept = Outgoing | (Awaiter & { readonly held?: undefined });

/** Who else waits for a report that interceptors get. */
export type Watchers = 'withPromise' | 'alone';

export const NO_HEADERS: readonly OutgoingHeader[] = [];

/**
 * A message that must be kept for a while, for an interceptor, a partitioner or a signal, or until
 * there is room. Its arguments are checked, and its sizes are those of `checkBytes`.
 *
 * A class, because V8 would allocate a long batch's object literals in the old space, where they
 * would keep their reports alive until a full collection.
 */
export class Outgoing {
  declare topic: Topic;
  declare partition: number;
  declare flags: number;
  declare payload: Bytes;
  declare size: number;
  declare key: Bytes;
  declare keySize: number;
  declare opaque: unknown;
  /** 0 means now. */
  declare timestamp: number;
  /** Only the first `headerCount` count. */
  declare headers: readonly OutgoingHeader[];
  declare headerCount: number;
  declare awaiter: Awaiter | null;
  /** See `heldPayload`. */
  declare held: Uint8Array | null;
  /** Sets `Ticket.AskPartitioner`. */
  declare isForPartitioner: boolean;

  constructor(
    topic: Topic,
    partition: number,
    flags: number,
    payload: Bytes,
    size: number,
    key: Bytes,
    keySize: number,
    opaque: unknown,
    timestamp = 0,
    headers = NO_HEADERS,
    headerCount = headers.length,
  ) {
    this.topic = topic;
    this.partition = partition;
    this.flags = flags;
    this.payload = payload;
    this.size = size;
    this.key = key;
    this.keySize = keySize;
    this.opaque = opaque;
    this.timestamp = timestamp;
    this.headers = headers;
    this.headerCount = headerCount;
    this.awaiter = null;
    this.held = heldPayload(flags, payload, size);
    this.isForPartitioner = false;
  }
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

/** What an awaited send rejects with, for a report of a failure. */
export function errorOf(rkmessage: rd_kafka_message_t): Error {
  const details = { code: rkmessage.err, status: rd_kafka_message_status(rkmessage), rkmessage };
  return Object.assign(new Error(rd_kafka_message_errstr(rkmessage) ?? ''), details);
}
