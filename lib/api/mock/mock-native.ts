// What native/binding/mock_binding.cpp adds to the addon.
import type { rd_kafka_resp_err_t } from '../../base/errors/error-codes';
import { addon } from '../../binding/addon';

/** A stored record: offset, timestamp, key, payload, then its headers. */
export type RecordRow = [
  number,
  number,
  Buffer | null,
  Buffer | null,
  ...[string, Buffer | null][],
];

/** A running cluster. A `brokerId` of -1 means every broker, or for faults whichever is asked. */
export interface NativeMockCluster {
  readonly bootstraps: string;
  stop(): void;

  createTopic(topic: string, partitions: number, replicas: number): rd_kafka_resp_err_t;
  deleteTopic(topic: string): rd_kafka_resp_err_t;
  /** Adds `count` partitions to those that the topic has. */
  addPartitions(topic: string, count: number): rd_kafka_resp_err_t;
  setTopicError(topic: string, err: number): rd_kafka_resp_err_t;
  /** A `leaderId` of -1 leaves the partition without one. */
  setLeader(topic: string, partition: number, leaderId: number): rd_kafka_resp_err_t;
  setLogAppendTime(topic: string, enabled: boolean): rd_kafka_resp_err_t;
  setAutoCreateTopics(enabled: boolean): void;
  setBatchBytesMax(bytes: number): void;
  /** Drops the partitions' memory of sequences, as its expiry does. */
  forgetProducers(): void;
  records(topic: string, partition: number, committedOnly: boolean): RecordRow[];

  setClusterId(id: string): void;
  setController(brokerId: number): void;
  addBroker(brokerId: number): rd_kafka_resp_err_t;
  removeBroker(brokerId: number): rd_kafka_resp_err_t;
  setRack(brokerId: number, rack: string | null): rd_kafka_resp_err_t;
  setUp(brokerId: number, up: boolean): rd_kafka_resp_err_t;
  /** Changes what metadata says, not where the broker listens. */
  setAddress(brokerId: number, host: string, port: number): rd_kafka_resp_err_t;
  setRtt(brokerId: number, rttMs: number): rd_kafka_resp_err_t;
  setThrottle(brokerId: number, throttleMs: number): rd_kafka_resp_err_t;
  /** A stale broker keeps describing topics as they are at this call. */
  setStale(brokerId: number, stale: boolean): rd_kafka_resp_err_t;
  setApiVersions(apiKey: number, min: number, max: number): void;
  /** With `afterEffect` the request is carried out first: a batch is stored, and then it fails. */
  pushFault(
    brokerId: number,
    apiKey: number,
    err: number,
    delayMs: number,
    afterEffect: boolean,
  ): rd_kafka_resp_err_t;
  clearFaults(brokerId: number, apiKey: number): void;
  /** -1 if there is no such broker. */
  faultCount(brokerId: number, apiKey: number): number;
  setTracking(enabled: boolean): void;
  clearTracked(): void;
  /** For each request: its broker, its key and its time in microseconds. */
  trackedRequests(): Float64Array;
  requestCount(brokerId: number, apiKey: number): number;

  /** `keyType` is 0 for a group and 1 for a transaction. */
  setCoordinator(keyType: number, key: string, brokerId: number): void;
  setTransactionVersion(version: 1 | 2): void;
  /** The epoch that new producer ids start with. */
  setFirstEpoch(epoch: number): void;
  /** -1 if the group has committed none. */
  committedOffset(groupId: string, topic: string, partition: number): number;
}

interface MockAddon {
  createMockCluster(brokerCount: number): NativeMockCluster;
}

/** Starts a cluster. Throws if the system refuses a socket or a thread. */
export function createNativeMockCluster(brokerCount: number): NativeMockCluster {
  return (addon as typeof addon & MockAddon).createMockCluster(brokerCount);
}
