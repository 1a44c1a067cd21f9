// One run: one client, one case, one process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Case } from './cases';
import { isCheckout, isNative, TUNED, type Contender } from './clients';
import type { Destination } from './destination';
import { eventsFile } from './events';
import { figuresOf, type Figures } from './figures';
import { jobEnvironment, QUEUE_IS_FULL, type Job, type Outcome } from './job';

// Beyond the job's own time: starting, the last flush, and a profiler writing its file.
const GRACE_SECONDS = 120;

// C and Go compile nothing as they run. They only fill their queues and connect.
const NATIVE_WARM_UP_SECONDS = 0.15;

const SPOOL_PROPERTY = 'queue.spool.directory';

function changesFor(client: Contender, { peerJob, tuning }: Case): Partial<Job> | undefined {
  if (client === TUNED) return tuning?.job;
  if (isCheckout(client)) return undefined;
  return isNative(client) ? { ...peerJob, warmUpSeconds: NATIVE_WARM_UP_SECONDS } : peerJob;
}

/** One client's job for a case. `folder` holds the pools of events. */
export function jobFor(
  benchCase: Case,
  client: Contender,
  destination: Destination,
  seconds: number,
  folder: string,
): Job {
  const { brokers, topic, caFile } = destination;
  const valueBytes = benchCase.job.valueBytes ?? 100;
  const spool: Job['ownProperties'] = {};
  if (benchCase.hasSpool) spool[SPOOL_PROPERTY] = mkdtempSync(join(folder, 'spool-'));
  const changes = changesFor(client, benchCase);
  return {
    mode: 'bytes',
    brokers,
    topic,
    topics: 1,
    partitions: benchCase.partitions,
    caFile,
    events: eventsFile(folder, valueBytes, benchCase.poolBytes),
    valueBytes,
    copy: true,
    objectOpaques: false,
    pace: 0,
    chunk: 1000,
    codec: 'none',
    idempotent: false,
    lingerMs: 5,
    queueMessages: 100_000,
    warmUpSeconds: 0.5,
    seconds,
    messages: Number.MAX_SAFE_INTEGER,
    phases: 0,
    ...benchCase.job,
    ...changes,
    ownProperties: { ...benchCase.job.ownProperties, ...changes?.ownProperties, ...spool },
  };
}

/** Removes a job's spool, which the kernel would otherwise write to the disk during later runs. */
export function removeSpool({ ownProperties }: Job): void {
  const spool = ownProperties[SPOOL_PROPERTY];
  if (spool) rmSync(spool, { recursive: true, force: true });
}

async function runRunner(
  [program, ...args]: string[],
  job: Job,
  destination: Destination,
): Promise<Outcome> {
  const runner = spawn(program, args, {
    env: { ...process.env, ...jobEnvironment(job) },
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: Math.ceil(job.seconds + GRACE_SECONDS) * 1000,
    killSignal: 'SIGKILL',
  });
  let answer: string | undefined;
  createInterface(runner.stdout).on('line', (line) => {
    if (line === QUEUE_IS_FULL) destination.resume?.();
    else if (line.startsWith('{') && line.includes('"delivered"')) answer = line;
    else console.error(line);
  });
  const [status, signal] = (await once(runner, 'close')) as [number | null, string | null];
  if (status !== 0) throw new Error(`the runner ended with ${signal ?? `exit code ${status}`}`);
  if (!answer) throw new Error('the runner printed no outcome');
  return JSON.parse(answer) as Outcome;
}

/** Runs a job to its end, and throws unless the broker received what the client says it delivered. */
export async function run(command: string[], job: Job, destination: Destination): Promise<Figures> {
  const outcome = await runRunner(command, job, destination).catch(async (error: unknown) => {
    await destination.finish();
    throw error;
  });
  const received = await destination.finish();
  if (received.records !== outcome.delivered) {
    throw new Error(
      `the client delivered ${outcome.delivered} records, but the broker counted ${received.records}`,
    );
  }
  return figuresOf(outcome, received);
}
