import {
  BATCH_FIELDS,
  checkBatchMessage,
  type rd_kafka_batch_message_t,
} from '../api/produce/produce-batch';
import { checkArray, checkInt32, checkMessageFields, wrongType } from '../base/calls/arguments';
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
  ) {
    this.#reports = new Array<rd_kafka_message_t>(count);
    this.#missing = count;
  }

  add(index: number, report: rd_kafka_message_t): void {
    const reports = this.#reports;
    reports[index] = report;
    if (report.err !== 0) this.#firstFailed = Math.min(this.#firstFailed, index);
    if (--this.#missing > 0) return;
    if (this.#firstFailed === Infinity) this.promise.resolve(reports);
    else this.promise.reject(Object.assign(errorOf(reports[this.#firstFailed]), { reports }));
  }
}

class BatchMember implements Awaiter {
  constructor(
    private readonly reports: Reports,
    private readonly index: number,
    readonly message: Outgoing | null,
  ) {}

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

function checkMessage(topic: Topic, partition: number, msgflags: number, given: unknown): Outgoing {
  if (typeof given !== 'object' || given === null)
    throw wrongType(CALL, 'each message', 'an object', given);
  checkMessageFields(CALL, given, FIELDS);
  const { headers, timestamp } = given as rd_kafka_awaited_message_t;
  const message = checkBatchMessage(CALL, topic, partition, msgflags, given);
  if (timestamp != null) message.timestamp = checkTimestamp(CALL, 'timestamp', timestamp);
  if (headers != null) {
    message.headers = checkHeaders(CALL, headers);
    message.headerCount = message.headers.length;
  }
  return message;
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
): Promise<rd_kafka_message_t[]> {
  const topic = topicOf(CALL, rkt);
  checkInt32(CALL, 'partition', partition);
  checkInt32(CALL, 'msgflags', msgflags);
  checkSignal(CALL, signal);
  // Every message is checked first, so a call that throws for misuse has queued nothing.
  const messages: Outgoing[] = [];
  for (const given of checkArray(CALL, 'rkmessages', rkmessages, message_cnt))
    messages.push(checkMessage(topic, partition, msgflags, given));
  const { client } = topic;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    if (messages.length === 0) return resolve([]);
    const abortable = signal && new AbortableSend(client, topic.name, { resolve, reject });
    const reports = new Reports(abortable ?? { resolve, reject }, messages.length);
    for (let index = 0; index < messages.length; index++) {
      const message = messages[index];
      const member = new BatchMember(reports, index, client.isOwner ? null : message);
      message.awaiter = member;
      const code = offer(client, message, signal);
      if (code !== 0) member.refuse(message, code);
    }
    if (signal) abortable?.watch(signal);
  });
}
