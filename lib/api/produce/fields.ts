// The tagged fields of `rd_kafka_producev` and `rd_kafka_produceva`.
import {
  type Bytes,
  checkBytes,
  checkInt32,
  checkString,
  wrongType,
} from '../../base/calls/arguments';
import type { rd_kafka_headers_t } from '../../base/messages/headers';
import { checkTimestamp } from '../../base/messages/timestamp';
import type { rd_kafka_topic_t } from '../../base/handles/topic-handle';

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

/**
 * One field of a message: what an `RD_KAFKA_V_*` function makes, or C's struct with the member of
 * `u` that its `vtype` selects. A size that is left out means all of the bytes.
 */
export type rd_kafka_vu_t =
  | Field
  | { vtype: typeof RD_KAFKA_VTYPE_END; u?: object }
  | { vtype: typeof RD_KAFKA_VTYPE_TOPIC; u: { cstr: string } }
  | { vtype: typeof RD_KAFKA_VTYPE_RKT; u: { rkt: rd_kafka_topic_t } }
  | { vtype: typeof RD_KAFKA_VTYPE_PARTITION; u: { i32: number } }
  | { vtype: typeof RD_KAFKA_VTYPE_VALUE; u: { mem: { ptr: Bytes; size?: number } } }
  | { vtype: typeof RD_KAFKA_VTYPE_KEY; u: { mem: { ptr: Bytes; size?: number } } }
  | { vtype: typeof RD_KAFKA_VTYPE_OPAQUE; u: { ptr: unknown } }
  | { vtype: typeof RD_KAFKA_VTYPE_MSGFLAGS; u: { i: number } }
  | { vtype: typeof RD_KAFKA_VTYPE_TIMESTAMP; u: { i64: number | bigint } }
  | {
      vtype: typeof RD_KAFKA_VTYPE_HEADER;
      u: { header: { name: string; val: Bytes; size?: number } };
    }
  | { vtype: typeof RD_KAFKA_VTYPE_HEADERS; u: { headers: rd_kafka_headers_t | null } };

/** A checked field, made by an `RD_KAFKA_V_*` function. */
export class Field {
  declare readonly vtype: rd_kafka_vtype_t;
  /** @internal */
  declare readonly value: unknown;
  /** @internal */
  declare readonly size: number;
  /** @internal */
  declare readonly name: string;
  declare private readonly brand: never;

  /** @internal No default arguments, so that the constructor stays small enough to inline. */
  constructor(vtype: rd_kafka_vtype_t, value: unknown, size: number, name: string) {
    this.vtype = vtype;
    this.value = value;
    this.size = size;
    this.name = name;
  }
}

/** @internal The vtypes again, as literals: V8 makes a jump table only for literal cases. */
export const enum Tag {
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

/** @internal */
export const NO_FIELD = new Field(Tag.End, null, 0, '');

/** Ends the list. It may be left out, and no other field may follow it. */
export const RD_KAFKA_V_END: rd_kafka_vu_t = NO_FIELD;

/** The topic, by name. It is opened with the default topic conf, unless it is open already. */
export function RD_KAFKA_V_TOPIC(topic: string): rd_kafka_vu_t {
  return new Field(Tag.Topic, checkString('RD_KAFKA_V_TOPIC', 'topic', topic), 0, '');
}

/** The topic, by handle. */
export function RD_KAFKA_V_RKT(rkt: rd_kafka_topic_t): rd_kafka_vu_t {
  return new Field(Tag.Rkt, rkt, 0, '');
}

/** The partition. Without it, the partitioner chooses. */
export function RD_KAFKA_V_PARTITION(partition: number): rd_kafka_vu_t {
  checkInt32('RD_KAFKA_V_PARTITION', 'partition', partition);
  return new Field(Tag.Partition, partition, 0, '');
}

/** The payload. Without it, the message is a tombstone. */
export function RD_KAFKA_V_VALUE(value: Bytes, len: number): rd_kafka_vu_t {
  const size = checkBytes('RD_KAFKA_V_VALUE', 'value', value, len);
  return new Field(Tag.Value, value, size, '');
}

/** The key. */
export function RD_KAFKA_V_KEY(key: Bytes, len: number): rd_kafka_vu_t {
  return new Field(Tag.Key, key, checkBytes('RD_KAFKA_V_KEY', 'key', key, len), '');
}

/** The value that the report gives back as `_private`. */
export function RD_KAFKA_V_OPAQUE(msg_opaque: unknown): rd_kafka_vu_t {
  return new Field(Tag.Opaque, msg_opaque, 0, '');
}

/** The `RD_KAFKA_MSG_F_*` flags. */
export function RD_KAFKA_V_MSGFLAGS(msgflags: number): rd_kafka_vu_t {
  checkInt32('RD_KAFKA_V_MSGFLAGS', 'msgflags', msgflags);
  return new Field(Tag.Flags, msgflags, 0, '');
}

/** The timestamp, in milliseconds since the epoch. 0 means now, and `new Date(0)` the epoch. */
export function RD_KAFKA_V_TIMESTAMP(timestamp: number | bigint | Date): rd_kafka_vu_t {
  const time = checkTimestamp('RD_KAFKA_V_TIMESTAMP', 'timestamp', timestamp);
  return new Field(Tag.Timestamp, time, 0, '');
}

/** One header. Several keep their order, and may share a name. */
export function RD_KAFKA_V_HEADER(name: string, value: Bytes, len: number): rd_kafka_vu_t {
  const call = 'RD_KAFKA_V_HEADER';
  checkString(call, 'name', name);
  const size = checkBytes(call, 'value', value, len);
  return new Field(Tag.Header, value, size, name);
}

/** A list of headers, which stays the caller's. It cannot be mixed with `RD_KAFKA_V_HEADER`. */
export function RD_KAFKA_V_HEADERS(hdrs: rd_kafka_headers_t | null): rd_kafka_vu_t {
  return new Field(Tag.Headers, hdrs, 0, '');
}

type Members = Record<string, unknown>;

function memberOf(call: string, path: string, holder: unknown, name: string): unknown {
  if (typeof holder === 'object' && holder !== null && name in holder)
    return (holder as Members)[name];
  throw wrongType(call, path, `an object with \`${name}\``, holder);
}

function bytesField(call: string, tag: Tag, path: string, holder: unknown, name = ''): Field {
  const member = tag === Tag.Header ? 'val' : 'ptr';
  const bytes = memberOf(call, path, holder, member) as Bytes;
  const size = ((holder as Members).size ?? -1) as number;
  return new Field(tag, bytes, checkBytes(call, `${path}.${member}`, bytes, size), name);
}

/** @internal Checks a field that is given as C's struct. Null if its `vtype` is not known. */
export function fieldOfStruct(call: string, struct: unknown): Field | null {
  const vtype = memberOf(call, 'each field', struct, 'vtype');
  const tag = checkInt32(call, 'vtype', vtype) as Tag;
  const u = (name: string): unknown => memberOf(call, 'u', (struct as Members).u, name);
  const holding = (value: unknown): Field => new Field(tag, value, 0, '');
  switch (tag) {
    case Tag.End:
      return NO_FIELD;
    case Tag.Topic:
      return holding(checkString(call, 'u.cstr', u('cstr')));
    case Tag.Rkt:
      return holding(u('rkt'));
    case Tag.Partition:
      return holding(checkInt32(call, 'u.i32', u('i32')));
    case Tag.Value:
    case Tag.Key:
      return bytesField(call, tag, 'u.mem', u('mem'));
    case Tag.Opaque:
      return holding(u('ptr'));
    case Tag.Flags:
      return holding(checkInt32(call, 'u.i', u('i')));
    case Tag.Timestamp:
      return holding(checkTimestamp(call, 'u.i64', u('i64')));
    case Tag.Header: {
      const name = memberOf(call, 'u.header', u('header'), 'name');
      return bytesField(
        call,
        tag,
        'u.header',
        u('header'),
        checkString(call, 'u.header.name', name),
      );
    }
    case Tag.Headers:
      return holding(u('headers'));
    default:
      return null;
  }
}
