// The list of requests that a mock cluster has received.
import { checkArray, checkCellOrNull, wrongType } from '../../base/calls/arguments';
import type { Out } from '../../base/calls/cell';
import { controlsOf, type rd_kafka_mock_cluster_t } from './mock-cluster';

/** A request that the mock cluster has received. */
export class rd_kafka_mock_request_t {
  /** The broker's. */
  readonly id: number;
  readonly api_key: number;
  readonly timestamp: number;

  /** @internal */
  constructor(id: number, api_key: number, timestamp: number) {
    this.id = id;
    this.api_key = api_key;
    this.timestamp = timestamp;
  }
}

function checkRequest(call: string, mreq: unknown): rd_kafka_mock_request_t {
  if (mreq instanceof rd_kafka_mock_request_t) return mreq;
  throw wrongType(call, 'mreq', 'an rd_kafka_mock_request_t', mreq);
}

function setTracking(call: string, mcluster: unknown, isOn: boolean): void {
  const controls = controlsOf(call, mcluster);
  controls.setTracking(false);
  controls.clearTracked();
  controls.setTracking(isOn);
}

/** Empties the list of requests, and adds each one from now on. It keeps the newest million. */
export function rd_kafka_mock_start_request_tracking(mcluster: rd_kafka_mock_cluster_t): void {
  setTracking('rd_kafka_mock_start_request_tracking', mcluster, true);
}

/** Stops adding requests to the list, and empties it. */
export function rd_kafka_mock_stop_request_tracking(mcluster: rd_kafka_mock_cluster_t): void {
  setTracking('rd_kafka_mock_stop_request_tracking', mcluster, false);
}

/** Empties the list of requests. Tracking goes on. */
export function rd_kafka_mock_clear_requests(mcluster: rd_kafka_mock_cluster_t): void {
  controlsOf('rd_kafka_mock_clear_requests', mcluster).clearTracked();
}

/** A copy of the list of requests, in order of arrival. `cntp` gets their number. */
export function rd_kafka_mock_get_requests(
  mcluster: rd_kafka_mock_cluster_t,
  cntp: Out<number> | null,
): rd_kafka_mock_request_t[] {
  const call = 'rd_kafka_mock_get_requests';
  const controls = controlsOf(call, mcluster);
  checkCellOrNull(call, 'cntp', cntp);
  const numbers = controls.trackedRequests();
  const requests: rd_kafka_mock_request_t[] = [];
  for (let at = 0; at < numbers.length; at += 3)
    requests.push(new rd_kafka_mock_request_t(numbers[at], numbers[at + 1], numbers[at + 2]));
  if (cntp) cntp.value = requests.length;
  return requests;
}

/** The id of the broker that received the request. */
export function rd_kafka_mock_request_id(mreq: rd_kafka_mock_request_t): number {
  return checkRequest('rd_kafka_mock_request_id', mreq).id;
}

/** The request's type, as an `RD_KAFKAP_*` constant. */
export function rd_kafka_mock_request_api_key(mreq: rd_kafka_mock_request_t): number {
  return checkRequest('rd_kafka_mock_request_api_key', mreq).api_key;
}

/** When the request arrived, in microseconds on the clock of `process.hrtime`. */
export function rd_kafka_mock_request_timestamp(mreq: rd_kafka_mock_request_t): number {
  return checkRequest('rd_kafka_mock_request_timestamp', mreq).timestamp;
}

/** Does nothing: a request stays readable. */
export function rd_kafka_mock_request_destroy(mreq: rd_kafka_mock_request_t): void {
  checkRequest('rd_kafka_mock_request_destroy', mreq);
}

/** Does nothing: the requests stay readable. */
export function rd_kafka_mock_request_destroy_array(
  mreqs: readonly rd_kafka_mock_request_t[],
  mreq_cnt: number,
): void {
  const call = 'rd_kafka_mock_request_destroy_array';
  for (const mreq of checkArray(call, 'mreqs', mreqs, mreq_cnt)) checkRequest(call, mreq);
}
