// Produce calls that take a list of tagged fields, where C has varargs.
import {
  type Bytes,
  checkArray,
  checkBytes,
  checkInt32,
  checkInt64,
  checkString,
  outOfRange,
  wrongType,
} from '../../base/arguments';
import { newError, type rd_kafka_error_t } from '../../base/error';
import {
  RD_KAFKA_RESP_ERR__CONFLICT,
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  type rd_kafka_resp_err_t,
} from '../../base/error-codes';
import { rd_kafka_err2str } from '../../base/error-text';
import type { rd_kafka_t } from '../../base/handle';
import { headerEntries, type rd_kafka_headers_t } from '../../base/headers';
import type { rd_kafka_topic_t } from '../../base/topic-handle';
import type { OutgoingHeader } from '../../binding/header-writer';
import { type Client, clientOf, topicOf } from '../../client/client';
import { Outgoing } from '../../client/send/outgoing';
import type { Topic } from '../../client/topics';
import { RD_KAFKA_PARTITION_UA, recordOutcome } from './produce';

/** The `vtype` of `RD_KAFKA_V_END`. */
export const RD_KAFKA_VTYPE_END = 0;
/** The `vtype` of `RD_KAFKA_V_TOPIC`. */
export const RD_KAFKA_VTYPE_TOPIC = 1;
/** The `vtype` of `RD_KAFKA_V_RKT`. */
export const RD_KAFKA_VTYPE_RKT = 2;
/** The `vtype` of `RD_KAFKA_V_PARTITION`. */
export const RD_KAFKA_VTYPE_PARTITION = 3;
/** The `vtype` of `RD_KAFKA_V_VALUE`. */
export const RD_KAFKA_VTYPE_VALUE = 4;
/** The `vtype` of `RD_KAFKA_V_KEY`. */
export const RD_KAFKA_VTYPE_KEY = 5;
/** The `vtype` of `RD_KAFKA_V_OPAQUE`. */
export const RD_KAFKA_VTYPE_OPAQUE = 6;
/** The `vtype` of `RD_KAFKA_V_MSGFLAGS`. */
export const RD_KAFKA_VTYPE_MSGFLAGS = 7;
/** The `vtype` of `RD_KAFKA_V_TIMESTAMP`. */
export const RD_KAFKA_VTYPE_TIMESTAMP = 8;
/** The `vtype` of `RD_KAFKA_V_HEADER`. */
export const RD_KAFKA_VTYPE_HEADER = 9;
/** The `vtype` of `RD_KAFKA_V_HEADERS`. */
export const RD_KAFKA_VTYPE_HEADERS = 10;
/** Which field an `rd_kafka_vu_t` gives. */
export type rd_kafka_vtype_t = 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 10;

/** One field of a message, made by an `RD_KAFKA_V_*` function. */
export class rd_kafka_vu_t {
  declare readonly vtype: rd_kafka_vtype_t;
  /** @internal */
  declare readonly value: unknown;
  /** @internal */
  declare readonly size: number;
  /** @internal */
  declare readonly name: string;
  declare private readonly brand: never;

  /** @internal Without defaults, it is small enough for V8 always to inline. */
  constructor(vtype: rd_kafka_vtype_t, value: unknown, size: number, name: string) {
    this.vtype = vtype;
    this.value = value;
    this.size = size;
    this.name = name;
  }
}

// The vtypes again, as literals: only those make a jump table.
const enum Tag {
  End,
  Topic,
  Rkt,
  Partition,
  Value,
  Key,
  Opaque,
  Flags,
  Timestamp,
  Header,
  Headers,
}

/** Ends the list. Later fields are ignored, and it may be left out. */
export const RD_KAFKA_V_END = new rd_kafka_vu_t(Tag.End, null, 0, '');

/** The topic, by name. It is opened with the default topic conf, unless it is open already. */
export function RD_KAFKA_V_TOPIC(topic: string): rd_kafka_vu_t {
  return new rd_kafka_vu_t(Tag.Topic, checkString('RD_KAFKA_V_TOPIC', 'topic', topic), 0, '');
}

/** The topic, by handle. */
export function RD_KAFKA_V_RKT(rkt: rd_kafka_topic_t): rd_kafka_vu_t {
  return new rd_kafka_vu_t(Tag.Rkt, rkt, 0, '');
}

/** The partition. Without it, the partitioner chooses. */
export function RD_KAFKA_V_PARTITION(partition: number): rd_kafka_vu_t {
  checkInt32('RD_KAFKA_V_PARTITION', 'partition', partition);
  return new rd_kafka_vu_t(Tag.Partition, partition, 0, '');
}

/** The payload. Without it, the message is a tombstone. */
export function RD_KAFKA_V_VALUE(value: Bytes, len: number): rd_kafka_vu_t {
  const size = checkBytes('RD_KAFKA_V_VALUE', 'value', value, len);
  return new rd_kafka_vu_t(Tag.Value, value, size, '');
}

/** The key. */
export function RD_KAFKA_V_KEY(key: Bytes, len: number): rd_kafka_vu_t {
  return new rd_kafka_vu_t(Tag.Key, key, checkBytes('RD_KAFKA_V_KEY', 'key', key, len), '');
}

/** The value that the report gives back as `_private`. */
export function RD_KAFKA_V_OPAQUE(msg_opaque: unknown): rd_kafka_vu_t {
  return new rd_kafka_vu_t(Tag.Opaque, msg_opaque, 0, '');
}

/** The `RD_KAFKA_MSG_F_*` flags. */
export function RD_KAFKA_V_MSGFLAGS(msgflags: number): rd_kafka_vu_t {
  checkInt32('RD_KAFKA_V_MSGFLAGS', 'msgflags', msgflags);
  return new rd_kafka_vu_t(Tag.Flags, msgflags, 0, '');
}

/** The timestamp, in milliseconds since the epoch. 0 means now. */
export function RD_KAFKA_V_TIMESTAMP(timestamp: number | bigint): rd_kafka_vu_t {
  const time = checkInt64('RD_KAFKA_V_TIMESTAMP', 'timestamp', timestamp);
  return new rd_kafka_vu_t(Tag.Timestamp, time, 0, '');
}

/** One header. Several keep their order, and may share a name. */
export function RD_KAFKA_V_HEADER(name: string, value: Bytes, len: number): rd_kafka_vu_t {
  const call = 'RD_KAFKA_V_HEADER';
  checkString(call, 'name', name);
  const size = checkBytes(call, 'value', value, len);
  return new rd_kafka_vu_t(Tag.Header, value, size, name);
}

/** A list of headers, which stays the caller's. It cannot be mixed with `RD_KAFKA_V_HEADER`. */
export function RD_KAFKA_V_HEADERS(hdrs: rd_kafka_headers_t | null): rd_kafka_vu_t {
  return new rd_kafka_vu_t(Tag.Headers, hdrs, 0, '');
}

/** Moves the single headers to the front of `fields`, which spares a list for them. */
export function messageOf(
  call: string,
  client: Client,
  fields: unknown[],
): Outgoing | rd_kafka_resp_err_t {
  let topic: Topic<Client> | null = null;
  let partition = RD_KAFKA_PARTITION_UA;
  let flags = 0;
  let value = RD_KAFKA_V_END;
  let key = RD_KAFKA_V_END;
  let opaque: unknown = null;
  let timestamp = 0;
  let singleHeaders = 0;
  let listedHeaders: readonly OutgoingHeader[] | null = null;
  for (let i = 0; i < fields.length; i++) {
    const field = fields[i];
    if (!(field instanceof rd_kafka_vu_t))
      throw wrongType(call, 'each field', 'made by an RD_KAFKA_V_* function', field);
    const tag = field.vtype as Tag;
    if (tag === Tag.End) break;
    switch (tag) {
      case Tag.Topic:
        topic = client.topics.named(field.value as string);
        break;
      case Tag.Rkt:
        topic = topicOf(call, field.value);
        if (topic.client !== client) throw outOfRange(call, 'rkt', 'a topic of rk', field.value);
        break;
      case Tag.Partition:
        partition = field.value as number;
        break;
      case Tag.Value:
        value = field;
        break;
      case Tag.Key:
        key = field;
        break;
      case Tag.Opaque:
        opaque = field.value;
        break;
      case Tag.Flags:
        flags = field.value as number;
        break;
      case Tag.Timestamp:
        timestamp = field.value as number;
        break;
      case Tag.Header:
        fields[singleHeaders++] = field;
        break;
      default:
        listedHeaders = field.value === null ? null : headerEntries(call, 'hdrs', field.value);
    }
  }
  if (singleHeaders > 0 && listedHeaders) return RD_KAFKA_RESP_ERR__CONFLICT;
  const payload = value.value as Bytes;
  const keyBytes = key.value as Bytes;
  if (!topic) return RD_KAFKA_RESP_ERR__INVALID_ARG;
  const message = new Outgoing(
    topic,
    partition,
    flags,
    payload,
    value.size,
    keyBytes,
    key.size,
    opaque,
  );
  message.timestamp = timestamp;
  message.headers = listedHeaders ?? (fields as OutgoingHeader[]);
  message.headerCount = listedHeaders ? listedHeaders.length : singleHeaders;
  return message;
}

function produceFields(call: string, rk: rd_kafka_t, fields: unknown[]): rd_kafka_resp_err_t {
  const client = clientOf(call, rk);
  const message = messageOf(call, client, fields);
  return typeof message === 'number' ? message : client.send(message);
}

/**
 * Queues one message, and returns 0 or the error code for which `rd_kafka_produce` would give -1,
 * with the same errno. Also `_INVALID_ARG` without a topic, and `_CONFLICT` for both
 * `RD_KAFKA_V_HEADER` and `RD_KAFKA_V_HEADERS`, each with errno `EINVAL`.
 */
export function rd_kafka_producev(rk: rd_kafka_t, ...fields: rd_kafka_vu_t[]): rd_kafka_resp_err_t {
  return recordOutcome(produceFields('rd_kafka_producev', rk, fields));
}

/** As `rd_kafka_producev`, with the fields in an array. Returns null, or an error. */
export function rd_kafka_produceva(
  rk: rd_kafka_t,
  vus: readonly rd_kafka_vu_t[],
  cnt: number,
): rd_kafka_error_t | null {
  const call = 'rd_kafka_produceva';
  const code = recordOutcome(produceFields(call, rk, checkArray(call, 'vus', vus, cnt)));
  return code === 0 ? null : newError(code, `The message was refused: ${rd_kafka_err2str(code)}`);
}
