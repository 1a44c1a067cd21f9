// What the Node runners share: the job, its events, the clock and the answer.
import { readFileSync, writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { KEY_BYTES, SERVICE_NAME, TRACE_BYTES, type Job, type Outcome } from '../job';

export const FLUSH_MS = 60_000;

export const job = JSON.parse(process.env.BENCH_JOB ?? '') as Job;

export const idleBytes = process.memoryUsage.rss();

export const isService = job.mode === 'service' || job.mode === 'service-async';

export const topicNames = Array.from({ length: job.topics }, (_, number) =>
  number === 0 ? job.topic : `${job.topic}-${number}`,
);

/** The job as librdkafka's properties. */
export const properties: Record<string, string> = {
  'bootstrap.servers': job.brokers,
  acks: 'all',
  'linger.ms': String(job.lingerMs),
  'queue.buffering.max.messages': String(job.queueMessages),
  'compression.type': job.codec,
  ...(job.idempotent ? { 'enable.idempotence': 'true' } : {}),
  ...(job.caFile ? { 'security.protocol': 'ssl', 'ssl.ca.location': job.caFile } : {}),
};

export function fail(reason: string): never {
  throw new Error(reason);
}

/** Loads a client from its checkout or the folder it was installed in, which is the runner's argument. */
export function loadPackage(name: string): unknown {
  return createRequire(join(process.argv[2], 'package.json'))(name);
}

export interface Event<Data> {
  key: Data;
  value: Data;
}

/** Reads the pool, as buffers or as strings. */
export function loadEvents<Data>(
  slice: (pool: Buffer, start: number, end: number) => Data,
): Event<Data>[] {
  const pool = readFileSync(job.events);
  const size = KEY_BYTES + job.valueBytes;
  return Array.from({ length: pool.length / size }, (_, index) => ({
    key: slice(pool, index * size, index * size + KEY_BYTES),
    value: slice(pool, index * size + KEY_BYTES, (index + 1) * size),
  }));
}

export const asBuffer = (pool: Buffer, start: number, end: number) => pool.subarray(start, end);

export const asText = (pool: Buffer, start: number, end: number) =>
  pool.toString('utf8', start, end);

export interface ServiceMessage extends Event<string> {
  topic: string;
  headers: { traceparent: string; source: string };
}

/** Reads the pool as the messages of the service mix. */
export function loadServiceMessages(): ServiceMessage[] {
  return loadEvents(asBuffer).map(({ key, value }, index) => ({
    topic: topicNames[index % job.topics],
    key: key.toString(),
    value: value.toString(),
    headers: { traceparent: asText(value, 0, TRACE_BYTES), source: SERVICE_NAME },
  }));
}

export interface Sender {
  /** Sends the events from `first` on, which never run past the pool's end. */
  send(first: number, count: number): Promise<unknown> | undefined;
  /** Resolves once everything sent has been reported. */
  flush?(): unknown;
  /** How many calls overlap, for a `send` that resolves on delivery. */
  lanes?: number;
  delivered(): number;
  close(): unknown;
}

const neverNotified = new Int32Array(new SharedArrayBuffer(4));
let sent = 0;
let nextEvent = 0;

/** Sends up to `count` events, the next in the pool. */
function sendNext(sender: Sender, count: number, poolSize: number): Promise<unknown> | undefined {
  const first = nextEvent;
  const taken = Math.min(count, poolSize - first);
  nextEvent = (first + taken) % poolSize;
  sent += taken;
  return sender.send(first, taken);
}

/** Sends until either limit is reached, then waits for every report. */
async function sendFor(
  sender: Sender,
  poolSize: number,
  seconds: number,
  messages: number,
): Promise<void> {
  const start = performance.now();
  const deadline = start + seconds * 1000;
  const first = sent;
  const last = sent + messages;
  const lane = async () => {
    while (sent < last && performance.now() < deadline) {
      const pending = sendNext(sender, Math.min(job.chunk, last - sent), poolSize);
      if (pending) await pending;
      if (job.pace === 0) continue;
      const due = start + ((sent - first) / job.pace) * 1000;
      Atomics.wait(neverNotified, 0, 0, due - performance.now());
    }
  };
  await Promise.all(Array.from({ length: sender.lanes ?? 1 }, lane));
  await sender.flush?.();
  if (sender.delivered() !== sent) throw new Error(`${sent} sent, ${sender.delivered()} delivered`);
}

// Not getrusage's figure, which starts at the parent process's peak.
export function peakBytes(): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]) * 1024;
}

export function printOutcome(outcome: Outcome): void {
  writeSync(1, `${JSON.stringify(outcome)}\n`);
}

/** What a mode measures besides rate, CPU and peak memory. */
export interface Probe {
  start(): void;
  finish(): Partial<Outcome>;
}

/** Warms up, runs the timed part and prints the outcome. */
export async function measure(sender: Sender, poolSize: number, probe?: Probe): Promise<void> {
  await sendFor(sender, poolSize, FLUSH_MS / 1000, 1);
  await sendFor(sender, poolSize, job.warmUpSeconds, job.messages);
  const warmMessages = sent;
  const warmPeakBytes = peakBytes();

  probe?.start();
  const cpuStart = process.cpuUsage();
  const start = performance.now();
  await sendFor(sender, poolSize, job.seconds, job.messages);
  const seconds = (performance.now() - start) / 1000;
  const { user, system } = process.cpuUsage(cpuStart);

  const outcome: Outcome = {
    delivered: sender.delivered(),
    messages: sent - warmMessages,
    seconds,
    cpuSeconds: (user + system) / 1e6,
    idleBytes,
    warmPeakBytes,
    peakBytes: peakBytes(),
    ...probe?.finish(),
  };
  await sender.close();
  printOutcome(outcome);
}
