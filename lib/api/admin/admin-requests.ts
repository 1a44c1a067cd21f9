// The admin requests. Each gives one result: as an event on a queue, or to its promise.
import { checkArray } from '../../base/calls/arguments';
import { RD_KAFKA_RESP_ERR__INVALID_ARG } from '../../base/errors/error-codes';
import { EventType, type rd_kafka_event_t } from '../../base/handles/event-handle';
import type { rd_kafka_t } from '../../base/handles/handle';
import type { OpaqueType } from '../../base/calls/opaque';
import {
  adminAddon,
  type AdminAnswer,
  type AdminCall,
  type TopicChange,
} from '../../binding/admin';
import { type Client, clientOf } from '../../client/client';
import { resultEvent } from '../../client/reports/event-queue';
import { DESTROYED } from '../../client/waits/admin-requests';
import { checkSignal, type Wait } from '../../client/waits/waiting';
import { eventOf } from '../events/events';
import { listWithin, type rd_kafka_queue_t } from '../events/queues';
import { type AdminOptions, copyOptions, type rd_kafka_AdminOptions_t } from './admin-options';
import type {
  rd_kafka_CreatePartitions_result_t,
  rd_kafka_CreateTopics_result_t,
  rd_kafka_DeleteTopics_result_t,
} from './admin-results';
import {
  deleteTopics,
  newPartitions,
  newTopics,
  type rd_kafka_DeleteTopic_t,
  type rd_kafka_NewPartitions_t,
  type rd_kafka_NewTopic_t,
} from './topic-changes';

interface Kind {
  readonly name: string;
  readonly start: AdminCall;
  readonly type: EventType;
  readonly changes: Pick<OpaqueType<object, TopicChange>, 'unwrap'>;
}

const CREATE_TOPICS: Kind = {
  name: 'rd_kafka_CreateTopics',
  start: 'createTopics',
  type: EventType.CreateTopics,
  changes: newTopics,
};
const CREATE_PARTITIONS: Kind = {
  name: 'rd_kafka_CreatePartitions',
  start: 'createPartitions',
  type: EventType.CreatePartitions,
  changes: newPartitions,
};
const DELETE_TOPICS: Kind = {
  name: 'rd_kafka_DeleteTopics',
  start: 'deleteTopics',
  type: EventType.DeleteTopics,
  changes: deleteTopics,
};

const ONE_TURN: Wait<null> = { step: () => null, timedOut: () => null, destroyed: () => null };

type Arguments = [rk: unknown, topics: readonly unknown[], count: unknown, options: unknown];

interface Request {
  readonly kind: Kind;
  readonly client: Client;
  readonly changes: TopicChange[];
  readonly options: AdminOptions;
}

function checkRequest(call: string, kind: Kind, [rk, topics, count, options]: Arguments): Request {
  const client = clientOf(call, rk);
  const changes = Array.from(checkArray(call, 'the topics', topics, count), (topic) =>
    kind.changes.unwrap(call, 'each topic', topic),
  );
  return { kind, client, changes, options: copyOptions(call, client, options) };
}

// Gives the id, or null if it has been answered at once.
function start(
  { kind, client, changes, options }: Request,
  receive: (answer: AdminAnswer) => void,
): number | null {
  if (kind === DELETE_TOPICS && options.validateOnly) {
    // The request has no such field, so the broker would delete them.
    receive([RD_KAFKA_RESP_ERR__INVALID_ARG, 'DeleteTopics has no validate_only', []]);
    return null;
  }
  const id = adminAddon[kind.start](client.port, changes, options);
  client.adminRequests.add(id, receive);
  return id;
}

function requestTo(kind: Kind, args: Arguments, rkqu: unknown): void {
  const request = checkRequest(kind.name, kind, args);
  const { client, options } = request;
  const list = listWithin(client, kind.name, 'rkqu', rkqu);
  start(request, (answer) => {
    if (list.isClosed) return;
    list.add(resultEvent(kind.type, answer, options.opaque));
    adminAddon.wake(client.port);
    // The process must live until the event loop has told the queue's watcher.
    if (client.events.watchers.size > 0) void client.waitAsync(0, ONE_TURN, undefined, true);
  });
}

async function answerTo(request: Request, signal?: AbortSignal): Promise<AdminAnswer> {
  const { client } = request;
  signal?.throwIfAborted();
  let answer: AdminAnswer | undefined;
  const id = start(request, (given) => (answer = given));
  // The core enforces the request's timeout, so this wait has none.
  const wait = {
    step: () => answer,
    timedOut: () => DESTROYED,
    destroyed: () => answer ?? DESTROYED,
  };
  try {
    return await client.waitAsync(Infinity, wait, signal);
  } finally {
    if (id !== null) client.adminRequests.withdraw(id);
  }
}

function requestAsync(
  kind: Kind,
  args: Arguments,
  signal?: AbortSignal,
): Promise<rd_kafka_event_t> {
  const call = `${kind.name}_async`;
  const request = checkRequest(call, kind, args);
  checkSignal(call, signal);
  return answerTo(request, signal).then((answer) =>
    eventOf(request.client, resultEvent(kind.type, answer, request.options.opaque)),
  );
}

/** Creates topics. The result comes on `rkqu`, as an `RD_KAFKA_EVENT_CREATETOPICS_RESULT`. */
export function rd_kafka_CreateTopics(
  rk: rd_kafka_t,
  new_topics: readonly rd_kafka_NewTopic_t[],
  new_topic_cnt: number,
  options: rd_kafka_AdminOptions_t | null,
  rkqu: rd_kafka_queue_t,
): void {
  requestTo(CREATE_TOPICS, [rk, new_topics, new_topic_cnt, options], rkqu);
}

/** As `rd_kafka_CreateTopics`, but gives the result, also for a request that has failed. */
export function rd_kafka_CreateTopics_async(
  rk: rd_kafka_t,
  new_topics: readonly rd_kafka_NewTopic_t[],
  new_topic_cnt: number,
  options: rd_kafka_AdminOptions_t | null,
  signal?: AbortSignal,
): Promise<rd_kafka_CreateTopics_result_t> {
  return requestAsync(CREATE_TOPICS, [rk, new_topics, new_topic_cnt, options], signal);
}

/**
 * Adds partitions to topics. The result comes on `rkqu`, as an
 * `RD_KAFKA_EVENT_CREATEPARTITIONS_RESULT`.
 */
export function rd_kafka_CreatePartitions(
  rk: rd_kafka_t,
  new_parts: readonly rd_kafka_NewPartitions_t[],
  new_parts_cnt: number,
  options: rd_kafka_AdminOptions_t | null,
  rkqu: rd_kafka_queue_t,
): void {
  requestTo(CREATE_PARTITIONS, [rk, new_parts, new_parts_cnt, options], rkqu);
}

/** As `rd_kafka_CreatePartitions`, but gives the result, also for a request that has failed. */
export function rd_kafka_CreatePartitions_async(
  rk: rd_kafka_t,
  new_parts: readonly rd_kafka_NewPartitions_t[],
  new_parts_cnt: number,
  options: rd_kafka_AdminOptions_t | null,
  signal?: AbortSignal,
): Promise<rd_kafka_CreatePartitions_result_t> {
  return requestAsync(CREATE_PARTITIONS, [rk, new_parts, new_parts_cnt, options], signal);
}

/**
 * Deletes topics, with their records. The result comes on `rkqu`, as an
 * `RD_KAFKA_EVENT_DELETETOPICS_RESULT`.
 */
export function rd_kafka_DeleteTopics(
  rk: rd_kafka_t,
  del_topics: readonly rd_kafka_DeleteTopic_t[],
  del_topic_cnt: number,
  options: rd_kafka_AdminOptions_t | null,
  rkqu: rd_kafka_queue_t,
): void {
  requestTo(DELETE_TOPICS, [rk, del_topics, del_topic_cnt, options], rkqu);
}

/** As `rd_kafka_DeleteTopics`, but gives the result, also for a request that has failed. */
export function rd_kafka_DeleteTopics_async(
  rk: rd_kafka_t,
  del_topics: readonly rd_kafka_DeleteTopic_t[],
  del_topic_cnt: number,
  options: rd_kafka_AdminOptions_t | null,
  signal?: AbortSignal,
): Promise<rd_kafka_DeleteTopics_result_t> {
  return requestAsync(DELETE_TOPICS, [rk, del_topics, del_topic_cnt, options], signal);
}
