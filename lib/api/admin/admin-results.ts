// Reading the result of an admin request.
import { checkCellOrNull, wrongType } from '../../base/calls/arguments';
import type { Out } from '../../base/calls/cell';
import type { rd_kafka_resp_err_t } from '../../base/errors/error-codes';
import { rd_kafka_err2str } from '../../base/errors/error-text';
import { EventType, type rd_kafka_event_t } from '../../base/handles/event-handle';
import { parkedIn } from '../events/events';

/** The result of `rd_kafka_CreateTopics`. As in C, it is its event. */
export type rd_kafka_CreateTopics_result_t = rd_kafka_event_t;
/** The result of `rd_kafka_CreatePartitions`. As in C, it is its event. */
export type rd_kafka_CreatePartitions_result_t = rd_kafka_event_t;
/** The result of `rd_kafka_DeleteTopics`. As in C, it is its event. */
export type rd_kafka_DeleteTopics_result_t = rd_kafka_event_t;

/** How a request went for one topic. It stays readable after its event is destroyed. */
export class rd_kafka_topic_result_t {
  readonly topic: string;
  readonly err: rd_kafka_resp_err_t;
  /** Null for success. */
  readonly errstr: string | null;

  /** @internal */
  constructor(topic: string, err: rd_kafka_resp_err_t, text: string) {
    this.topic = topic;
    this.err = err;
    this.errstr = err === 0 ? null : text || rd_kafka_err2str(err);
  }
}

function asResult(
  call: string,
  type: EventType,
  rkev: rd_kafka_event_t | null,
): rd_kafka_event_t | null {
  return rkev !== null && parkedIn(call, rkev).type === type ? rkev : null;
}

function topicsOf(
  call: string,
  type: EventType,
  result: rd_kafka_event_t,
  cntp: Out<number> | null,
): rd_kafka_topic_result_t[] {
  const parked = parkedIn(call, result);
  if (parked.type !== type || !parked.result)
    throw new TypeError(`${call}: result is another type of event`);
  checkCellOrNull(call, 'cntp', cntp);
  const [, , topics] = parked.result.answer;
  if (cntp) cntp.value = topics.length;
  return Array.from(topics, (topic) => new rd_kafka_topic_result_t(...topic));
}

function checkTopicResult(call: string, topicres: unknown): rd_kafka_topic_result_t {
  if (topicres instanceof rd_kafka_topic_result_t) return topicres;
  throw wrongType(call, 'topicres', 'an rd_kafka_topic_result_t', topicres);
}

/** The event as the result of `rd_kafka_CreateTopics`, or null if it is not one. */
export function rd_kafka_event_CreateTopics_result(
  rkev: rd_kafka_event_t | null,
): rd_kafka_CreateTopics_result_t | null {
  return asResult('rd_kafka_event_CreateTopics_result', EventType.CreateTopics, rkev);
}

/** Each topic's outcome, in the request's order. Empty if `rd_kafka_event_error` is not 0. */
export function rd_kafka_CreateTopics_result_topics(
  result: rd_kafka_CreateTopics_result_t,
  cntp: Out<number> | null,
): rd_kafka_topic_result_t[] {
  return topicsOf('rd_kafka_CreateTopics_result_topics', EventType.CreateTopics, result, cntp);
}

/** The event as the result of `rd_kafka_CreatePartitions`, or null if it is not one. */
export function rd_kafka_event_CreatePartitions_result(
  rkev: rd_kafka_event_t | null,
): rd_kafka_CreatePartitions_result_t | null {
  return asResult('rd_kafka_event_CreatePartitions_result', EventType.CreatePartitions, rkev);
}

/** Each topic's outcome, in the request's order. Empty if `rd_kafka_event_error` is not 0. */
export function rd_kafka_CreatePartitions_result_topics(
  result: rd_kafka_CreatePartitions_result_t,
  cntp: Out<number> | null,
): rd_kafka_topic_result_t[] {
  return topicsOf(
    'rd_kafka_CreatePartitions_result_topics',
    EventType.CreatePartitions,
    result,
    cntp,
  );
}

/** The event as the result of `rd_kafka_DeleteTopics`, or null if it is not one. */
export function rd_kafka_event_DeleteTopics_result(
  rkev: rd_kafka_event_t | null,
): rd_kafka_DeleteTopics_result_t | null {
  return asResult('rd_kafka_event_DeleteTopics_result', EventType.DeleteTopics, rkev);
}

/** Each topic's outcome, in the request's order. Empty if `rd_kafka_event_error` is not 0. */
export function rd_kafka_DeleteTopics_result_topics(
  result: rd_kafka_DeleteTopics_result_t,
  cntp: Out<number> | null,
): rd_kafka_topic_result_t[] {
  return topicsOf('rd_kafka_DeleteTopics_result_topics', EventType.DeleteTopics, result, cntp);
}

/** The topic's name. */
export function rd_kafka_topic_result_name(topicres: rd_kafka_topic_result_t): string {
  return checkTopicResult('rd_kafka_topic_result_name', topicres).topic;
}

/** The topic's error, or 0. */
export function rd_kafka_topic_result_error(
  topicres: rd_kafka_topic_result_t,
): rd_kafka_resp_err_t {
  return checkTopicResult('rd_kafka_topic_result_error', topicres).err;
}

/** The text of the topic's error, in the broker's words if it gave any. Null for success. */
export function rd_kafka_topic_result_error_string(
  topicres: rd_kafka_topic_result_t,
): string | null {
  return checkTopicResult('rd_kafka_topic_result_error_string', topicres).errstr;
}
