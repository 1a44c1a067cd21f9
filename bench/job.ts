// What the harness asks of a runner, and what the runner answers. The job travels in environment
// variables (`valueBytes` as BENCH_valueBytes), the answer as a last line of JSON.

export const KEY_BYTES = 8;

/** How a runner sends. One whose language has no such distinction sends as for `bytes`. */
export type Mode =
  | 'bytes'
  | 'strings'
  | 'headers'
  | 'payloads'
  | 'async'
  | 'batch-async'
  | 'service'
  | 'service-async'
  | 'reopen'
  | 'free'
  | 'latency'
  | 'fill';

/** In the service modes, `traceparent` is this much of the value, and `source` is this text. */
export const TRACE_BYTES = 55;
export const SERVICE_NAME = 'order-service';

export interface Job {
  mode: Mode;
  brokers: string;
  topic: string;
  /** How many topics take turns. After the first, their names end in `-1`, `-2` and so on. */
  topics: number;
  partitions: number;
  /** A file of records back to back, each a key and then a value. */
  events: string;
  valueBytes: number;
  /** `F_COPY`, or no flag. */
  copy: boolean;
  /** Whether each message's opaque is allocated for it, or is a number. */
  objectOpaques: boolean;
  /** Messages a second, a chunk at a time with a sleep between. 0 is as fast as can be. */
  pace: number;
  /** Messages between two polls, and between two looks at the clock. */
  chunk: number;
  codec: string;
  /** Whether to ask for idempotence. If not, this package keeps its default and a peer has none. */
  idempotent: boolean;
  lingerMs: number;
  queueMessages: number;
  /** Empty without TLS. */
  caFile: string;
  /** Properties that only this package has. */
  ownProperties: Record<string, string>;
  warmUpSeconds: number;
  /** The timed part ends at `seconds` or at `messages`, whichever comes first. */
  seconds: number;
  messages: number;
  /** In the HTTP cases, the timed part is instead this many phases of sending. */
  phases: number;
}

export interface Outcome {
  /** Every message reported as delivered, warm-up included. */
  delivered: number;
  /** These three cover the timed part. */
  messages: number;
  seconds: number;
  cpuSeconds?: number;
  /** Resident memory before the runner had loaded its messages or its client. */
  idleBytes: number;
  /** Peak resident memory when the warm-up ended, and when the run did. */
  warmPeakBytes: number;
  peakBytes: number;
  /** Mode `latency`. */
  medianSeconds?: number;
  p99Seconds?: number;
  /** Mode `fill`: how much resident memory grew while the queue filled. */
  queueBytes?: number;
  /** For a spool's backlog: how long opening it blocked, and its drain's CPU over that of a tenth. */
  openSeconds?: number;
  drainRatio?: number;
  /** For loops that await the disk: the messages a second of one loop alone. */
  oneLoopRate?: number;
  /** In the HTTP cases: the CPU time that sending adds for each message, on the main thread and in all. */
  sendLoopSeconds?: number;
  sendProcessSeconds?: number;
  /** In the HTTP cases: the rate of a sending phase, as a share of `pace`. */
  offeredShare?: number;
  /** What `require` took. */
  loadSeconds?: number;
  loadBytes?: number;
}

/** What a runner prints in mode `fill` to have the stalled broker read again. */
export const QUEUE_IS_FULL = 'full';

/** The job as environment variables: one for each field, and the whole as JSON for Node runners. */
export function jobEnvironment(job: Job): Record<string, string> {
  const fields = Object.entries(job).map(
    ([name, value]) => [`BENCH_${name}`, String(value)] as const,
  );
  return { ...Object.fromEntries(fields), BENCH_JOB: JSON.stringify(job) };
}
