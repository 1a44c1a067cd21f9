// What an admin request says of each topic.
import {
  checkArray,
  checkErrstr,
  checkInt32,
  checkSize,
  checkString,
  checkStringOrNull,
} from '../../base/calls/arguments';
import type { Out } from '../../base/calls/cell';
import {
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import { OpaqueType } from '../../base/calls/opaque';
import type { TopicChange } from '../../binding/admin';
import { rangeFlaw, refusalFor } from './admin-options';

const PARTITIONS_MAX = 100_000;
const REPLICAS_MAX = 10_000;

/** A topic to create. Calls that take one copy it. */
export class rd_kafka_NewTopic_t {
  declare private readonly brand: never;
}

/** Partitions to add to a topic. Calls that take one copy it. */
export class rd_kafka_NewPartitions_t {
  declare private readonly brand: never;
}

/** A topic to delete. Calls that take one copy it. */
export class rd_kafka_DeleteTopic_t {
  declare private readonly brand: never;
}

interface NewPartitions extends TopicChange {
  readonly partitionCount: number;
  readonly assignments: number[][];
}

interface NewTopic extends NewPartitions {
  readonly replicaCount: number;
  readonly configs: { name: string; value: string | null }[];
}

/** @internal */
export const newTopics = new OpaqueType<rd_kafka_NewTopic_t, NewTopic>('rd_kafka_NewTopic_t');
/** @internal */
export const newPartitions = new OpaqueType<rd_kafka_NewPartitions_t, NewPartitions>(
  'rd_kafka_NewPartitions_t',
);
/** @internal */
export const deleteTopics = new OpaqueType<rd_kafka_DeleteTopic_t, TopicChange>(
  'rd_kafka_DeleteTopic_t',
);

// Adds the next partition's brokers, or says why not. `conflict` is a reason known beforehand.
function assign(
  call: string,
  { assignments }: NewPartitions,
  conflict: string | null,
  ...[index, broker_ids, broker_id_cnt, errstr, errstr_size]: [
    number,
    readonly number[],
    number,
    Out<string> | null,
    number | undefined,
  ]
): rd_kafka_resp_err_t {
  const isNext = checkInt32(call, 'the partition', index) === assignments.length;
  const ids = Array.from(checkArray(call, 'broker_ids', broker_ids, broker_id_cnt), (id) =>
    checkInt32(call, 'each broker id', id),
  );
  checkErrstr(call, errstr, errstr_size);
  const flaw =
    conflict ??
    (isNext
      ? rangeFlaw('broker_id_cnt', ids.length, 0, REPLICAS_MAX)
      : `Partitions are assigned in order: the next is ${assignments.length}, not ${index}`);
  if (flaw === null) assignments.push(ids);
  return refusalFor(flaw, errstr, errstr_size);
}

function destroyEach<Handle extends object>(
  call: string,
  type: OpaqueType<Handle, unknown>,
  array: readonly Handle[],
  count: number,
): void {
  for (const one of checkArray(call, 'the array', array, count))
    type.destroy(call, 'each element', one);
}

/**
 * Describes a topic with up to 100,000 partitions and 10,000 replicas; -1 for either takes the
 * broker's default. Gives null and fills `errstr` for other numbers.
 */
export function rd_kafka_NewTopic_new(
  topic: string,
  num_partitions: number,
  replication_factor: number,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_NewTopic_t | null {
  const call = 'rd_kafka_NewTopic_new';
  const name = checkStringOrNull(call, 'topic', topic);
  const partitionCount = checkInt32(call, 'num_partitions', num_partitions);
  const replicaCount = checkInt32(call, 'replication_factor', replication_factor);
  checkErrstr(call, errstr, errstr_size);
  const flaw =
    name === null
      ? 'A topic needs a name'
      : (rangeFlaw('num_partitions', partitionCount, -1, PARTITIONS_MAX) ??
        rangeFlaw('replication_factor', replicaCount, -1, REPLICAS_MAX));
  if (refusalFor(flaw, errstr, errstr_size)) return null;
  const state = { name: topic, partitionCount, replicaCount, assignments: [], configs: [] };
  return newTopics.wrap(new rd_kafka_NewTopic_t(), state);
}

/**
 * Chooses a partition's brokers, of which the first leads. Call it for every partition in order, on
 * a topic with a partition count and a replication factor of -1. Returns 0 or `_INVALID_ARG`.
 */
export function rd_kafka_NewTopic_set_replica_assignment(
  new_topic: rd_kafka_NewTopic_t,
  partition: number,
  broker_ids: readonly number[],
  broker_id_cnt: number,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_NewTopic_set_replica_assignment';
  const state = newTopics.unwrap(call, 'new_topic', new_topic);
  const conflict =
    state.replicaCount === -1 && state.partitionCount !== -1
      ? null
      : 'An assignment needs a topic with a partition count, and a replication factor of -1';
  return assign(call, state, conflict, partition, broker_ids, broker_id_cnt, errstr, errstr_size);
}

/** Sets one of Kafka's topic properties, such as `retention.ms`. The broker checks it. Returns 0. */
export function rd_kafka_NewTopic_set_config(
  new_topic: rd_kafka_NewTopic_t,
  name: string,
  value: string | null,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_NewTopic_set_config';
  const { configs } = newTopics.unwrap(call, 'new_topic', new_topic);
  checkStringOrNull(call, 'value', value);
  if (checkStringOrNull(call, 'name', name) === null) return RD_KAFKA_RESP_ERR__INVALID_ARG;
  configs.push({ name, value });
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/** Ends the description. */
export function rd_kafka_NewTopic_destroy(new_topic: rd_kafka_NewTopic_t): void {
  newTopics.destroy('rd_kafka_NewTopic_destroy', 'new_topic', new_topic);
}

/** Ends the first `new_topic_cnt` descriptions. */
export function rd_kafka_NewTopic_destroy_array(
  new_topics: readonly rd_kafka_NewTopic_t[],
  new_topic_cnt: number,
): void {
  destroyEach('rd_kafka_NewTopic_destroy_array', newTopics, new_topics, new_topic_cnt);
}

/**
 * Describes growing a topic to `new_total_cnt` partitions in all. Gives null and fills `errstr`
 * unless that is from 1 to 100,000.
 */
export function rd_kafka_NewPartitions_new(
  topic: string,
  new_total_cnt: number,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_NewPartitions_t | null {
  const call = 'rd_kafka_NewPartitions_new';
  const name = checkString(call, 'topic', topic);
  const partitionCount = checkSize(call, 'new_total_cnt', new_total_cnt);
  checkErrstr(call, errstr, errstr_size);
  const flaw = rangeFlaw('new_total_cnt', partitionCount, 1, PARTITIONS_MAX);
  if (refusalFor(flaw, errstr, errstr_size)) return null;
  const state = { name, partitionCount, assignments: [] };
  return newPartitions.wrap(new rd_kafka_NewPartitions_t(), state);
}

/**
 * Chooses an added partition's brokers. Call it for each in order, counting the added ones from 0.
 * Returns 0 or `_INVALID_ARG`.
 */
export function rd_kafka_NewPartitions_set_replica_assignment(
  new_parts: rd_kafka_NewPartitions_t,
  new_partition_idx: number,
  broker_ids: readonly number[],
  broker_id_cnt: number,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_NewPartitions_set_replica_assignment';
  const state = newPartitions.unwrap(call, 'new_parts', new_parts);
  return assign(
    call,
    state,
    null,
    new_partition_idx,
    broker_ids,
    broker_id_cnt,
    errstr,
    errstr_size,
  );
}

/** Ends the description. */
export function rd_kafka_NewPartitions_destroy(new_parts: rd_kafka_NewPartitions_t): void {
  newPartitions.destroy('rd_kafka_NewPartitions_destroy', 'new_parts', new_parts);
}

/** Ends the first `new_parts_cnt` descriptions. */
export function rd_kafka_NewPartitions_destroy_array(
  new_parts: readonly rd_kafka_NewPartitions_t[],
  new_parts_cnt: number,
): void {
  destroyEach('rd_kafka_NewPartitions_destroy_array', newPartitions, new_parts, new_parts_cnt);
}

/** Names a topic to delete. */
export function rd_kafka_DeleteTopic_new(topic: string): rd_kafka_DeleteTopic_t {
  const name = checkString('rd_kafka_DeleteTopic_new', 'topic', topic);
  return deleteTopics.wrap(new rd_kafka_DeleteTopic_t(), { name });
}

/** Ends the description. The topic is not touched. */
export function rd_kafka_DeleteTopic_destroy(del_topic: rd_kafka_DeleteTopic_t): void {
  deleteTopics.destroy('rd_kafka_DeleteTopic_destroy', 'del_topic', del_topic);
}

/** Ends the first `del_topic_cnt` descriptions. */
export function rd_kafka_DeleteTopic_destroy_array(
  del_topics: readonly rd_kafka_DeleteTopic_t[],
  del_topic_cnt: number,
): void {
  destroyEach('rd_kafka_DeleteTopic_destroy_array', deleteTopics, del_topics, del_topic_cnt);
}
