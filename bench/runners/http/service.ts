// The HTTP cases' server. Each request builds fresh events, and in every other phase it sends them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { KEY_BYTES } from '../../job';
import { fail, FLUSH_MS, idleBytes, job, peakBytes, printOutcome } from '../runner';
import { costOfSending, type Phase } from './cost';

const REQUESTS_PER_SECOND = 5000;
const PHASE_MS = 400;

/** A client, as the service uses it. */
export interface Producer {
  /** Sends to the topic of that number. The producer tells `countDelivered` of the outcome. */
  send(topic: number, key: string, value: string, traceparent: string): void;
  close(): unknown;
}

const eventsPerRequest = job.pace / REQUESTS_PER_SECOND;
const tally = { requests: 0, built: 0, builtBytes: 0, sent: 0, delivered: 0 };
let isSending = false;
let onAllDelivered: (() => void) | undefined;

/** A failed message must throw instead, which fails the run. */
export function countDelivered(messages: number): void {
  tally.delivered += messages;
  if (tally.delivered === tally.sent) onAllDelivered?.();
}

// Every number has a fixed count of digits, so that all events have one size.
function eventFor(number: number, note: string): string {
  return JSON.stringify({
    id: 100_000_000 + number,
    time: Date.now(),
    user: 100_000 + (number % 899_999),
    type: 'order',
    items: [
      { sku: 'steel-lamp', count: 1 + (number % 9) },
      { sku: 'cotton-chair', count: 1 + (number % 7) },
    ],
    note,
  });
}

const NOTE = Buffer.alloc(
  job.valueBytes - eventFor(0, '').length,
  'leave it at the door ',
).toString();

function answer(producer: Producer, request: IncomingMessage, response: ServerResponse): void {
  const traceparent = request.headers.traceparent as string;
  for (let count = 0; count < eventsPerRequest; count++) {
    const number = tally.built++;
    const key = String(10 ** (KEY_BYTES - 1) + number);
    const value = eventFor(number, NOTE);
    tally.builtBytes += key.length + value.length;
    if (!isSending) continue;
    tally.sent++;
    producer.send(number % job.topics, key, value, traceparent);
  }
  tally.requests++;
  response.end('ok');
}

function totalsSoFar(): Phase {
  const seconds = ({ user, system }: NodeJS.CpuUsage) => (user + system) / 1e6;
  // From Node 23.9.
  const thread = (process as unknown as { threadCpuUsage(): NodeJS.CpuUsage }).threadCpuUsage();
  return {
    seconds: performance.now() / 1000,
    requests: tally.requests,
    messages: tally.sent,
    loopSeconds: seconds(thread),
    processSeconds: seconds(process.cpuUsage()),
  };
}

async function awaitDeliveries(): Promise<void> {
  if (tally.delivered === tally.sent) return;
  const timer = setTimeout(
    () => fail(`${tally.sent} sent, ${tally.delivered} delivered`),
    FLUSH_MS,
  );
  await new Promise<void>((resolve) => (onAllDelivered = resolve));
  onAllDelivered = undefined;
  clearTimeout(timer);
}

// A sending phase lasts until its last outcome, so that none of its work counts as the server's own.
async function runPhase(sends: boolean, milliseconds = PHASE_MS): Promise<Phase> {
  const start = totalsSoFar();
  isSending = sends;
  await sleep(milliseconds);
  isSending = false;
  await awaitDeliveries();
  const phase = totalsSoFar();
  for (const name of Object.keys(phase) as (keyof Phase)[]) phase[name] -= start[name];
  return phase;
}

/** Runs the job with that producer, and prints the outcome. */
export async function serve(producer: Producer): Promise<void> {
  // A client connects and finds its topics before the load begins.
  for (let topic = 0; topic < job.topics; topic++) {
    tally.sent++;
    producer.send(topic, 'first', eventFor(topic, NOTE), 'none');
  }
  await awaitDeliveries();

  const server = createServer((request, response) => answer(producer, request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const args = [join(__dirname, 'load.js'), String(port), String(REQUESTS_PER_SECOND)];
  const loadEnded = once(spawn(process.execPath, args, { stdio: ['ignore', 2, 2] }), 'exit');
  await once(server, 'request', { signal: AbortSignal.timeout(FLUSH_MS) });

  await runPhase(true, job.warmUpSeconds * 1000);
  // Requests that waited behind the cold code are answered now.
  await runPhase(false, PHASE_MS / 2);
  const warmPeakBytes = peakBytes();
  const quiet = [await runPhase(false)];
  const sending: Phase[] = [];
  while (sending.length < job.phases) {
    sending.push(await runPhase(true));
    quiet.push(await runPhase(false));
  }

  server.close().closeAllConnections();
  await loadEnded;
  await producer.close();
  if (tally.builtBytes !== tally.built * (KEY_BYTES + job.valueBytes))
    fail('an event has the wrong size');
  const sumOf = (name: keyof Phase) => sending.reduce((sum, phase) => sum + phase[name], 0);
  printOutcome({
    delivered: tally.delivered,
    messages: sumOf('messages'),
    seconds: sumOf('seconds'),
    idleBytes,
    warmPeakBytes,
    peakBytes: peakBytes(),
    ...costOfSending(quiet, sending, job.pace),
  });
}
