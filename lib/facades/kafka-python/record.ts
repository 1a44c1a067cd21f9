// What `send` takes and gives.
import * as k from '../../index';
import { type Data, type Header, headersSize } from '../../channel/message';
import {
  checkData,
  checkFunction,
  checkHeaders,
  checkInteger,
  checkObject,
  checkTopic,
  type Headers,
} from '../common/checks';
import type { Serializer } from './options';

/** Needs a key or a value. One that is left out is null, and its serializer is not called. */
export interface ProducerRecord<Key = Data | null, Value = Data | null> {
  value?: Value;
  key?: Key;
  headers?: Headers | null;
  partition?: number | null;
  timestamp_ms?: number | null;
}

/** Where a record was stored. A size is -1 for what the record did not have. */
export interface RecordMetadata {
  readonly topic: string;
  readonly partition: number;
  readonly topic_partition: { readonly topic: string; readonly partition: number };
  /** -1 with `acks: 0`. */
  readonly offset: number;
  readonly timestamp: number;
  readonly serialized_key_size: number;
  readonly serialized_value_size: number;
  readonly serialized_header_size: number;
}

/** @internal */
export interface Serialized {
  readonly topic: string;
  readonly key: Data | null;
  readonly value: Data | null;
  readonly headers: readonly Header[];
  readonly partition: number | undefined;
  readonly timestamp: number | undefined;
}

/** @internal */
export type Serialize = (topic: string, item: unknown) => Data | null;

const FIELDS = ['value', 'key', 'headers', 'partition', 'timestamp_ms'];

/** @internal */
export function serializerOf<Item>(
  field: string,
  given: Serializer<Item> | null = null,
): Serialize {
  if (given === null) return (_topic, item) => checkData(field, item);
  const result = `The result of ${field}_serializer`;
  if (typeof given === 'function') return (_topic, item) => checkData(result, given(item as Item));
  checkFunction(`${field}_serializer`, given.serialize ?? given);
  return (topic, item) => checkData(result, given.serialize(topic, item as Item));
}

/** @internal */
export function serialize(
  topic: string,
  record: unknown,
  serializeKey: Serialize,
  serializeValue: Serialize,
): Serialized {
  checkTopic('topic', topic);
  const fields = checkObject('record', record, FIELDS);
  const { key, value, partition, timestamp_ms } = fields;
  // A variable that was never set must not delete a key.
  if (value === undefined && 'value' in fields)
    throw new TypeError('value is undefined; a tombstone has null, or leaves it out');
  if (key == null && value == null) throw new TypeError('A record needs a key or a value');
  return {
    topic,
    key: key === undefined ? null : serializeKey(topic, key),
    value: value === undefined ? null : serializeValue(topic, value),
    headers: checkHeaders('headers', fields.headers),
    partition: partition == null ? undefined : checkInteger('partition', partition, 0),
    timestamp:
      timestamp_ms == null
        ? undefined
        : checkInteger('timestamp_ms', timestamp_ms, 0, Number.MAX_SAFE_INTEGER),
  };
}

/** @internal */
export function metadataOf(record: Serialized, report: k.rd_kafka_message_t): RecordMetadata {
  const { topic, key, value, headers } = record;
  const { partition } = report;
  return {
    topic,
    partition,
    topic_partition: { topic, partition },
    offset: Math.max(-1, report.offset),
    timestamp: k.rd_kafka_message_timestamp(report),
    serialized_key_size: key === null ? -1 : report.key_len,
    serialized_value_size: value === null ? -1 : report.len,
    serialized_header_size: headers.length === 0 ? -1 : headersSize(headers),
  };
}
