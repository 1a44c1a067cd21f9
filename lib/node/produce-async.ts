import { type Bytes, checkBytes, checkInt32 } from '../base/arguments';
import type { rd_kafka_resp_err_t } from '../base/error-codes';
import {
  rd_kafka_message_t,
  RD_KAFKA_MSG_STATUS_NOT_PERSISTED,
  type rd_kafka_msg_status_t,
} from '../base/message';
import type { rd_kafka_topic_t } from '../base/topic-handle';
import { type Client, topicOf } from '../client/client';
import { Outgoing, reportOf, settle } from '../client/send/outgoing';
import { checkSignal } from '../client/waits/waiting';

/** Why `rd_kafka_produce_async` rejected. */
export interface rd_kafka_produce_error_t extends Error {
  readonly code: rd_kafka_resp_err_t;
  /** Whether the message may be in the log all the same. */
  readonly status: rd_kafka_msg_status_t;
  readonly rkmessage: rd_kafka_message_t;
}

const CALL = 'rd_kafka_produce_async';

type Resolve = (message: rd_kafka_message_t) => void;
type Reject = (reason: unknown) => void;

// One executor serves every promise: a closure for each would be a third of a send's garbage.
const ignore = (): void => undefined;
const resolvers: { resolve: Resolve; reject: Reject } = { resolve: ignore, reject: ignore };

function captureResolvers(resolve: Resolve, reject: Reject): void {
  resolvers.resolve = resolve;
  resolvers.reject = reject;
}

function sendAwaited(
  client: Client,
  message: Outgoing,
  signal?: AbortSignal,
): Promise<rd_kafka_message_t> {
  const promise = new Promise(captureResolvers);
  const { resolve, reject } = resolvers;
  // Or they would keep the last report, and its producer, from being collected.
  captureResolvers(ignore, ignore);
  const awaiter = (message.awaiter = { resolve, reject, message: client.isOwner ? null : message });
  try {
    signal?.throwIfAborted();
    const code = client.send(message, signal);
    if (code !== 0) settle(awaiter, reportOf(message, code, RD_KAFKA_MSG_STATUS_NOT_PERSISTED));
  } catch (error) {
    reject(error);
  }
  return promise;
}

/**
 * Sends one message, with `rd_kafka_produce`'s arguments, and gives its delivery report. It needs
 * no polling, and settles after any report callback. A refusal or a failed delivery rejects with an
 * `rd_kafka_produce_error_t`.
 *
 * If the queue is full, the bytes are copied and the send waits, in call order. `signal` withdraws
 * only a send that still waits, and the promise then rejects with the signal's reason.
 */
export function rd_kafka_produce_async(
  rkt: rd_kafka_topic_t,
  partition: number,
  msgflags: number,
  payload: Bytes,
  len: number,
  key: Bytes,
  keylen: number,
  msg_opaque: unknown,
  signal?: AbortSignal,
): Promise<rd_kafka_message_t> {
  const topic = topicOf(CALL, rkt);
  checkInt32(CALL, 'partition', partition);
  checkInt32(CALL, 'msgflags', msgflags);
  const size = checkBytes(CALL, 'payload', payload, len);
  const keySize = checkBytes(CALL, 'key', key, keylen);
  checkSignal(CALL, signal);
  const message = new Outgoing(topic, partition, msgflags, payload, size, key, keySize, msg_opaque);
  return sendAwaited(topic.client, message, signal);
}
