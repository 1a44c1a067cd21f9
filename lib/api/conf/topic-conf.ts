import { checkCallback } from '../../base/calls/arguments';
import type { PartitionerCallback } from '../../base/callbacks/callbacks';
import type { Cell, Out } from '../../base/calls/cell';
import type { rd_kafka_message_t } from '../../base/messages/message';
import {
  checkSetArguments,
  dumpProperties,
  getProperty,
  type rd_kafka_conf_res_t,
  report,
} from '../../conf/state/access';
import { rd_kafka_topic_conf_t, topicConfs } from '../../conf/state/conf-handles';
import { TopicConfState } from '../../conf/state/state';

/** Makes a topic conf with every property at its default. */
export function rd_kafka_topic_conf_new(): rd_kafka_topic_conf_t {
  return topicConfs.wrap(new rd_kafka_topic_conf_t(), new TopicConfState());
}

/** Copies a topic conf. */
export function rd_kafka_topic_conf_dup(conf: rd_kafka_topic_conf_t): rd_kafka_topic_conf_t {
  const state = topicConfs.unwrap('rd_kafka_topic_conf_dup', 'conf', conf);
  return topicConfs.wrap(new rd_kafka_topic_conf_t(), state.copy());
}

/** Ends a topic conf's use. Topics made from it are not affected. */
export function rd_kafka_topic_conf_destroy(topic_conf: rd_kafka_topic_conf_t): void {
  topicConfs.destroy('rd_kafka_topic_conf_destroy', 'topic_conf', topic_conf);
}

/** Sets a topic property. On failure the old value stays and `errstr` says why. */
export function rd_kafka_topic_conf_set(
  conf: rd_kafka_topic_conf_t,
  name: string,
  value: string | null,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_conf_res_t {
  const call = 'rd_kafka_topic_conf_set';
  const state = topicConfs.unwrap(call, 'conf', conf);
  checkSetArguments(call, name, value, errstr, errstr_size);
  return report(state.set(name, value), errstr, errstr_size);
}

/** Reads a topic property as text, as `rd_kafka_conf_get` does. */
export function rd_kafka_topic_conf_get(
  conf: rd_kafka_topic_conf_t,
  name: string,
  dest: Out<string> | null,
  dest_size: Cell<number | undefined> | null = null,
): rd_kafka_conf_res_t {
  const call = 'rd_kafka_topic_conf_get';
  return getProperty(call, [topicConfs.unwrap(call, 'conf', conf).values], name, dest, dest_size);
}

/** Lists names and values in turn. `cntp` gets the array's length. */
export function rd_kafka_topic_conf_dump(conf: rd_kafka_topic_conf_t, cntp: Out<number>): string[] {
  const call = 'rd_kafka_topic_conf_dump';
  return dumpProperties(call, topicConfs.unwrap(call, 'conf', conf).values, cntp);
}

/** Sets the value that the partitioner gets and `rd_kafka_topic_opaque` returns. */
export function rd_kafka_topic_conf_set_opaque(
  conf: rd_kafka_topic_conf_t,
  rkt_opaque: unknown,
): void {
  topicConfs.unwrap('rd_kafka_topic_conf_set_opaque', 'conf', conf).opaque = rkt_opaque;
}

/** Sets a partitioner, which takes the place of the `partitioner` property. */
export function rd_kafka_topic_conf_set_partitioner_cb<TopicOpaque, MsgOpaque>(
  topic_conf: rd_kafka_topic_conf_t,
  partitioner: PartitionerCallback<TopicOpaque, MsgOpaque> | null,
): void {
  const call = 'rd_kafka_topic_conf_set_partitioner_cb';
  const state = topicConfs.unwrap(call, 'topic_conf', topic_conf);
  state.partitioner = checkCallback(call, 'partitioner', partitioner as PartitionerCallback | null);
}

/** Has no effect but a warning: messages are always sent in the order they were produced. */
export function rd_kafka_topic_conf_set_msg_order_cmp(
  topic_conf: rd_kafka_topic_conf_t,
  msg_order_cmp: ((a: rd_kafka_message_t, b: rd_kafka_message_t) => number) | null,
): void {
  const call = 'rd_kafka_topic_conf_set_msg_order_cmp';
  const { values } = topicConfs.unwrap(call, 'topic_conf', topic_conf);
  // The property is marked as set, so that the warning about it is logged.
  if (checkCallback(call, 'msg_order_cmp', msg_order_cmp)) values.adopt({ msg_order_cmp: 'set' });
}
