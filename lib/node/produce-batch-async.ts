import {
  BATCH_FIELDS,
  checkBatchMessage,
  type rd_kafka_batch_message_t,
} from '../api/produce/produce-batch';
import {
  checkArray,
  checkCell,
  checkInt32,
  checkMessageFields,
  wrongType,
} from '../base/calls/arguments';
import type { Out } from '../base/calls/cell';
import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__PURGE_QUEUE,
  type rd_kafka_resp_err_t,
} from '../base/errors/error-codes';
import type { rd_kafka_topic_t } from '../base/handles/topic-handle';
import {
  type rd_kafka_message_t,
  RD_KAFKA_MSG_STATUS_NOT_PERSISTED,
} from '../base/messages/message';
import { MessageFlag } from '../base/messages/message-flags';
import { checkTimestamp } from '../base/messages/timestamp';
import { type Client, topicOf } from '../client/client';
import { type Awaiter, errorOf, type Outgoing, reportOf } from '../client/send/outgoing';
import type { Topic } from '../client/topics';
import { checkSignal } from '../client/waits/waiting';
import { AbortableSend, type Resolvers } from './abortable-send';
import { checkHeaders, type GivenHeaders } from './given-headers';
import type { rd_kafka_produce_error_t } from './produce-async';

/** A message for `rd_kafka_produce_batch_async`, which writes nothing to it. */
export interface rd_kafka_awaited_message_t extends Readonly<rd_kafka_batch_message_t> {
  /** An object, a header list, or name and value pairs, which may repeat a name. */
  readonly headers?: GivenHeaders | null;
  /** In milliseconds since the epoch. Without it, or with 0, the time of the send. */
  readonly timestamp?: number | bigint | Date | null;
}

/** Why `rd_kafka_produce_batch_async` rejected: the first of its messages that failed. */
export interface rd_kafka_batch_error_t extends rd_kafka_produce_error_t {
  /** Every message's report, in the order of the messages. Some may be of deliveries. */
  readonly reports: rd_kafka_message_t[];
}

/** For a caller of `rd_kafka_produce_batch_async` that must answer before the messages are delivered. */
export interface rd_kafka_batch_options_t {
  /**
   * No message waits for room: a full queue refuses it with `_QUEUE_FULL`. The messages after any
   * refused one are not sent, and get its error.
   */
  readonly failFast?: boolean;
  /** A cell that takes the report of the first message to fail, as soon as that message fails. */
  readonly firstFailure?: Out<rd_kafka_message_t>;
}

const CALL = 'rd_kafka_produce_batch_async';
const FIELDS = new Set([...BATCH_FIELDS, 'headers', 'timestamp']);

/** Gathers a call's reports, and settles its promise with the last. */
class Reports {
  readonly #reports: rd_kafka_message_t[];
  #missing: number;
  #firstFailed = Infinity;

  constructor(
    readonly promise: Resolvers<rd_kafka_message_t[]>,
    count: number,
    readonly options: rd_kafka_batch_options_t,
  ) {
    this.#reports = new Array<rd_kafka_message_t>(count);
    this.#missing = count;
  }

  add(index: number, report: rd_kafka_message_t): void {
    const reports = this.#reports;
    reports[index] = report;
    if (report.err !== 0) this.#noteFailure(index, report);
    if (--this.#missing > 0) return;
    if (this.#firstFailed === Infinity) this.promise.resolve(reports);
    else this.promise.reject(Object.assign(errorOf(reports[this.#firstFailed]), { reports }));
  }

  #noteFailure(index: number, report: rd_kafka_message_t): void {
    const cell = this.options.firstFailure;
    // A plain assignment to a frozen cell would throw, in the middle of serving reports.
    if (cell && this.#firstFailed === Infinity) Reflect.set(cell, 'value', report);
    this.#firstFailed = Math.min(this.#firstFailed, index);
  }
}

class BatchMember implements Awaiter {
  constructor(
    private readonly reports: Reports,
    private readonly index: number,
    readonly message: Outgoing | null,
  ) {}

  get settlesAtOnce(): boolean {
    return true;
  }

  get skipsWaiting(): boolean | undefined {
    return this.reports.options.failFast;
  }

  settle(report: rd_kafka_message_t): void {
    this.reports.add(this.index, report);
  }

  abandon(reason: unknown, withdrawn: Outgoing | null): void {
    if (withdrawn === null) this.reports.promise.reject(reason);
    else this.refuse(withdrawn, RD_KAFKA_RESP_ERR__PURGE_QUEUE);
  }

  refuse(message: Outgoing, code: rd_kafka_resp_err_t): void {
    this.settle(reportOf(message, code, RD_KAFKA_MSG_STATUS_NOT_PERSISTED));
  }
}

// Several times faster than looking each name up in `FIELDS`, which decides on the other names.
function hasOnlyUsualFields(message: object): boolean {
  for (const name in message) {
    const isContent = name === 'payload' || name === 'key' || name === 'len' || name === 'key_len';
    if (!isContent && name !== '_private' && name !== 'partition') return false;
  }
  return true;
}

function checkMessage(topic: Topic, partition: number, msgflags: number, given: unknown): Outgoing {
  if (typeof given !== 'object' || given === null)
    throw wrongType(CALL, 'each message', 'an object', given);
  if (!hasOnlyUsualFields(given)) checkMessageFields(CALL, given, FIELDS);
  const { headers, timestamp } = given as rd_kafka_awaited_message_t;
  const message = checkBatchMessage(CALL, topic, partition, msgflags, given);
  if (timestamp != null) message.timestamp = checkTimestamp(CALL, 'timestamp', timestamp);
  if (headers != null) {
    message.headers = checkHeaders(CALL, headers);
    message.headerCount = message.headers.length;
  }
  return message;
}

function checkOptions(given: unknown): rd_kafka_batch_options_t {
  if (typeof given !== 'object' || given === null)
    throw wrongType(CALL, 'options', 'an object', given);
  const { failFast = false, firstFailure, ...others } = given as rd_kafka_batch_options_t;
  for (const name in others) throw new TypeError(`${CALL}: there is no option "${name}"`);
  if (typeof failFast !== 'boolean') throw wrongType(CALL, 'failFast', 'a boolean', failFast);
  if (firstFailure !== undefined) checkCell(CALL, 'firstFailure', firstFailure);
  return { failFast, firstFailure };
}

// An interceptor or a partitioner may destroy the handle or abort the signal between two messages.
function offer(client: Client, message: Outgoing, signal?: AbortSignal): rd_kafka_resp_err_t {
  if (client.destroyed) return RD_KAFKA_RESP_ERR__DESTROY;
  try {
    signal?.throwIfAborted();
    return client.send(message, signal);
  } catch (error) {
    if (signal?.aborted) return RD_KAFKA_RESP_ERR__PURGE_QUEUE;
    throw error;
  }
}

function sendAll(
  client: Client,
  messages: readonly Outgoing[],
  reports: Reports,
  signal?: AbortSignal,
): void {
  const { failFast } = reports.options;
  let code: rd_kafka_resp_err_t = 0;
  for (let index = 0; index < messages.length; index++) {
    const message = messages[index];
    const member = new BatchMember(reports, index, client.isOwner ? null : message);
    message.awaiter = member;
    if (code === 0 || !failFast) code = offer(client, message, signal);
    if (code !== 0) member.refuse(message, code);
  }
}

/**
 * Sends the first `message_cnt` messages, as `rd_kafka_produce_async` would one by one, but with one
 * promise. Once every message has its outcome, the promise gives their reports in the order of the
 * messages. If any was refused or failed, it rejects with an `rd_kafka_batch_error_t`.
 *
 * `signal` withdraws the messages that still wait for room, whose reports then have `_PURGE_QUEUE`.
 * If others are queued it ends only the wait, with an `rd_kafka_abort_error_t`.
 */
export function rd_kafka_produce_batch_async(
  rkt: rd_kafka_topic_t,
  partition: number,
  msgflags: number,
  rkmessages: readonly rd_kafka_awaited_message_t[],
  message_cnt: number,
  signal?: AbortSignal,
  options: rd_kafka_batch_options_t = {},
): Promise<rd_kafka_message_t[]> {
  const topic = topicOf(CALL, rkt);
  checkInt32(CALL, 'partition', partition);
  checkInt32(CALL, 'msgflags', msgflags);
  checkSignal(CALL, signal);
  const checkedOptions = checkOptions(options);
  // A call that gives a promise never blocks the thread.
  const flags = msgflags & ~MessageFlag.Block;
  // Every message is checked first, so a call that throws for misuse has queued nothing.
  const given = checkArray(CALL, 'rkmessages', rkmessages, message_cnt);
  const messages = new Array<Outgoing>(given.length);
  for (let index = 0; index < given.length; index++)
    messages[index] = checkMessage(topic, partition, flags, given[index]);
  const { client } = topic;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    if (messages.length === 0) return resolve([]);
    const abortable = signal && new AbortableSend(client, topic.name, { resolve, reject });
    const promise = abortable ?? { resolve, reject };
    sendAll(client, messages, new Reports(promise, messages.length, checkedOptions), signal);
    if (signal) abortable?.watch(signal);
  });
}
