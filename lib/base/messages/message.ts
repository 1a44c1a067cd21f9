// A delivery report, and the calls that read it.
import { inspect } from 'node:util';
import { contentsOf } from './allocations';
import { checkCell, checkCellOrNull, wrongType } from '../calls/arguments';
import type { Out } from '../calls/cell';
import {
  RD_KAFKA_RESP_ERR__NOENT,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../errors/error-codes';
import { rd_kafka_err2str } from '../errors/error-text';
import { type Header, headerEntries, headersFrom, type rd_kafka_headers_t } from './headers';
import { NO_PAYLOAD, noContents } from './no-contents';
import type { rd_kafka_topic_t } from '../handles/topic-handle';

/** The message is not in the log. Sending it again cannot duplicate it. */
export const RD_KAFKA_MSG_STATUS_NOT_PERSISTED = 0;
/** The message was sent and not acknowledged. Sending it again may duplicate it. */
export const RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED = 1;
/** The broker acknowledged the message. */
export const RD_KAFKA_MSG_STATUS_PERSISTED = 2;
/** Whether a message is in the log. */
export type rd_kafka_msg_status_t = 0 | 1 | 2;

/** The message has no timestamp. */
export const RD_KAFKA_TIMESTAMP_NOT_AVAILABLE = 0;
/** The producer set the timestamp. */
export const RD_KAFKA_TIMESTAMP_CREATE_TIME = 1;
/** The broker set the timestamp. */
export const RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME = 2;
/** Who set a message's timestamp. */
export type rd_kafka_timestamp_type_t = 0 | 1 | 2;

/** @internal Where a message finds what is rarely read. An unknown number is -1. */
export interface MessageSource {
  readonly status: rd_kafka_msg_status_t;
  readonly brokerId: number;
  readonly appendTime: number;
  /** What the broker said of a failure. */
  readonly detail: string;
  payload(index: number): Buffer | null;
  payloadLength(index: number): number;
  key(index: number): Buffer | null;
  keyLength(index: number): number;
  headers(index: number): Header[];
  createTime(index: number): number;
  latency(index: number): number;
}

/** @internal The caller's own memory as a Buffer: the same object, if it can be. */
export function viewOf(held: Uint8Array, length: number): Buffer {
  const bytes = contentsOf(held);
  // A buffer that is shorter than `length` has been freed or transferred since it was sent.
  if (Buffer.isBuffer(bytes) && bytes.length <= length) return bytes;
  if (bytes.length === 0) return Buffer.alloc(0);
  return Buffer.from(bytes.buffer, bytes.byteOffset, Math.min(length, bytes.length));
}

/**
 * A message's delivery report. It may be kept for as long as is needed. With
 * `delivery.report.contents=false`, reading a delivered message's key, payload or headers throws.
 */
export class rd_kafka_message_t<Opaque = unknown> {
  /** 0 if the message was delivered. */
  declare readonly err: rd_kafka_resp_err_t;
  declare readonly rkt: rd_kafka_topic_t;
  /** -1 if the message failed before it had a partition. */
  declare readonly partition: number;
  /** -1001 if the message failed, or with `acks=0`. */
  declare readonly offset: number;
  /** The opaque that the message was produced with. */
  declare readonly _private: Opaque;
  readonly #source: MessageSource;
  readonly #index: number;
  // `NO_PAYLOAD` if the report has no contents.
  readonly #held: Uint8Array | null;
  #made: { payload?: Buffer | null; key?: Buffer | null } | undefined;

  /** @internal */
  constructor(
    err: rd_kafka_resp_err_t,
    rkt: rd_kafka_topic_t,
    partition: number,
    offset: number,
    opaque: Opaque,
    source: MessageSource,
    index: number,
    held: Uint8Array | null,
  ) {
    this.err = err;
    this.rkt = rkt;
    this.partition = partition;
    this.offset = offset;
    this._private = opaque;
    this.#source = source;
    this.#index = index;
    this.#held = held;
  }

  /** The bytes that were sent. Without `F_COPY` they are the caller's own memory. */
  get payload(): Buffer | null {
    if (this.#held === NO_PAYLOAD) throw noContents('payload');
    return ((this.#made ??= {}).payload ??= this.#held
      ? viewOf(this.#held, this.len)
      : this.#source.payload(this.#index));
  }

  /** The payload's size in bytes. */
  get len(): number {
    return this.#source.payloadLength(this.#index);
  }

  /** The key that was sent. */
  get key(): Buffer | null {
    if (this.#held === NO_PAYLOAD) throw noContents('key');
    return ((this.#made ??= {}).key ??= this.#source.key(this.#index));
  }

  /** The key's size in bytes. */
  get key_len(): number {
    return this.#source.keyLength(this.#index);
  }

  /** @internal Checks a message argument. */
  static locate(call: string, value: unknown): [source: MessageSource, index: number] {
    if (typeof value === 'object' && value !== null && #source in value) {
      return [value.#source, value.#index];
    }
    throw wrongType(call, 'rkmessage', 'an rd_kafka_message_t from a delivery report', value);
  }

  /** @internal The headers that were sent. */
  static sentHeaders(message: rd_kafka_message_t): Header[] {
    if (message.#held === NO_PAYLOAD) throw noContents('headers');
    return message.#source.headers(message.#index);
  }

  /** Every field that the report has, as a plain object. */
  toJSON(): Record<string, unknown> {
    const { err, rkt, partition, len, key_len, offset, _private } = this;
    if (this.#held === NO_PAYLOAD) return { err, rkt, partition, len, key_len, offset, _private };
    const { payload, key } = this;
    return { err, rkt, partition, payload, len, key, key_len, offset, _private };
  }

  /**
   * @internal Jest and Vitest compare own properties, which the lazy fields are not, and also what
   * an object iterates over.
   */
  *[Symbol.iterator](): Generator {
    yield this.rkt.toJSON();
    if (this.#held !== NO_PAYLOAD)
      yield* [this.payload, this.key, this.#source.headers(this.#index)];
  }

  /** @internal */
  [inspect.custom](): object {
    // An object, not text, so that the caller's inspection notices an opaque that leads back here.
    return this.toJSON();
  }
}

const headerLists = new WeakMap<rd_kafka_message_t, rd_kafka_headers_t>();
const withoutHeaders = new WeakSet<rd_kafka_message_t>();

/** @internal The headers as a caller has left them, or undefined if it never asked for them. */
export function editedHeaders(call: string, rkmessage: rd_kafka_message_t): Header[] | undefined {
  const list = headerLists.get(rkmessage);
  if (list) return [...headerEntries(call, "the message's header list", list)];
  return withoutHeaders.has(rkmessage) ? [] : undefined;
}

/** Does nothing: a report holds no resource. */
export function rd_kafka_message_destroy(rkmessage: rd_kafka_message_t): void {
  rd_kafka_message_t.locate('rd_kafka_message_destroy', rkmessage);
}

/** Why the message failed, with the broker's own words if it gave any; null if it did not fail. */
export function rd_kafka_message_errstr(rkmessage: rd_kafka_message_t): string | null {
  const [{ detail }] = rd_kafka_message_t.locate('rd_kafka_message_errstr', rkmessage);
  if (rkmessage.err === RD_KAFKA_RESP_ERR_NO_ERROR) return null;
  return rd_kafka_err2str(rkmessage.err) + (detail && `: ${detail}`);
}

/** The same as `rd_kafka_message_errstr`. */
export function rd_kafka_message_produce_errstr(rkmessage: rd_kafka_message_t): string | null {
  rd_kafka_message_t.locate('rd_kafka_message_produce_errstr', rkmessage);
  return rd_kafka_message_errstr(rkmessage);
}

/** Whether the message is in the log, which tells whether sending it again is safe. */
export function rd_kafka_message_status(rkmessage: rd_kafka_message_t): rd_kafka_msg_status_t {
  return rd_kafka_message_t.locate('rd_kafka_message_status', rkmessage)[0].status;
}

/** Milliseconds since the epoch: the broker's time if the topic uses it. -1 for a failure. */
export function rd_kafka_message_timestamp(
  rkmessage: rd_kafka_message_t,
  tstype: Out<rd_kafka_timestamp_type_t> | null = null,
): number {
  const call = 'rd_kafka_message_timestamp';
  const [source, index] = rd_kafka_message_t.locate(call, rkmessage);
  checkCellOrNull(call, 'tstype', tstype);
  const answer = (type: rd_kafka_timestamp_type_t, time: number): number => {
    if (tstype) tstype.value = type;
    return time;
  };
  if (rkmessage.err) return answer(RD_KAFKA_TIMESTAMP_NOT_AVAILABLE, -1);
  if (source.appendTime >= 0) return answer(RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME, source.appendTime);
  return answer(RD_KAFKA_TIMESTAMP_CREATE_TIME, source.createTime(index));
}

/** Microseconds from the produce call to the broker's answer or the failure; -1 if never queued. */
export function rd_kafka_message_latency(rkmessage: rd_kafka_message_t): number {
  const [source, index] = rd_kafka_message_t.locate('rd_kafka_message_latency', rkmessage);
  return source.latency(index);
}

/** The broker that the message was last sent to, or -1. */
export function rd_kafka_message_broker_id(rkmessage: rd_kafka_message_t): number {
  return rd_kafka_message_t.locate('rd_kafka_message_broker_id', rkmessage)[0].brokerId;
}

/** Always -1: only a consumed message has a leader epoch. */
export function rd_kafka_message_leader_epoch(rkmessage: rd_kafka_message_t): number {
  rd_kafka_message_t.locate('rd_kafka_message_leader_epoch', rkmessage);
  return -1;
}

function giveHeaders(
  call: string,
  rkmessage: rd_kafka_message_t,
  hdrsp: Out<rd_kafka_headers_t>,
): rd_kafka_resp_err_t {
  rd_kafka_message_t.locate(call, rkmessage);
  checkCell(call, 'hdrsp', hdrsp);
  let list = headerLists.get(rkmessage);
  if (!list) {
    const entries = withoutHeaders.has(rkmessage) ? [] : rd_kafka_message_t.sentHeaders(rkmessage);
    if (entries.length === 0) return RD_KAFKA_RESP_ERR__NOENT;
    headerLists.set(rkmessage, (list = headersFrom(entries)));
  }
  hdrsp.value = list;
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/** Gives the headers that the message was sent with; `_NOENT` if it had none. */
export function rd_kafka_message_headers(
  rkmessage: rd_kafka_message_t,
  hdrsp: Out<rd_kafka_headers_t>,
): rd_kafka_resp_err_t {
  return giveHeaders('rd_kafka_message_headers', rkmessage, hdrsp);
}

/** As `rd_kafka_message_headers`, after which the report has no headers. */
export function rd_kafka_message_detach_headers(
  rkmessage: rd_kafka_message_t,
  hdrsp: Out<rd_kafka_headers_t>,
): rd_kafka_resp_err_t {
  const result = giveHeaders('rd_kafka_message_detach_headers', rkmessage, hdrsp);
  headerLists.delete(rkmessage);
  withoutHeaders.add(rkmessage);
  return result;
}

/** Replaces the report's headers with a copy of `hdrs`. */
export function rd_kafka_message_set_headers(
  rkmessage: rd_kafka_message_t,
  hdrs: rd_kafka_headers_t,
): void {
  const call = 'rd_kafka_message_set_headers';
  rd_kafka_message_t.locate(call, rkmessage);
  headerLists.set(rkmessage, headersFrom([...headerEntries(call, 'hdrs', hdrs)]));
}
