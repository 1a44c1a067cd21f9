// The events that `rd_kafka_queue_poll` gives. No call here sets errno.
import { free } from '../../base/messages/allocations';
import {
  checkCell,
  checkCellOrNull,
  checkSize,
  usedAfterDestroy,
  writeText,
  wrongType,
} from '../../base/calls/arguments';
import type { Out } from '../../base/calls/cell';
import {
  RD_KAFKA_RESP_ERR__FATAL,
  RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import { rd_kafka_err2str } from '../../base/errors/error-text';
import { rd_kafka_event_t } from '../../base/handles/event-handle';
import type { rd_kafka_message_t } from '../../base/messages/message';
import { addon } from '../../binding/addon';
import type { Client } from '../../client/client';
import type { QueuedEvent } from '../../client/reports/event-queue';

/** The type of a null event. */
export const RD_KAFKA_EVENT_NONE = 0;
/** The delivery reports of one batch. */
export const RD_KAFKA_EVENT_DR = 1;
/** For consumers: a producer never has one. */
export const RD_KAFKA_EVENT_FETCH = 2;
/** A log line. */
export const RD_KAFKA_EVENT_LOG = 4;
/** An error of the client as a whole. */
export const RD_KAFKA_EVENT_ERROR = 8;
/** For consumers: a producer never has one. */
export const RD_KAFKA_EVENT_REBALANCE = 0x10;
/** For consumers: a producer never has one. */
export const RD_KAFKA_EVENT_OFFSET_COMMIT = 0x20;
/** Statistics, every `statistics.interval.ms`. */
export const RD_KAFKA_EVENT_STATS = 0x40;
/** An OAUTHBEARER token is needed. */
export const RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH = 0x100;
/** The result of `rd_kafka_CreateTopics`. */
export const RD_KAFKA_EVENT_CREATETOPICS_RESULT = 100;
/** The result of `rd_kafka_DeleteTopics`. */
export const RD_KAFKA_EVENT_DELETETOPICS_RESULT = 101;
/** The result of `rd_kafka_CreatePartitions`. */
export const RD_KAFKA_EVENT_CREATEPARTITIONS_RESULT = 102;
/** The type of an event. */
export type rd_kafka_event_type_t =
  0 | 1 | 2 | 4 | 8 | 0x10 | 0x20 | 0x40 | 0x100 | 100 | 101 | 102;

const NAMES = new Map<number, string>([
  [RD_KAFKA_EVENT_DR, 'DeliveryReport'],
  [RD_KAFKA_EVENT_LOG, 'Log'],
  [RD_KAFKA_EVENT_ERROR, 'Error'],
  [RD_KAFKA_EVENT_STATS, 'Stats'],
  [RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH, 'SaslOAuthBearerTokenRefresh'],
  [RD_KAFKA_EVENT_CREATETOPICS_RESULT, 'CreateTopicsResult'],
  [RD_KAFKA_EVENT_DELETETOPICS_RESULT, 'DeleteTopicsResult'],
  [RD_KAFKA_EVENT_CREATEPARTITIONS_RESULT, 'CreatePartitionsResult'],
]);

class EventState {
  readonly type: rd_kafka_event_type_t;
  readonly error: rd_kafka_resp_err_t = RD_KAFKA_RESP_ERR_NO_ERROR;
  readonly text: string;
  readonly isFatal: boolean = false;
  messagesTaken = 0;
  isDestroyed = false;

  constructor(
    readonly client: Client,
    readonly parked: QueuedEvent,
  ) {
    const { type, notice, messages, result } = parked;
    this.type = type;
    this.text = notice?.[3] ?? '';
    if (this.type === RD_KAFKA_EVENT_DR) {
      const blamed = messages.find(
        ({ err }) => err !== RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD,
      );
      this.error = (blamed ?? messages[0])?.err ?? this.error;
    } else if (this.type === RD_KAFKA_EVENT_ERROR) {
      this.error = notice?.[1] as rd_kafka_resp_err_t;
      this.isFatal = this.error === RD_KAFKA_RESP_ERR__FATAL;
      if (this.isFatal) [this.error, this.text] = addon.fatalError(client.port);
    } else if (result) {
      [this.error, this.text] = result.answer;
    }
  }

  destroy(): void {
    if (this.isDestroyed) return;
    this.isDestroyed = true;
    const { client } = this;
    const { load, toFree } = this.parked;
    for (const payload of toFree) free(payload);
    if (client.destroyed || load.messages === 0) return;
    client.events.messagesInEvents -= load.messages;
    addon.release(client.port, load.messages, load.bytes);
    // A flush or a send may be waiting for this room.
    addon.wake(client.port);
  }
}

/** @internal Hands an event to the caller. */
export function eventOf(client: Client, parked: QueuedEvent): rd_kafka_event_t {
  return new rd_kafka_event_t(new EventState(client, parked));
}

function stateOf(call: string, rkev: unknown): EventState {
  const state = rd_kafka_event_t.unwrap(call, rkev) as EventState;
  if (state.isDestroyed) throw usedAfterDestroy(call, 'rkev');
  return state;
}

/** @internal Checks an event argument, and gives what it holds. */
export function parkedIn(call: string, rkev: unknown): QueuedEvent {
  return stateOf(call, rkev).parked;
}

/** The event's `RD_KAFKA_EVENT_*` type, or `RD_KAFKA_EVENT_NONE` for null. */
export function rd_kafka_event_type(rkev: rd_kafka_event_t | null): rd_kafka_event_type_t {
  return rkev === null ? RD_KAFKA_EVENT_NONE : stateOf('rd_kafka_event_type', rkev).type;
}

/** The name of the event's type, such as `DeliveryReport`, or `(NONE)` for null. */
export function rd_kafka_event_name(rkev: rd_kafka_event_t | null): string {
  return (rkev !== null && NAMES.get(stateOf('rd_kafka_event_name', rkev).type)) || '(NONE)';
}

/**
 * Ends an event: its messages, read or not, leave the queue, and their `F_FREE` payloads are freed.
 * Null is ignored.
 */
export function rd_kafka_event_destroy(rkev: rd_kafka_event_t | null): void {
  if (rkev !== null) rd_kafka_event_t.unwrap('rd_kafka_event_destroy', rkev).destroy();
}

/** The next delivery report of the event, or null after the last. */
export function rd_kafka_event_message_next<MsgOpaque = unknown>(
  rkev: rd_kafka_event_t,
): rd_kafka_message_t<MsgOpaque> | null {
  const state = stateOf('rd_kafka_event_message_next', rkev);
  const message = state.parked.messages[state.messagesTaken] ?? null;
  if (message) state.messagesTaken++;
  return message as rd_kafka_message_t<MsgOpaque> | null;
}

/** Puts up to `size` of the remaining reports at the start of `rkmessages`, and counts them. */
export function rd_kafka_event_message_array(
  rkev: rd_kafka_event_t,
  rkmessages: (rd_kafka_message_t | null | undefined)[],
  size: number,
): number {
  const call = 'rd_kafka_event_message_array';
  const state = stateOf(call, rkev);
  if (!Array.isArray(rkmessages)) throw wrongType(call, 'rkmessages', 'an array', rkmessages);
  const end = state.messagesTaken + checkSize(call, 'size', size);
  const taken = state.parked.messages.slice(state.messagesTaken, end);
  taken.forEach((message, index) => (rkmessages[index] = message));
  state.messagesTaken += taken.length;
  return taken.length;
}

/** How many of the event's reports have not been taken. */
export function rd_kafka_event_message_count(rkev: rd_kafka_event_t): number {
  const { parked, messagesTaken } = stateOf('rd_kafka_event_message_count', rkev);
  return parked.messages.length - messagesTaken;
}

/**
 * The error of an error event, a failed batch or an admin request as a whole, or 0. A fatal error
 * gives its cause.
 */
export function rd_kafka_event_error(rkev: rd_kafka_event_t): rd_kafka_resp_err_t {
  return stateOf('rd_kafka_event_error', rkev).error;
}

/** The text of `rd_kafka_event_error`. */
export function rd_kafka_event_error_string(rkev: rd_kafka_event_t): string {
  const { type, error, text, parked } = stateOf('rd_kafka_event_error_string', rkev);
  return type === RD_KAFKA_EVENT_ERROR || (parked.result && error !== 0)
    ? text
    : rd_kafka_err2str(error);
}

/** 1 if the event is an error after which the producer cannot be used. */
export function rd_kafka_event_error_is_fatal(rkev: rd_kafka_event_t): 0 | 1 {
  return stateOf('rd_kafka_event_error_is_fatal', rkev).isFatal ? 1 : 0;
}

/** Reads a log event into the cells that are not null. Returns 0, or -1 for another type. */
export function rd_kafka_event_log(
  rkev: rd_kafka_event_t,
  fac: Out<string> | null,
  str: Out<string> | null,
  level: Out<number> | null,
): 0 | -1 {
  const call = 'rd_kafka_event_log';
  const { type, parked } = stateOf(call, rkev);
  checkCellOrNull(call, 'fac', fac);
  checkCellOrNull(call, 'str', str);
  checkCellOrNull(call, 'level', level);
  if (type !== RD_KAFKA_EVENT_LOG || parked.notice === null) return -1;
  const [, number, source, text] = parked.notice;
  writeText(fac, source);
  writeText(str, text);
  if (level) level.value = number;
  return 0;
}

/** Writes a log event's `debug` context, if it has one. Returns 0, or -1 for another type. */
export function rd_kafka_event_debug_contexts(
  rkev: rd_kafka_event_t,
  dst: Out<string>,
  dstsize?: number,
): 0 | -1 {
  const call = 'rd_kafka_event_debug_contexts';
  const { type, parked } = stateOf(call, rkev);
  checkCell(call, 'dst', dst);
  if (dstsize !== undefined) checkSize(call, 'dstsize', dstsize);
  if (type !== RD_KAFKA_EVENT_LOG) return -1;
  writeText(dst, parked.notice?.[5] ?? '', dstsize);
  return 0;
}

/** The JSON of a statistics event, or null for another type. */
export function rd_kafka_event_stats(rkev: rd_kafka_event_t): string | null {
  const { type, text } = stateOf('rd_kafka_event_stats', rkev);
  return type === RD_KAFKA_EVENT_STATS ? text : null;
}

/** `sasl.oauthbearer.config` for a token refresh event. Null if it is unset, or for another type. */
export function rd_kafka_event_config_string(rkev: rd_kafka_event_t): string | null {
  const { type, client } = stateOf('rd_kafka_event_config_string', rkev);
  if (type !== RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH) return null;
  return client.conf.settings['sasl.oauthbearer.config'] || null;
}

/** What `rd_kafka_AdminOptions_set_opaque` set for a result. Null for any other event. */
export function rd_kafka_event_opaque(rkev: rd_kafka_event_t): unknown {
  return parkedIn('rd_kafka_event_opaque', rkev).result?.opaque ?? null;
}

/** Always null: a producer's error events name no partition. */
export function rd_kafka_event_topic_partition(rkev: rd_kafka_event_t): null {
  stateOf('rd_kafka_event_topic_partition', rkev);
  return null;
}

/** Always null: only a consumer's events have a list of partitions. */
export function rd_kafka_event_topic_partition_list(rkev: rd_kafka_event_t): null {
  stateOf('rd_kafka_event_topic_partition_list', rkev);
  return null;
}
