// What a handle, or the library, says about itself.
import {
  checkCell,
  checkErrstr,
  checkInt32,
  checkSink,
  checkString,
  type TextSink,
  writeText,
} from '../base/calls/arguments';
import type { Out } from '../base/calls/cell';
import {
  RD_KAFKA_RESP_ERR__PREV_IN_PROGRESS,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../base/errors/error-codes';
import { rd_kafka_t } from '../base/handles/handle';
import { addon } from '../binding/addon';
import {
  confs,
  rd_kafka_conf_t,
  rd_kafka_topic_conf_t,
  topicConfs,
} from '../conf/state/conf-handles';
import { type Client, clientOf } from '../client/client';
import { RD_KAFKA_PRODUCER, type rd_kafka_type_t } from './lifecycle';

/** The version of librdkafka whose API this is, as 0xMMmmrrff. */
export const RD_KAFKA_VERSION = 0x020e01ff;

/** `RD_KAFKA_VERSION`, so that a port's version checks hold. */
export function rd_kafka_version(): number {
  return RD_KAFKA_VERSION;
}

/** `RD_KAFKA_VERSION` as text. */
export function rd_kafka_version_str(): string {
  return '2.14.1';
}

/** The name in the producer's log lines and statistics, such as `rdkafka#producer-1`. */
export function rd_kafka_name(rk: rd_kafka_t): string {
  return rd_kafka_t.unwrap('rd_kafka_name', rk).name;
}

/** Always `RD_KAFKA_PRODUCER`. */
export function rd_kafka_type(rk: rd_kafka_t): rd_kafka_type_t {
  rd_kafka_t.unwrap('rd_kafka_type', rk);
  return RD_KAFKA_PRODUCER;
}

/** What `rd_kafka_conf_set_opaque` set. */
export function rd_kafka_opaque(rk: rd_kafka_t): unknown {
  return (rd_kafka_t.unwrap('rd_kafka_opaque', rk) as Client).conf.opaque;
}

/**
 * A copy of the conf that the producer runs with, in which derived defaults are filled in.
 * Changing it does not change the producer.
 */
export function rd_kafka_conf(rk: rd_kafka_t): rd_kafka_conf_t {
  const { given, settings, defaultTopic } = clientOf('rd_kafka_conf', rk).conf;
  const state = given.copy();
  state.values.adopt(settings);
  state.defaultTopic = defaultTopic.copy();
  return confs.wrap(new rd_kafka_conf_t(), state);
}

/** Writes the state of the queue, the brokers and the partitions, in no fixed format. */
export function rd_kafka_dump(fp: TextSink, rk: rd_kafka_t): void {
  const call = 'rd_kafka_dump';
  checkSink(call, 'fp', fp).write(addon.dump(clientOf(call, rk).port));
}

/** The ids of the brokers in the newest metadata, in ascending order. `cntp` gets their number. */
export function rd_kafka_brokers_learned_ids(rk: rd_kafka_t, cntp: Out<number>): number[] {
  const call = 'rd_kafka_brokers_learned_ids';
  const { port } = clientOf(call, rk);
  checkCell(call, 'cntp', cntp);
  const ids = addon.brokerIds(port);
  cntp.value = ids.length;
  return ids;
}

/** A copy of the conf that the producer gives to topics that have none. */
export function rd_kafka_default_topic_conf_dup(rk: rd_kafka_t): rd_kafka_topic_conf_t {
  const { defaultTopic } = clientOf('rd_kafka_default_topic_conf_dup', rk).conf;
  return topicConfs.wrap(new rd_kafka_topic_conf_t(), defaultTopic.copy());
}

/** The error behind `_FATAL`, with its text in `errstr`, or 0 if the producer can still be used. */
export function rd_kafka_fatal_error(
  rk: rd_kafka_t,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_fatal_error';
  const { port } = clientOf(call, rk);
  checkErrstr(call, errstr, errstr_size);
  const [code, text] = addon.fatalError(port);
  if (code !== RD_KAFKA_RESP_ERR_NO_ERROR) writeText(errstr, text, errstr_size);
  return code;
}

/** Raises a fatal error, to test its handling. `_PREV_IN_PROGRESS` if there already is one. */
export function rd_kafka_test_fatal_error(
  rk: rd_kafka_t,
  err: rd_kafka_resp_err_t,
  reason: string,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_test_fatal_error';
  const { port } = clientOf(call, rk);
  const text = `test_fatal_error: ${checkString(call, 'reason', reason)}`;
  return addon.raiseFatal(port, checkInt32(call, 'err', err), text)
    ? RD_KAFKA_RESP_ERR_NO_ERROR
    : RD_KAFKA_RESP_ERR__PREV_IN_PROGRESS;
}
