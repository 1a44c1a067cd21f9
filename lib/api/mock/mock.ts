// The calls of rdkafka_mock.h for clusters, topics and faults.
import {
  checkCellOrNull,
  checkInt32,
  checkSize,
  checkString,
  outOfRange,
  wrongType,
} from '../../base/calls/arguments';
import type { Out } from '../../base/calls/cell';
import {
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR__UNKNOWN_BROKER,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import type { rd_kafka_t } from '../../base/handles/handle';
import { clientOf } from '../../client/client';
import {
  ALL_BROKERS,
  checkMockCluster,
  controlsOf,
  ownMockClusters,
  type rd_kafka_mock_cluster_t,
  startMockCluster,
} from './mock-cluster';

export type { rd_kafka_mock_cluster_t };

/** A record in the mock cluster's log. */
export interface rd_kafka_mock_record_t {
  offset: number;
  key: Buffer | null;
  payload: Buffer | null;
  headers: { name: string; value: Buffer | null }[];
  timestamp: number;
}

const BROKERS_MAX = 10_000;
const COORDINATOR_KEY_TYPES = ['group', 'transaction'];

function checkInt16(call: string, name: string, value: unknown): number {
  const number = checkInt32(call, name, value);
  if (number >= -0x8000 && number < 0x8000) return number;
  throw outOfRange(call, name, 'a 16-bit integer', value);
}

// The first `cnt` entries of a list in which each takes `width` values.
function entries(
  call: string,
  cnt: unknown,
  values: readonly unknown[],
  width: number,
): unknown[][] {
  const count = checkSize(call, 'cnt', cnt);
  const given = Math.floor(values.length / width);
  if (count > given) throw outOfRange(call, 'cnt', `at most the ${given} given`, cnt);
  return Array.from({ length: count }, (_, i) => values.slice(i * width, (i + 1) * width));
}

function pushErrors(
  call: string,
  mcluster: unknown,
  apiKey: unknown,
  cnt: unknown,
  errors: unknown,
): void {
  const controls = controlsOf(call, mcluster);
  const key = checkInt16(call, 'ApiKey', apiKey);
  if (!Array.isArray(errors)) throw wrongType(call, 'errors', 'an array', errors);
  const codes = entries(call, cnt, errors, 1).map(([err]) => checkInt16(call, 'each error', err));
  for (const err of codes) controls.pushFault(ALL_BROKERS, key, err, 0, false);
}

/**
 * Starts a cluster whose broker ids run from 1. Null unless `broker_cnt` is from 1 to 10,000 and
 * the system has a socket for each.
 */
export function rd_kafka_mock_cluster_new(
  rk: rd_kafka_t,
  broker_cnt: number,
): rd_kafka_mock_cluster_t | null {
  const call = 'rd_kafka_mock_cluster_new';
  const client = clientOf(call, rk);
  if (checkInt32(call, 'broker_cnt', broker_cnt) < 1 || broker_cnt > BROKERS_MAX) return null;
  try {
    return startMockCluster(client, broker_cnt, 0);
  } catch (error) {
    // The C signature has no errstr, so the cause becomes a process warning.
    process.emitWarning(`${call}: ${(error as Error).message}`);
    return null;
  }
}

/** Stops the cluster and frees its logs. */
export function rd_kafka_mock_cluster_destroy(mcluster: rd_kafka_mock_cluster_t): void {
  checkMockCluster('rd_kafka_mock_cluster_destroy', mcluster).stop();
}

/** The handle that the cluster was started on. */
export function rd_kafka_mock_cluster_handle(mcluster: rd_kafka_mock_cluster_t): rd_kafka_t {
  controlsOf('rd_kafka_mock_cluster_handle', mcluster);
  return mcluster.rk;
}

/** The cluster that `test.mock.num.brokers` started, or null. */
export function rd_kafka_handle_mock_cluster(rk: rd_kafka_t): rd_kafka_mock_cluster_t | null {
  const mockCluster = ownMockClusters.get(clientOf('rd_kafka_handle_mock_cluster', rk));
  return mockCluster?.native ? mockCluster : null;
}

/** The value for `bootstrap.servers`. */
export function rd_kafka_mock_cluster_bootstraps(mcluster: rd_kafka_mock_cluster_t): string {
  return controlsOf('rd_kafka_mock_cluster_bootstraps', mcluster).bootstraps;
}

/** Creates a topic. Its leaders go round the brokers, from the first for partition 0. */
export function rd_kafka_mock_topic_create(
  mcluster: rd_kafka_mock_cluster_t,
  topic: string,
  partition_cnt: number,
  replication_factor: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_mock_topic_create';
  return controlsOf(call, mcluster).createTopic(
    checkString(call, 'topic', topic),
    checkInt32(call, 'partition_cnt', partition_cnt),
    checkInt32(call, 'replication_factor', replication_factor),
  );
}

/** Sets the error that metadata gives for a topic, and that keeps it out of transactions. */
export function rd_kafka_mock_topic_set_error(
  mcluster: rd_kafka_mock_cluster_t,
  topic: string,
  err: rd_kafka_resp_err_t,
): void {
  const call = 'rd_kafka_mock_topic_set_error';
  controlsOf(call, mcluster).setTopicError(
    checkString(call, 'topic', topic),
    checkInt16(call, 'err', err),
  );
}

/** Moves a partition's leadership; -1 leaves it without a leader. Creates a missing topic. */
export function rd_kafka_mock_partition_set_leader(
  mcluster: rd_kafka_mock_cluster_t,
  topic: string,
  partition: number,
  broker_id: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_mock_partition_set_leader';
  return controlsOf(call, mcluster).setLeader(
    checkString(call, 'topic', topic),
    checkInt32(call, 'partition', partition),
    checkInt32(call, 'broker_id', broker_id),
  );
}

/** Fails the next `cnt` requests of a type, one error each. `_TRANSPORT` disconnects. */
export function rd_kafka_mock_push_request_errors(
  mcluster: rd_kafka_mock_cluster_t,
  ApiKey: number,
  cnt: number,
  ...errors: rd_kafka_resp_err_t[]
): void {
  pushErrors('rd_kafka_mock_push_request_errors', mcluster, ApiKey, cnt, errors);
}

/** As `rd_kafka_mock_push_request_errors`, with the errors in an array. */
export function rd_kafka_mock_push_request_errors_array(
  mcluster: rd_kafka_mock_cluster_t,
  ApiKey: number,
  cnt: number,
  errors: readonly rd_kafka_resp_err_t[],
): void {
  pushErrors('rd_kafka_mock_push_request_errors_array', mcluster, ApiKey, cnt, errors);
}

/** Drops the errors that were pushed for a request type, except those for one broker. */
export function rd_kafka_mock_clear_request_errors(
  mcluster: rd_kafka_mock_cluster_t,
  ApiKey: number,
): void {
  const call = 'rd_kafka_mock_clear_request_errors';
  controlsOf(call, mcluster).clearFaults(ALL_BROKERS, checkInt16(call, 'ApiKey', ApiKey));
}

/**
 * Gives one broker's next `cnt` requests of a type an error (or 0) and a delay in milliseconds
 * each. They come before the errors that were pushed for the whole cluster.
 */
export function rd_kafka_mock_broker_push_request_error_rtts(
  mcluster: rd_kafka_mock_cluster_t,
  broker_id: number,
  ApiKey: number,
  cnt: number,
  ...errors_and_rtts: number[]
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_mock_broker_push_request_error_rtts';
  const controls = controlsOf(call, mcluster);
  checkInt32(call, 'broker_id', broker_id);
  const key = checkInt16(call, 'ApiKey', ApiKey);
  const faults = entries(call, cnt, errors_and_rtts, 2).map(([err, rttMs]) => ({
    err: checkInt16(call, 'each error', err),
    rttMs: checkInt32(call, 'each rtt_ms', rttMs),
  }));
  if (broker_id === ALL_BROKERS) return RD_KAFKA_RESP_ERR__UNKNOWN_BROKER;
  if (faults.some(({ rttMs }) => rttMs < 0)) return RD_KAFKA_RESP_ERR__INVALID_ARG;
  for (const { err, rttMs } of faults) {
    const result = controls.pushFault(broker_id, key, err, rttMs, false);
    if (result !== RD_KAFKA_RESP_ERR_NO_ERROR) return result;
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/**
 * Counts what is left of the errors that were pushed for one broker and request type. Returns 0 and
 * fills `cntp`; `_UNKNOWN_BROKER`; or `_INVALID_ARG` if `cntp` is null.
 */
export function rd_kafka_mock_broker_error_stack_cnt(
  mcluster: rd_kafka_mock_cluster_t,
  broker_id: number,
  ApiKey: number,
  cntp: Out<number> | null,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_mock_broker_error_stack_cnt';
  const count = controlsOf(call, mcluster).faultCount(
    checkInt32(call, 'broker_id', broker_id),
    checkInt16(call, 'ApiKey', ApiKey),
  );
  checkCellOrNull(call, 'cntp', cntp);
  if (cntp === null) return RD_KAFKA_RESP_ERR__INVALID_ARG;
  if (count === -1) return RD_KAFKA_RESP_ERR__UNKNOWN_BROKER;
  cntp.value = count;
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/** Chooses the coordinator of a key, whose `key_type` is `transaction` or `group`. */
export function rd_kafka_mock_coordinator_set(
  mcluster: rd_kafka_mock_cluster_t,
  key_type: string,
  key: string,
  broker_id: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_mock_coordinator_set';
  const controls = controlsOf(call, mcluster);
  const type = COORDINATOR_KEY_TYPES.indexOf(checkString(call, 'key_type', key_type));
  checkString(call, 'key', key);
  checkInt32(call, 'broker_id', broker_id);
  if (type === -1) return RD_KAFKA_RESP_ERR__INVALID_ARG;
  controls.setCoordinator(type, key, broker_id);
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/** Sets the versions of a request type that the brokers offer; -1 for both withdraws it. */
export function rd_kafka_mock_set_apiversion(
  mcluster: rd_kafka_mock_cluster_t,
  ApiKey: number,
  MinVersion: number,
  MaxVersion: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_mock_set_apiversion';
  const controls = controlsOf(call, mcluster);
  const key = checkInt16(call, 'ApiKey', ApiKey);
  const min = checkInt16(call, 'MinVersion', MinVersion);
  const max = checkInt16(call, 'MaxVersion', MaxVersion);
  if (key < 0 || min > max) return RD_KAFKA_RESP_ERR__INVALID_ARG;
  controls.setApiVersions(key, min, max);
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/** What a `read_committed` consumer would read from a partition. Empty if there is no such one. */
export function rd_kafka_mock_records(
  mcluster: rd_kafka_mock_cluster_t,
  topic: string,
  partition: number,
): rd_kafka_mock_record_t[] {
  const call = 'rd_kafka_mock_records';
  const rows = controlsOf(call, mcluster).records(
    checkString(call, 'topic', topic),
    checkInt32(call, 'partition', partition),
    true,
  );
  // Unlike `map`, this makes an array of the caller's realm, which strict comparison in jest needs.
  return Array.from(rows, ([offset, timestamp, key, payload, ...headers]) => ({
    offset,
    key,
    payload,
    headers: headers.map(([name, value]) => ({ name, value })),
    timestamp,
  }));
}
