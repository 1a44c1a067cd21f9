// Produce calls that take a list of tagged fields, where C has varargs.
import { type Bytes, checkArray, outOfRange } from '../../base/calls/arguments';
import { newError, type rd_kafka_error_t } from '../../base/errors/error';
import {
  RD_KAFKA_RESP_ERR__CONFLICT,
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR__QUEUE_FULL,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import { rd_kafka_err2str } from '../../base/errors/error-text';
import type { rd_kafka_t } from '../../base/handles/handle';
import { headerEntries } from '../../base/messages/headers';
import type { OutgoingHeader } from '../../binding/field-writer';
import { type Client, clientOf, topicOf } from '../../client/client';
import { type Awaiter, Outgoing } from '../../client/send/outgoing';
import type { Topic } from '../../client/topics';
import { Field, fieldOfStruct, NO_FIELD, type rd_kafka_vu_t, Tag } from './fields';
import { RD_KAFKA_PARTITION_UA, recordOutcome } from './produce';

// A local constant, which V8 need not look up on the module's exports for every field.
const CheckedField = Field;

// Once a property has been read, V8 knows the type, and `instanceof` need not walk the prototypes.
function fieldOf(call: string, given: unknown): Field | null {
  const isField =
    given != null && (given as Partial<Field>).size !== undefined && given instanceof CheckedField;
  return isField ? given : fieldOfStruct(call, given);
}

function hasOnlyEnds(call: string, fields: unknown[]): boolean {
  return fields.every((given) => fieldOf(call, given)?.vtype === Tag.End);
}

/**
 * @internal Gives the message, or why the fields make none. With `triesRing`, it may instead send the
 * message and give the outcome. A refused message with an `awaiter` is still given, as its report
 * needs it. The single headers are moved to the front of `fields`, which spares a list for them.
 */
export function readFields(
  call: string,
  client: Client,
  fields: unknown[],
  triesRing: boolean,
  awaiter: Awaiter | null,
): Outgoing | rd_kafka_resp_err_t {
  let topic: Topic<Client> | null = null;
  let partition = RD_KAFKA_PARTITION_UA;
  let flags = 0;
  let value = NO_FIELD;
  let key = NO_FIELD;
  let opaque: unknown = null;
  let timestamp = 0;
  let singleHeaders = 0;
  let listedHeaders: readonly OutgoingHeader[] | null = null;
  for (let i = 0; i < fields.length; i++) {
    const field = fieldOf(call, fields[i]);
    if (field === null) return RD_KAFKA_RESP_ERR__INVALID_ARG;
    const tag = field.vtype as Tag;
    if (tag === Tag.End) {
      if (i + 1 === fields.length || hasOnlyEnds(call, fields.slice(i + 1))) break;
      return RD_KAFKA_RESP_ERR__INVALID_ARG;
    }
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
        if (listedHeaders?.length) return RD_KAFKA_RESP_ERR__CONFLICT;
        listedHeaders = field.value === null ? null : headerEntries(call, 'hdrs', field.value);
    }
  }
  if (singleHeaders > 0 && listedHeaders) return RD_KAFKA_RESP_ERR__CONFLICT;
  if (!topic) return RD_KAFKA_RESP_ERR__INVALID_ARG;
  const payload = value.value as Bytes;
  const keyBytes = key.value as Bytes;
  const headers = listedHeaders ?? (fields as OutgoingHeader[]);
  const count = listedHeaders ? listedHeaders.length : singleHeaders;
  if (triesRing && client.isClearFor(topic, flags)) {
    // prettier-ignore
    const code = client.ring.send(
      topic, partition, flags, payload, value.size, keyBytes, key.size, opaque, timestamp, headers, count, awaiter,
    );
    if (code === 0 || (awaiter === null && code !== RD_KAFKA_RESP_ERR__QUEUE_FULL)) return code;
  }
  // prettier-ignore
  return new Outgoing(
    topic, partition, flags, payload, value.size, keyBytes, key.size, opaque, timestamp, headers, count,
  );
}

function produceFields(call: string, rk: rd_kafka_t, fields: unknown[]): rd_kafka_resp_err_t {
  const client = clientOf(call, rk);
  const message = readFields(call, client, fields, true, null);
  return typeof message === 'number' ? message : client.send(message);
}

/**
 * Queues one message, and returns 0 or the error code for which `rd_kafka_produce` would give -1,
 * with the same errno. These have errno `EINVAL`:
 * - `_INVALID_ARG`: no topic, an unknown `vtype`, or a field after `RD_KAFKA_V_END`.
 * - `_CONFLICT`: `RD_KAFKA_V_HEADERS` beside other headers.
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
