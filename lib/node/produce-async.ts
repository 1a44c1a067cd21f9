import type { rd_kafka_vu_t } from '../api/produce/fields';
import { readFields } from '../api/produce/producev';
import { type Bytes, checkArray, checkBytes, checkInt32 } from '../base/calls/arguments';
import { RD_KAFKA_RESP_ERR__CONFLICT, type rd_kafka_resp_err_t } from '../base/errors/error-codes';
import type { rd_kafka_t } from '../base/handles/handle';
import {
  rd_kafka_message_t,
  RD_KAFKA_MSG_STATUS_NOT_PERSISTED,
  type rd_kafka_msg_status_t,
} from '../base/messages/message';
import type { rd_kafka_topic_t } from '../base/handles/topic-handle';
import { type Client, clientOf, topicOf } from '../client/client';
import { type Awaiter, errorOf, NO_HEADERS, Outgoing, reportOf } from '../client/send/outgoing';
import { checkSignal } from '../client/waits/waiting';
import { AbortableSend } from './abortable-send';

/** Why an awaited send rejected. */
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

// A class, because V8 would allocate so long-lived an object literal in the old space, where it
// would keep its report alive until a full collection.
class Promised implements Awaiter {
  constructor(
    readonly resolve: Resolve,
    readonly reject: Reject,
    readonly message: Outgoing | null,
  ) {}

  settle(report: rd_kafka_message_t): void {
    if (report.err === 0) this.resolve(report);
    else this.reject(errorOf(report));
  }

  abandon(reason: unknown): void {
    this.reject(reason);
  }
}

// Call straight after making a promise with `captureResolvers`.
function takeResolvers(): Promised {
  const promised = new Promised(resolvers.resolve, resolvers.reject, null);
  // Otherwise the resolvers would keep the last report, and its producer, from being collected.
  captureResolvers(ignore, ignore);
  return promised;
}

// For a message that did not go straight to the ring, or that the ring refused.
function sendKept(
  client: Client,
  message: Outgoing,
  promised: Promised,
  signal?: AbortSignal,
): void {
  const abortable = signal && new AbortableSend(client, message.topic.name, promised);
  const { resolve, reject } = abortable ?? promised;
  const awaiter = needsNoMessage(client, signal)
    ? promised
    : new Promised(resolve, reject, client.isOwner ? null : message);
  message.awaiter = awaiter;
  try {
    signal?.throwIfAborted();
    const code = client.send(message, signal);
    if (code !== 0) awaiter.settle(reportOf(message, code, RD_KAFKA_MSG_STATUS_NOT_PERSISTED));
    else if (signal) abortable?.watch(signal);
  } catch (error) {
    promised.reject(error);
  }
}

// A signal needs the message to withdraw it, and an attached handle needs it for its own report.
function needsNoMessage(client: Client, signal?: AbortSignal): boolean {
  return signal === undefined && client.isOwner;
}

/**
 * Sends one message, with `rd_kafka_produce`'s arguments, and gives its delivery report. It needs
 * no polling, and settles after any report callback. A refusal or a failed delivery rejects with an
 * `rd_kafka_produce_error_t`.
 *
 * If the queue is full, the bytes are copied and the send waits, in call order. `signal` withdraws
 * a send that still waits, and the promise then rejects with the signal's reason. For a message
 * that is queued it ends only the wait, with an `rd_kafka_abort_error_t`.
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
  const { client } = topic;
  const promise = new Promise(captureResolvers);
  const promised = takeResolvers();
  if (needsNoMessage(client, signal) && client.isClearFor(topic, msgflags)) {
    client.prepareToAwait();
    // prettier-ignore
    const code = client.ring.send(
      topic, partition, msgflags, payload, size, key, keySize, msg_opaque, 0, NO_HEADERS, 0, promised,
    );
    if (code === 0) return promise;
  }
  const message = new Outgoing(topic, partition, msgflags, payload, size, key, keySize, msg_opaque);
  sendKept(client, message, promised, signal);
  return promise;
}

function sendFields(
  call: string,
  client: Client,
  fields: unknown[],
  signal?: AbortSignal,
): Promise<rd_kafka_message_t> {
  const promise = new Promise(captureResolvers);
  const promised = takeResolvers();
  client.prepareToAwait();
  const message = readFields(call, client, fields, needsNoMessage(client, signal), promised);
  if (typeof message !== 'number') sendKept(client, message, promised, signal);
  else if (message !== 0) promised.reject(errorOfFields(call, message));
  return promise;
}

function errorOfFields(call: string, code: rd_kafka_resp_err_t): Error {
  const cause =
    code === RD_KAFKA_RESP_ERR__CONFLICT
      ? 'RD_KAFKA_V_HEADERS cannot be mixed with other headers'
      : 'the fields must name a topic, each have a known vtype, and not follow RD_KAFKA_V_END';
  const details = { code, status: RD_KAFKA_MSG_STATUS_NOT_PERSISTED };
  return Object.assign(new TypeError(`${call}: ${cause}`), details);
}

/**
 * As `rd_kafka_produce_async`, with `rd_kafka_producev`'s fields. Fields that make no message reject
 * with a `TypeError` that has `code` and `status`: `_INVALID_ARG` without a topic, and `_CONFLICT`
 * for both kinds of header field.
 */
export function rd_kafka_producev_async(
  rk: rd_kafka_t,
  ...fields: rd_kafka_vu_t[]
): Promise<rd_kafka_message_t> {
  const call = 'rd_kafka_producev_async';
  return sendFields(call, clientOf(call, rk), fields);
}

/** As `rd_kafka_producev_async`, with the fields in an array, and with a signal. */
export function rd_kafka_produceva_async(
  rk: rd_kafka_t,
  vus: readonly rd_kafka_vu_t[],
  cnt: number,
  signal?: AbortSignal,
): Promise<rd_kafka_message_t> {
  const call = 'rd_kafka_produceva_async';
  const client = clientOf(call, rk);
  const fields = checkArray(call, 'vus', vus, cnt);
  checkSignal(call, signal);
  return sendFields(call, client, fields, signal);
}

/**
 * Resolves once each awaited send that waits for room now has entered the queue or failed. A source
 * that awaits it after each send cannot outrun the cluster, and need not wait for deliveries.
 */
export function rd_kafka_wait_queued_async(rk: rd_kafka_t): Promise<void> {
  return clientOf('rd_kafka_wait_queued_async', rk).whenSendsQueued();
}
