// The calls of rdkafka_mock.h that change its brokers.
import { checkInt32, checkString, checkStringOrNull } from '../../base/calls/arguments';
import type { rd_kafka_resp_err_t } from '../../base/errors/error-codes';
import { ALL_BROKERS, controlsOf, type rd_kafka_mock_cluster_t } from './mock-cluster';

const HOST_BYTES_MAX = 255;

/**
 * Adds a broker on a port of its own, and spreads every partition anew. The bootstrap list stays as
 * it was. Returns 0; `_INVALID_ARG` for an id that is negative or taken, or past 10,000 brokers; or
 * `_TRANSPORT` if the system has no socket for it.
 */
export function rd_kafka_mock_broker_add(
  mcluster: rd_kafka_mock_cluster_t,
  broker_id: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_mock_broker_add';
  return controlsOf(call, mcluster).addBroker(checkInt32(call, 'broker_id', broker_id));
}

/**
 * Removes a broker for good; -1 means all. Its partitions and its other roles pass to those that
 * are left. Returns 0, or `BROKER_NOT_AVAILABLE` if there is no such broker.
 */
export function rd_kafka_mock_broker_decommission(
  mcluster: rd_kafka_mock_cluster_t,
  broker_id: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_mock_broker_decommission';
  return controlsOf(call, mcluster).removeBroker(checkInt32(call, 'broker_id', broker_id));
}

/** Drops a broker's connections and refuses new ones; -1 means all. Leaders do not move. */
export function rd_kafka_mock_broker_set_down(
  mcluster: rd_kafka_mock_cluster_t,
  broker_id: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_mock_broker_set_down';
  return controlsOf(call, mcluster).setUp(checkInt32(call, 'broker_id', broker_id), false);
}

/** Lets a broker accept connections again, on the same port; -1 means all. */
export function rd_kafka_mock_broker_set_up(
  mcluster: rd_kafka_mock_cluster_t,
  broker_id: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_mock_broker_set_up';
  return controlsOf(call, mcluster).setUp(checkInt32(call, 'broker_id', broker_id), true);
}

/** Delays a broker's replies; -1 means all. Requests still take effect as they arrive. */
export function rd_kafka_mock_broker_set_rtt(
  mcluster: rd_kafka_mock_cluster_t,
  broker_id: number,
  rtt_ms: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_mock_broker_set_rtt';
  return controlsOf(call, mcluster).setRtt(
    checkInt32(call, 'broker_id', broker_id),
    checkInt32(call, 'rtt_ms', rtt_ms),
  );
}

/**
 * Sets the address that clients are given for a broker, which goes on listening where it did. Does
 * nothing if there is no such broker.
 */
export function rd_kafka_mock_broker_set_host_port(
  mcluster: rd_kafka_mock_cluster_t,
  broker_id: number,
  host: string,
  port: number,
): void {
  const call = 'rd_kafka_mock_broker_set_host_port';
  const controls = controlsOf(call, mcluster);
  checkInt32(call, 'broker_id', broker_id);
  if (Buffer.byteLength(checkString(call, 'host', host)) > HOST_BYTES_MAX)
    throw new RangeError(`${call}: host must be at most ${HOST_BYTES_MAX} bytes long`);
  checkInt32(call, 'port', port);
  if (broker_id !== ALL_BROKERS) controls.setAddress(broker_id, host, port);
}

/** Sets the rack that metadata gives for a broker; -1 means all, and null no rack. */
export function rd_kafka_mock_broker_set_rack(
  mcluster: rd_kafka_mock_cluster_t,
  broker_id: number,
  rack: string | null,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_mock_broker_set_rack';
  return controlsOf(call, mcluster).setRack(
    checkInt32(call, 'broker_id', broker_id),
    checkStringOrNull(call, 'rack', rack),
  );
}
