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
  ECANCELED,
  EINVAL,
  EMSGSIZE,
  ENOBUFS,
  ENOENT,
  ENOEXEC,
  ESRCH,
} from '../../base/errors/errno';
import { lastError, setLastError } from '../../base/errors/last-error';
import { MessageFlag } from '../../base/messages/message-flags';
import type { rd_kafka_topic_t } from '../../base/handles/topic-handle';
import { topicOf } from '../../client/client';
import { outgoing } from '../../client/send/outgoing';
import { diskErrno } from '../../client/spool';
import * as codes from '../../base/errors/error-codes';

/** Lets the topic's partitioner choose. */
export const RD_KAFKA_PARTITION_UA = -1;
/** Hands the payload over: one from `rd_kafka_mem_malloc` is freed after its report. */
export const RD_KAFKA_MSG_F_FREE = 1;
/** The caller may reuse the payload's buffer at once. */
export const RD_KAFKA_MSG_F_COPY = 2;
/** Waits for room in the queue, and serves callbacks meanwhile. */
export const RD_KAFKA_MSG_F_BLOCK = 4;
/** Makes `rd_kafka_produce_batch` use each message's own partition. */
export const RD_KAFKA_MSG_F_PARTITION = 8;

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
  err?: codes.rd_kafka_resp_err_t;
}

// The fields of C's `rd_kafka_message_t`.
const BATCH_FIELDS = new Set([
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

const ERRNO_OF_REFUSAL = new Map<number, number>([
  [codes.RD_KAFKA_RESP_ERR__QUEUE_FULL, ENOBUFS],
  [codes.RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE, ENOBUFS],
  [codes.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, EMSGSIZE],
  [codes.RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION, ESRCH],
  [codes.RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC, ENOENT],
  [codes.RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, ENOENT],
  [codes.RD_KAFKA_RESP_ERR__FATAL, ECANCELED],
  [codes.RD_KAFKA_RESP_ERR__DESTROY, ECANCELED],
  [codes.RD_KAFKA_RESP_ERR__STATE, ENOEXEC],
]);

function recordRefusal(code: codes.rd_kafka_resp_err_t): void {
  const isOfDisk = code === codes.RD_KAFKA_RESP_ERR__FS;
  setLastError(code, isOfDisk ? diskErrno() : (ERRNO_OF_REFUSAL.get(code) ?? EINVAL));
}

/** @internal Sets `rd_kafka_last_error`, and errno if the message was refused. */
export function recordOutcome(code: codes.rd_kafka_resp_err_t): codes.rd_kafka_resp_err_t {
  if (code === 0) lastError.code = 0;
  else recordRefusal(code);
  return code;
}

/**
 * Queues one message and returns 0. Its delivery report comes later, from `rd_kafka_poll`.
 *
 * Returns -1 if the message was not queued, and sets `rd_kafka_last_error` and errno:
 * - `ENOBUFS`: the queue is full. Poll, then try again.
 * - `EMSGSIZE`: it is larger than `message.max.bytes`, or than the whole queue.
 * - `ESRCH`: the topic has no such partition, or the partitioner failed.
 * - `ENOENT`: the cluster has no such topic.
 * - `EINVAL`: both `F_FREE` and `F_COPY`, or the topic may not be written to.
 * - `ECANCELED`: a fatal error has stopped the producer, or its owner has destroyed it.
 * - `ENOEXEC`: the producer is transactional and no transaction is open.
 * - `ENOSPC`, `EIO` or another of the disk's, with `_FS`: the spool cannot store it.
 */
export function rd_kafka_produce(
  rkt: rd_kafka_topic_t,
  partition: number,
  msgflags: number,
  payload: Bytes,
  len: number,
  key: Bytes,
  keylen: number,
  msg_opaque: unknown,
): 0 | -1 {
  const call = 'rd_kafka_produce';
  const topic = topicOf(call, rkt);
  checkInt32(call, 'partition', partition);
  checkInt32(call, 'msgflags', msgflags);
  const size = checkBytes(call, 'payload', payload, len);
  const keySize = checkBytes(call, 'key', key, keylen);
  const message = outgoing(topic, partition, msgflags, payload, size, key, keySize, msg_opaque);
  return recordOutcome(topic.client.send(message)) === 0 ? 0 : -1;
}

// C ignores a message's own topic and partition here, and so sends the message elsewhere.
function checkDestination(
  call: string,
  rkt: rd_kafka_topic_t,
  partition: number | null,
  message: { rkt?: unknown; partition?: number },
): void {
  if ((message.rkt ?? rkt) !== rkt)
    throw outOfRange(call, "a message's rkt", 'the topic of the call', message.rkt);
  const own = message.partition ?? RD_KAFKA_PARTITION_UA;
  if (partition === null || own === partition || own === RD_KAFKA_PARTITION_UA) return;
  const expected = 'that of the call, unless RD_KAFKA_MSG_F_PARTITION is set';
  throw outOfRange(call, "a message's partition", expected, own);
}

function checkBatchMessage(
  call: string,
  rkt: rd_kafka_topic_t,
  message: rd_kafka_batch_message_t,
  partition: number | null,
): [partition: number, payload: Bytes, size: number, key: Bytes, keySize: number] {
  const given: unknown = message;
  // Each message is marked as refused until it is queued, so `err` is right even if the call
  // throws.
  const refused = codes.RD_KAFKA_RESP_ERR__QUEUE_FULL;
  if (typeof given !== 'object' || given === null || !Reflect.set(given, 'err', refused))
    throw wrongType(call, 'each message', 'an object that can take err', given);
  checkMessageFields(call, message, BATCH_FIELDS);
  checkDestination(call, rkt, partition, message);
  // A field that is left out is NULL, as in a zeroed struct. A field set to undefined is a mistake,
  // and throws.
  const payload = 'payload' in message ? (message.payload as Bytes) : null;
  const key = 'key' in message ? (message.key as Bytes) : null;
  return [
    partition ?? checkInt32(call, 'partition', message.partition),
    payload,
    checkBytes(call, 'payload', payload, message.len ?? -1),
    key,
    checkBytes(call, 'key', key, message.key_len ?? -1),
  ];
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
  const common = checkInt32(call, 'msgflags', msgflags) & MessageFlag.Partition ? null : partition;
  // Every message is checked first, so a call that throws for misuse has queued nothing.
  const checked = Array.from(checkArray(call, 'rkmessages', rkmessages, message_cnt), (message) => {
    const opaque = (message as rd_kafka_batch_message_t | null)?._private ?? null;
    topic.client.checkOpaque(call, opaque);
    return { message, opaque, fields: checkBatchMessage(call, rkt, message, common) };
  });
  let queued = 0;
  let code: codes.rd_kafka_resp_err_t = 0;
  for (const { message, opaque, fields } of checked) {
    const [chosen, payload, size, key, keySize] = fields;
    if (topic.client.destroyed) code = codes.RD_KAFKA_RESP_ERR__DESTROY;
    else if (code !== codes.RD_KAFKA_RESP_ERR__QUEUE_FULL)
      code = topic.client.send(
        outgoing(topic, chosen, msgflags, payload, size, key, keySize, opaque),
      );
    message.err = code;
    if (code === 0) queued++;
  }
  return queued;
}
