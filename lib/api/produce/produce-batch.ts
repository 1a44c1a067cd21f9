import {
  type Bytes,
  checkArray,
  checkBytes,
  checkInt32,
  checkMessageFields,
  outOfRange,
  wrongType,
} from '../../base/calls/arguments';
import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__QUEUE_FULL,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import type { rd_kafka_topic_t } from '../../base/handles/topic-handle';
import { MessageFlag } from '../../base/messages/message-flags';
import { topicOf } from '../../client/client';
import { Outgoing } from '../../client/send/outgoing';
import type { Topic } from '../../client/topics';
import { RD_KAFKA_PARTITION_UA } from './produce';

/**
 * A message for `rd_kafka_produce_batch`. A missing length means all of the bytes. A field that C's
 * struct lacks, such as `headers`, throws: `rd_kafka_producev` sends those.
 */
export interface rd_kafka_batch_message_t {
  payload?: Bytes;
  len?: number;
  key?: Bytes;
  key_len?: number;
  /** Needs `RD_KAFKA_MSG_F_PARTITION`, unless it is -1 or the partition of the call. */
  partition?: number;
  _private?: unknown;
  /** Written by the call: 0 if the message was queued. */
  err?: rd_kafka_resp_err_t;
}

/** @internal The fields of C's `rd_kafka_message_t`. */
export const BATCH_FIELDS: ReadonlySet<string> = new Set([
  'payload',
  'len',
  'key',
  'key_len',
  'partition',
  '_private',
  'err',
  'rkt',
  'offset',
]);

// C ignores a message's own topic and partition here, and so sends the message elsewhere.
function checkDestination(
  call: string,
  topic: Topic,
  partition: number,
  msgflags: number,
  message: { rkt?: unknown; partition?: number },
): number {
  if ((message.rkt ?? topic.handle) !== topic.handle)
    throw outOfRange(call, "a message's rkt", 'the topic of the call', message.rkt);
  if (msgflags & MessageFlag.Partition) return checkInt32(call, 'partition', message.partition);
  const own = message.partition ?? RD_KAFKA_PARTITION_UA;
  if (own === partition || own === RD_KAFKA_PARTITION_UA) return partition;
  const expected = 'that of the call, unless RD_KAFKA_MSG_F_PARTITION is set';
  throw outOfRange(call, "a message's partition", expected, own);
}

/** @internal Checks the values of the fields in `BATCH_FIELDS`. */
export function checkBatchMessage(
  call: string,
  topic: Topic,
  partition: number,
  msgflags: number,
  message: Readonly<rd_kafka_batch_message_t>,
): Outgoing {
  // A field that is left out is NULL, as in a zeroed struct. A field set to undefined is a mistake,
  // and throws.
  const payload = 'payload' in message ? (message.payload as Bytes) : null;
  const key = 'key' in message ? (message.key as Bytes) : null;
  return new Outgoing(
    topic,
    checkDestination(call, topic, partition, msgflags, message),
    msgflags,
    payload,
    checkBytes(call, 'payload', payload, message.len ?? -1),
    key,
    checkBytes(call, 'key', key, message.key_len ?? -1),
    message._private ?? null,
  );
}

// A message is marked as refused until it is queued, so `err` is right even if the call throws.
function markAsRefused(call: string, message: unknown): void {
  const isObject = typeof message === 'object' && message !== null;
  if (!isObject || !Reflect.set(message, 'err', RD_KAFKA_RESP_ERR__QUEUE_FULL))
    throw wrongType(call, 'each message', 'an object that can take err', message);
}

/**
 * Queues the first `message_cnt` messages, writes each one's `err`, and returns how many were
 * queued. Once the queue is full the rest get `_QUEUE_FULL` too, so order is kept. Leaves errno alone.
 *
 * If a callback throws during `F_BLOCK`, the messages whose `err` is 0 are still queued.
 */
export function rd_kafka_produce_batch(
  rkt: rd_kafka_topic_t,
  partition: number,
  msgflags: number,
  rkmessages: readonly rd_kafka_batch_message_t[],
  message_cnt: number,
): number {
  const call = 'rd_kafka_produce_batch';
  const topic = topicOf(call, rkt);
  checkInt32(call, 'partition', partition);
  checkInt32(call, 'msgflags', msgflags);
  const given = checkArray(call, 'rkmessages', rkmessages, message_cnt);
  // Every message is checked first, so a call that throws for misuse has queued nothing.
  const checked = Array.from(given, (each) => {
    markAsRefused(call, each);
    checkMessageFields(call, each, BATCH_FIELDS);
    const message = checkBatchMessage(call, topic, partition, msgflags, each);
    topic.client.checkOpaque(call, message.opaque);
    return message;
  });
  let queued = 0;
  let code: rd_kafka_resp_err_t = 0;
  for (const [index, message] of checked.entries()) {
    if (topic.client.destroyed) code = RD_KAFKA_RESP_ERR__DESTROY;
    else if (code !== RD_KAFKA_RESP_ERR__QUEUE_FULL) code = topic.client.send(message);
    given[index].err = code;
    if (code === 0) queued++;
  }
  return queued;
}
