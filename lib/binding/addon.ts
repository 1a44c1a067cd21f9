// The binary's exports, as native/binding defines them.
import type { rd_kafka_resp_err_t } from '../base/error-codes';
import type { rd_kafka_metadata_t } from '../api/cluster/metadata';
import type { GlobalSettings, TopicSettings } from '../conf/scope';
import type { NoticeKind, TransactionErrorKind } from './layout';
import { loadBinary } from './load-binary';
import type { TlsOptions } from '../security/native';

declare const portBrand: unique symbol;

/** One handle's end of a native producer. Calls on a closed port throw. */
export interface Port {
  readonly [portBrand]: never;
}

/** How a port talks to its handle. */
export interface PortOptions {
  readonly exchange: Int32Array;
  readonly lane: Int32Array;
  /** A bit for each `NoticeKind` that the handle wants. */
  readonly noticeKinds: number;
  /** Runs from the event loop whenever something has changed. */
  readonly onWake: () => void;
}

/** An event other than delivery reports. */
export type Notice = [
  kind: NoticeKind,
  number: number,
  source: string,
  text: string,
  brokerId: number,
  debugContext?: string,
];

/** What the cluster answered to a query for metadata, or for a partition's offsets. */
export type QueryAnswer = [
  code: rd_kafka_resp_err_t,
  rd_kafka_metadata_t,
  low: number,
  high: number,
];

/** The outcome of a transactional step; null while it is under way. */
export type TransactionAnswer = [code: rd_kafka_resp_err_t, string, TransactionErrorKind] | null;

/** An offset to commit with a transaction. */
export interface CommittedOffset {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly leaderEpoch: number;
  readonly metadata: string | null;
}

interface Addon {
  codecs(): string[];
  create(
    settings: GlobalSettings,
    options: PortOptions,
    printLogs: boolean,
    tls: TlsOptions | null,
  ): Port;
  attach(producer: number, options: PortOptions): Port | null;
  identify(port: Port): [producer: number, name: string];
  /** Stops the producer for every handle, and fails what is left with `_DESTROY`. */
  shutDown(port: Port): void;
  close(port: Port): void;
  isShutDown(port: Port): boolean;
  runningProducers(): number;
  addBroker(port: Port, host: string, tcpPort: number): void;
  /** The brokers in the newest metadata, in ascending order. */
  brokerIds(port: Port): number[];
  log(port: Port, level: number, facility: string, text: string, debugContext: string): void;
  setLogLevel(port: Port, level: number): void;
  /** Says whether the handle takes log lines. For the owner, it also ends their printing. */
  routeLogs(port: Port, isWanted: boolean): void;
  syslog(level: number, text: string): void;
  fatalError(port: Port): [code: rd_kafka_resp_err_t, text: string];
  /** False if there already is a fatal error. */
  raiseFatal(port: Port, code: number, text: string): boolean;

  openTopic(port: Port, name: string, settings: TopicSettings): [index: number, applied: boolean];
  closeTopic(port: Port, topic: number): void;
  topicName(port: Port, topic: number): string;
  /** 0 until the cluster has described the topic. */
  partitionCount(port: Port, topic: number): number;
  hasWaitingRecords(port: Port, topic: number): boolean;
  partitionAvailable(port: Port, topic: number, partition: number): boolean;
  /** False if the producer knows no such partition. */
  setPaused(port: Port, topic: string, partition: number, isPaused: boolean): boolean;
  /** Negative where the partitioner leaves the choice to chance. */
  hashKey(partitioner: string, key: Uint8Array | null, partitionCount: number): number;
  /** Messages that wait for this handle's partitioner, as a pack of one batch. */
  takeUndecided(port: Port): [serial: number, pack: Buffer] | null;
  decide(port: Port, topic: number, serial: number, partitions: Int32Array): void;

  /** The other arguments, and the result, are in the exchange. */
  produce(port: Port, value: unknown, key: unknown, headers: Buffer | null): void;
  /** Why such a message would be refused, or 0. Without `needsRoom`, even by an empty queue. */
  refusal(
    port: Port,
    keyBytes: number,
    valueBytes: number,
    needsRoom: boolean,
  ): rd_kafka_resp_err_t;
  setWaitingSends(port: Port, count: number): void;
  /** Ends the linger of what is queued now. */
  expedite(port: Port): void;
  purge(port: Port, queued: boolean, inFlight: boolean): void;

  /** A pack of up to `max` batches of reports, or one notice. A number is where it ends in `slab`. */
  takeEvents(port: Port, max: number, slab: Buffer, at: number): Buffer | number | Notice | null;
  /** The slots of messages that settled without a report. */
  takeSpentSlots(port: Port): Uint32Array;
  /** Gives back the queue room of reports that have been served. */
  release(port: Port, messages: number, bytes: number): void;
  counts(port: Port): [unsettled: number, unserved: number, events: number];
  /** Milliseconds on the core's clock, which fake timers do not reach. */
  now(): number;
  /** Blocks until something changes. */
  wait(port: Port, timeoutMs: number): void;
  wake(port: Port): void;
  setAlarm(port: Port, dueMs: number): void;
  setAwaited(port: Port, awaited: boolean): void;

  /** Each gives a query's id. Null topics are all of them. */
  askMetadata(port: Port, topics: string[] | null): number;
  /** With a time, asks instead for the first offset from then on, which comes as `low`. */
  askWatermarks(
    port: Port,
    topic: string,
    partition: number,
    committedOnly: boolean,
    timeMs?: number,
  ): number;
  dump(port: Port): string;
  takeAnswer(port: Port, query: number): QueryAnswer | null;
  isWithBroker(port: Port, query: number): boolean;
  isAnyBrokerUp(port: Port): boolean;
  withdrawQuery(port: Port, query: number): void;
  /** Null until a broker has described the cluster. */
  clusterIdentity(port: Port): [clusterId: string | null, controllerId: number] | null;
  topicsInUse(port: Port): string[];

  /** The number of this turn, or the name of the call on any handle that has not ended its own. */
  takeTransactionTurn(port: Port, call: string): number | string;
  endTransactionTurn(port: Port): void;
  initTransactions(port: Port): TransactionAnswer;
  beginTransaction(port: Port): TransactionAnswer;
  sendOffsets(port: Port, member: object, offsets: CommittedOffset[]): TransactionAnswer;
  offsetsSent(port: Port): TransactionAnswer;
  /** While sends wait, it only notes which transaction is meant. */
  commitTransaction(port: Port, sendsWait: boolean): TransactionAnswer;
  abortTransaction(port: Port): TransactionAnswer;
  /** An open transaction must then be aborted. */
  waitingSendFailed(port: Port, code: number): void;
}

/** The loaded binary. */
export const addon = loadBinary() as Addon;

const SECURITY_FEATURES = [
  'ssl',
  'sasl',
  'sasl_plain',
  'sasl_scram',
  'sasl_oauthbearer',
  'http',
  'oidc',
];

/** The optional parts that the binary was built with. */
export function features(): string[] {
  return [...addon.codecs(), ...SECURITY_FEATURES];
}
