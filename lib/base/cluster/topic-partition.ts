import {
  checkArray,
  checkCallback,
  checkInt32,
  checkInt64,
  checkSize,
  checkString,
  outOfRange,
  wrongType,
} from '../calls/arguments';
import {
  RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../errors/error-codes';

/** The start of a partition. */
export const RD_KAFKA_OFFSET_BEGINNING = -2;
/** The end of a partition. */
export const RD_KAFKA_OFFSET_END = -1;
/** The offset that a consumer has stored. */
export const RD_KAFKA_OFFSET_STORED = -1000;
/** No offset. */
export const RD_KAFKA_OFFSET_INVALID = -1001;
/** What `RD_KAFKA_OFFSET_TAIL` counts down from. */
export const RD_KAFKA_OFFSET_TAIL_BASE = -2000;

/** The logical offset `cnt` messages before the end. */
export function RD_KAFKA_OFFSET_TAIL(cnt: number | bigint): number {
  return RD_KAFKA_OFFSET_TAIL_BASE - checkInt64('RD_KAFKA_OFFSET_TAIL', 'cnt', cnt);
}

/** A partition and an offset in it. */
export interface rd_kafka_topic_partition_t {
  topic: string;
  partition: number;
  offset: number;
  metadata: Uint8Array | string | null;
  metadata_size: number;
  opaque: unknown;
  err: rd_kafka_resp_err_t;
}

/** A list of partitions. Its elements may be edited in place. */
export interface rd_kafka_topic_partition_list_t {
  cnt: number;
  size: number;
  elems: rd_kafka_topic_partition_t[];
}

const RANGE_PARTITIONS_MAX = 1_000_000;
const NO_LEADER_EPOCH = -1;

// C keeps the epoch out of the struct's public fields too.
const leaderEpochs = new WeakMap<object, number>();

function checkElement(call: string, name: string, value: unknown): void {
  const element = value as Partial<rd_kafka_topic_partition_t> | null | undefined;
  if (typeof element?.topic !== 'string' || !Number.isInteger(element.partition)) {
    throw wrongType(call, name, 'an object with a topic and a partition', value);
  }
}

function checkList(call: string, value: unknown): void {
  const list = value as Partial<rd_kafka_topic_partition_list_t> | null | undefined;
  if (!Array.isArray(list?.elems))
    throw wrongType(call, 'the list', 'an rd_kafka_topic_partition_list_t', value);
  if (checkSize(call, 'cnt', list.cnt) > list.elems.length)
    throw outOfRange(call, 'cnt', `at most ${list.elems.length}`, list.cnt);
}

/** Checks a list argument and gives its first `cnt` elements, which are live and may be partial. */
export function listElements(
  call: string,
  list: rd_kafka_topic_partition_list_t,
): rd_kafka_topic_partition_t[] {
  checkList(call, list);
  const elements = checkArray(call, 'elems', list.elems, list.cnt);
  for (const element of elements) checkElement(call, 'each of elems', element);
  return elements;
}

function indexOf(
  call: string,
  list: rd_kafka_topic_partition_list_t,
  topic: string,
  partition: number,
): number {
  checkString(call, 'topic', topic);
  checkInt32(call, 'partition', partition);
  return listElements(call, list).findIndex(
    (each) => each.partition === partition && each.topic === topic,
  );
}

function append(
  list: rd_kafka_topic_partition_list_t,
  topic: string,
  partition: number,
): rd_kafka_topic_partition_t {
  const element: rd_kafka_topic_partition_t = {
    topic,
    partition,
    offset: RD_KAFKA_OFFSET_INVALID,
    metadata: null,
    metadata_size: 0,
    opaque: null,
    err: RD_KAFKA_RESP_ERR_NO_ERROR,
  };
  list.elems[list.cnt++] = element;
  list.size = Math.max(list.size || 0, list.cnt);
  return element;
}

function removeAt(list: rd_kafka_topic_partition_list_t, index: number): 0 | 1 {
  if (index < 0 || index >= list.cnt) return 0;
  list.elems.splice(index, 1);
  list.cnt--;
  return 1;
}

function byTopicAndPartition(a: rd_kafka_topic_partition_t, b: rd_kafka_topic_partition_t): number {
  if (a.topic === b.topic) return a.partition - b.partition;
  return a.topic < b.topic ? -1 : 1;
}

/** Makes an empty list. `size` is only a hint. */
export function rd_kafka_topic_partition_list_new(size: number): rd_kafka_topic_partition_list_t {
  checkInt32('rd_kafka_topic_partition_list_new', 'size', size);
  return { cnt: 0, size: Math.max(size, 0), elems: [] };
}

/** Does nothing: a list is an ordinary object. */
export function rd_kafka_topic_partition_list_destroy(
  rkparlist: rd_kafka_topic_partition_list_t,
): void {
  checkList('rd_kafka_topic_partition_list_destroy', rkparlist);
}

/** Appends a partition with no offset, and returns the live element. */
export function rd_kafka_topic_partition_list_add(
  rktparlist: rd_kafka_topic_partition_list_t,
  topic: string,
  partition: number,
): rd_kafka_topic_partition_t {
  const call = 'rd_kafka_topic_partition_list_add';
  checkList(call, rktparlist);
  return append(
    rktparlist,
    checkString(call, 'topic', topic),
    checkInt32(call, 'partition', partition),
  );
}

/** Appends the partitions from `start` to `stop`, both included: at most a million. */
export function rd_kafka_topic_partition_list_add_range(
  rktparlist: rd_kafka_topic_partition_list_t,
  topic: string,
  start: number,
  stop: number,
): void {
  const call = 'rd_kafka_topic_partition_list_add_range';
  checkList(call, rktparlist);
  checkString(call, 'topic', topic);
  const limit = checkInt32(call, 'start', start) + RANGE_PARTITIONS_MAX;
  if (checkInt32(call, 'stop', stop) >= limit)
    throw outOfRange(call, 'stop', `below ${limit}`, stop);
  for (let partition = start; partition <= stop; partition++) append(rktparlist, topic, partition);
}

/** Removes a partition. Returns 1, or 0 if it is not in the list. */
export function rd_kafka_topic_partition_list_del(
  rktparlist: rd_kafka_topic_partition_list_t,
  topic: string,
  partition: number,
): 0 | 1 {
  return removeAt(
    rktparlist,
    indexOf('rd_kafka_topic_partition_list_del', rktparlist, topic, partition),
  );
}

/** Removes element number `idx`. Returns 1, or 0 if there is none. */
export function rd_kafka_topic_partition_list_del_by_idx(
  rktparlist: rd_kafka_topic_partition_list_t,
  idx: number,
): 0 | 1 {
  const call = 'rd_kafka_topic_partition_list_del_by_idx';
  checkList(call, rktparlist);
  return removeAt(rktparlist, checkInt32(call, 'idx', idx));
}

/** Copies a list with its elements, their metadata and their leader epochs. */
export function rd_kafka_topic_partition_list_copy(
  src: rd_kafka_topic_partition_list_t,
): rd_kafka_topic_partition_list_t {
  const copy = rd_kafka_topic_partition_list_new(0);
  for (const element of listElements('rd_kafka_topic_partition_list_copy', src)) {
    const twin = Object.assign(append(copy, element.topic, element.partition), element);
    if (ArrayBuffer.isView(twin.metadata)) twin.metadata = Buffer.from(twin.metadata);
    leaderEpochs.set(twin, leaderEpochs.get(element) ?? NO_LEADER_EPOCH);
  }
  return copy;
}

/** Sets a partition's offset; `_UNKNOWN_PARTITION` if it is not in the list. */
export function rd_kafka_topic_partition_list_set_offset(
  rktparlist: rd_kafka_topic_partition_list_t,
  topic: string,
  partition: number,
  offset: number | bigint,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_topic_partition_list_set_offset';
  const exact = checkInt64(call, 'offset', offset);
  const index = indexOf(call, rktparlist, topic, partition);
  if (index < 0) return RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
  rktparlist.elems[index].offset = exact;
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/** The live element for a partition, or `null`. */
export function rd_kafka_topic_partition_list_find(
  rktparlist: rd_kafka_topic_partition_list_t,
  topic: string,
  partition: number,
): rd_kafka_topic_partition_t | null {
  const index = indexOf('rd_kafka_topic_partition_list_find', rktparlist, topic, partition);
  return index < 0 ? null : rktparlist.elems[index];
}

/** Sorts a list with `cmp`, or by topic and partition if that is `null`. */
export function rd_kafka_topic_partition_list_sort<Opaque>(
  rktparlist: rd_kafka_topic_partition_list_t,
  cmp:
    | ((a: rd_kafka_topic_partition_t, b: rd_kafka_topic_partition_t, cmp_opaque: Opaque) => number)
    | null,
  cmp_opaque: Opaque,
): void {
  const call = 'rd_kafka_topic_partition_list_sort';
  const compare = checkCallback(call, 'cmp', cmp) ?? byTopicAndPartition;
  const sorted = listElements(call, rktparlist).sort((a, b) => compare(a, b, cmp_opaque));
  Object.assign(rktparlist.elems, sorted);
}

/** Does nothing: an element is an ordinary object. */
export function rd_kafka_topic_partition_destroy(rktpar: rd_kafka_topic_partition_t): void {
  checkElement('rd_kafka_topic_partition_destroy', 'rktpar', rktpar);
}

/** Sets the leader epoch that goes with the element's offset; -1 for none. */
export function rd_kafka_topic_partition_set_leader_epoch(
  rktpar: rd_kafka_topic_partition_t,
  leader_epoch: number,
): void {
  const call = 'rd_kafka_topic_partition_set_leader_epoch';
  checkElement(call, 'rktpar', rktpar);
  leaderEpochs.set(rktpar, checkInt32(call, 'leader_epoch', leader_epoch));
}

/** The leader epoch that goes with the element's offset, or -1. */
export function rd_kafka_topic_partition_get_leader_epoch(
  rktpar: rd_kafka_topic_partition_t,
): number {
  checkElement('rd_kafka_topic_partition_get_leader_epoch', 'rktpar', rktpar);
  return leaderEpochs.get(rktpar) ?? NO_LEADER_EPOCH;
}
