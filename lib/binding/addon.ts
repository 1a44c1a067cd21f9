// The binary's exports, as native/binding defines them.
import '../runtime';
import type { rd_kafka_resp_err_t } from '../base/errors/error-codes';
import type { rd_kafka_metadata_t } from '../base/cluster/metadata-types';
import type { rd_kafka_spool_stats_t } from '../base/spool-stats';
import type { NoticeKind, TransactionCall, TransactionErrorKind } from './layout';
import { loadBinary } from './load-binary';

declare const portBrand: unique symbol;

/** Connects one handle to a native producer. Calls on a closed port throw. */
export interface Port {
  readonly [portBrand]: never;
}

/** How a port talks to its handle. */
export interface PortOptions {
  /** A `Pending`. */
  readonly pending: Int32Array;
  /** A `RingControl`. */
  readonly ringControl: Int32Array;
  /** A bit for each `NoticeKind` that the handle wants. */
  readonly noticeKinds: number;
  /** Runs from the event loop whenever something has changed. */
  readonly onWake: () => void;
}

/** What the core needs for a spool, besides the properties. */
export interface SpoolOptions {
  /** Absolute, and it exists. */
  readonly directory: string;
  /** See `Claim` in `native/net/disk/directory.h`. If the directory is in use, the code is `EBUSY`. */
  readonly claim: 'ifFree' | 'fromAdopter' | 'asAdopter';
  /** The default topic settings and the `Ticket` flags, for an earlier producer's messages. */
  readonly topic: object;
  readonly reportFlags: number;
  /** Whether the default topic conf has a partitioner callback. */
  readonly hasDefaultPartitioner: boolean;
}

/** An event other than delivery reports. */
export type Notice = [
  kind: NoticeKind,
  number: number,
  source: string,
  text: string,
  brokerId: number,
  debugContext?: string,
  exchange?: [
    apiKey: number,
    version: number,
    correlationId: number,
    bytes: number,
    rttMicros: number,
  ],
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
    settings: object,
    options: PortOptions,
    printLogs: boolean,
    tls: object | null,
    spool: SpoolOptions | null,
  ): Port;
  attach(producer: number, options: PortOptions): Port | null;
  identify(port: Port): [producer: number, name: string];
  /** Lifts the queue's limits for a handle that is ending. False if its waiting sends are given up. */
  beginDrain(port: Port): boolean;
  /** Whether a drain has nothing left to wait for. */
  isDrained(port: Port): boolean;
  /** Starts the drains of the producers that other threads own. */
  beginProcessExit(): void;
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
  /** Adds kinds of notice about requests and brokers' states to those that the handle wants. */
  watchTraffic(port: Port, kinds: number): void;
  syslog(level: number, text: string): void;
  fatalError(port: Port): [code: rd_kafka_resp_err_t, text: string];
  /** False if there already is a fatal error. */
  raiseFatal(port: Port, code: number, text: string): boolean;

  /** The revision is that of the topic's settings, or -1 if the topic is in use and keeps its own. */
  openTopic(
    port: Port,
    name: string,
    settings: object,
    isForMessage: boolean,
  ): [index: number, revision: number];
  /**
   * False if the topic has been freed or its settings have changed. Like `closeTopic`, it leaves a
   * lease open.
   */
  reopenTopic(port: Port, topic: number, revision: number): boolean;
  closeTopic(port: Port, topic: number): void;
  /** 1 says that the handle keeps the topic open only for messages that name it. -1 undoes that. */
  countUserByName(port: Port, topic: number, change: 1 | -1): void;
  /** Null once the topic has been freed. */
  topicName(port: Port, topic: number): string | null;
  /** 0 until the cluster has described the topic. */
  partitionCount(port: Port, topic: number): number;
  hasWaitingRecords(port: Port, topic: number): boolean;
  /** As the core's own random partitioner, which avoids partitions that have no leader. */
  randomPartition(port: Port, topic: number, partitionCount: number): number;
  partitionAvailable(port: Port, topic: number, partition: number): boolean;
  /** False if the producer knows no such partition. */
  setPaused(port: Port, topic: string, partition: number, isPaused: boolean): boolean;
  /** Negative where the partitioner leaves the choice to chance. */
  hashKey(partitioner: string, key: Uint8Array | null, partitionCount: number): number;
  /** Messages that wait for this handle's partitioner, as a pack of one batch. */
  takeUndecided(port: Port): [serial: number, pack: Buffer] | null;
  decide(port: Port, topic: number, serial: number, partitions: Int32Array): void;

  /**
   * Has the core use this memory, which contains a ring of `ringBytes`, in place of the previous
   * memory.
   */
  useRing(port: Port, memory: Buffer, ringBytes: number): void;
  /**
   * Has the core accept or refuse an entry. Large content is passed as arguments. See
   * `RingControl`.
   */
  submit(port: Port, ...large: [] | [value: unknown, key: unknown, headers: Buffer | null]): void;
  /**
   * As `submit`, for a lent value. If the message is accepted, returns the result of `transfer`.
   */
  submitLent(
    port: Port,
    value: Uint8Array,
    key: unknown,
    headers: Buffer | null,
    transfer: (memory: ArrayBuffer) => ArrayBuffer,
  ): ArrayBuffer | undefined;
  /** As `submit`, for a value that stays the caller's. The core keeps `share` while it reads the value. */
  submitBorrowed(
    port: Port,
    value: Uint8Array,
    key: unknown,
    headers: Buffer | null,
    share: ArrayBuffer,
  ): void;
  /** A second `ArrayBuffer` on the same memory. Undefined if the host cannot make one. */
  shareMemory(memory: ArrayBuffer): ArrayBuffer | undefined;
  /** The transferred memory of one loan that has ended. Undefined if there is none, or the port is closed. */
  takeBackLoan(port: Port): ArrayBuffer | undefined;
  /** Detaches the memory and frees it now. A transfer would leave that to the garbage collector. */
  freeMemory(memory: ArrayBuffer): void;
  /** Milliseconds since the epoch, with a fraction. */
  wallClock(): number;
  /** Why such a message would be refused, or 0. Without `needsRoom`, a full queue is no reason. */
  refusal(
    port: Port,
    keyBytes: number,
    valueBytes: number,
    needsRoom: boolean,
  ): rd_kafka_resp_err_t;
  setWaitingSends(port: Port, count: number): void;
  /** Ends the linger of what is queued now. */
  expedite(port: Port): void;
  /** The first failure since the last call that no callback, event or promise got, or 0. */
  takeUnreportedError(port: Port): rd_kafka_resp_err_t;
  /** Counts a message that failed after its caller had stopped waiting as such a failure. */
  addAbandonedFailure(port: Port, topic: string, error: rd_kafka_resp_err_t): void;
  /** The program has stopped waiting for the handle's messages so far, so no drain waits either. */
  giveUp(port: Port): void;
  purge(port: Port, queued: boolean, inFlight: boolean): void;

  /** Has the spool keep this opaque for the handle's next message that has a slot. */
  noteOpaque(port: Port, opaque: number | null): void;
  /** Whether any message waits for its partition, or may yet need a partitioner from the spool. */
  hasUnplaced(port: Port): boolean;
  spoolSummary(port: Port): rd_kafka_spool_stats_t;
  /** Has all that the spool holds synced without delay, and gives the number of that sync. */
  requestSync(port: Port): number;
  /** Undefined until the sync has ended, which wakes the handle. */
  syncResult(port: Port, sync: number): rd_kafka_resp_err_t | undefined;
  /** Whether a spool has messages to send, or null if it is in use. Throws if it cannot be read. */
  hasUnsent(directory: string): boolean | null;
  /** Gives a producer the other's password or token, as it is now. */
  copyLogin(to: Port, from: Port): void;
  /** The name of the errno behind this thread's last `_FS`. */
  diskErrno(): string;

  /**
   * One notice, or where a pack of up to `max` batches of reports ends in `memory`. A pack that does
   * not fit stays for the next call, and its size comes negated.
   */
  takeEvents(port: Port, max: number, memory: Buffer, at: number): number | Notice | null;
  /** The log lines that wait, ahead of the other events. */
  takeLogs(port: Port): Notice[] | null;
  dropUnawaitedReports(port: Port): void;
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
  /** Ends the lease, and queues the entries in the handle's ring. `wait` does so too. */
  endLease(port: Port): void;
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

  /** Answers only if another call is in progress. Otherwise the call must be ended. */
  startTransactionCall(
    port: Port,
    call: TransactionCall,
    member?: object,
    offsets?: CommittedOffset[],
  ): TransactionAnswer;
  askTransactionCall(port: Port): TransactionAnswer;
  /** What the call is waiting for. Empty if that is not known. */
  transactionTimeoutCause(port: Port): string;
  /** If the answer was not returned to the program, a repeat of the call gets the same answer. */
  endTransactionCall(port: Port, wasReturned: boolean): void;
  /** A send that waited for room has failed, so an open transaction must be aborted. */
  waitingSendFailed(port: Port, code: number): void;
}

const binary = loadBinary();

/** The loaded binary. */
export const addon = binary.exports as Addon;

/** Whether the binary has its own OpenSSL, which knows nothing of the host's. */
export const { isStandalone } = binary;

const SECURITY_FEATURES = [
  'ssl',
  'sasl',
  ...(process.platform === 'win32' ? [] : ['sasl_gssapi']),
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
