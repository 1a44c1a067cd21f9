import { type Bytes, checkBytes, checkInt32 } from '../../base/calls/arguments';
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
import type { rd_kafka_topic_t } from '../../base/handles/topic-handle';
import { topicOf } from '../../client/client';
import { NO_HEADERS, Outgoing } from '../../client/send/outgoing';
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

// A module constant, so that V8 can inline it.
const QUEUE_FULL = codes.RD_KAFKA_RESP_ERR__QUEUE_FULL;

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
  const { client } = topic;
  // prettier-ignore
  let code = client.isClearFor(topic, msgflags)
    ? client.ring.send(topic, partition, msgflags, payload, size, key, keySize, msg_opaque, 0, NO_HEADERS, 0, null)
    : QUEUE_FULL;
  if (code === QUEUE_FULL)
    code = client.send(
      new Outgoing(topic, partition, msgflags, payload, size, key, keySize, msg_opaque),
    );
  return recordOutcome(code) === 0 ? 0 : -1;
}
