// The benchmark's runner for this package, on its public API alone.
import { writeSync } from 'node:fs';
import { QUEUE_IS_FULL } from '../job';
import { k, poolSize, produce, rk, SENDS, tally, topics } from './rdkafka-shim-sends';
import { fail, FLUSH_MS, job, measure, type Probe, type Sender } from './runner';

// Each group of promises waits out linger.ms, so several must overlap. More only add garbage to collect.
const ASYNC_LANES = 16;

const { rd_kafka_poll } = k;

function flush(): void {
  if (k.rd_kafka_flush(rk, FLUSH_MS)) fail('flush: timed out');
  if (tally.opaqueBalance !== 0) fail('flush: the reports do not match the messages');
}

const sender: Sender = {
  send: SENDS[job.mode] ?? produce,
  lanes: job.mode.endsWith('async') ? ASYNC_LANES : 1,
  flush,
  delivered: () => tally.delivered,
  close() {
    for (const rkt of topics) k.rd_kafka_topic_destroy(rkt);
    k.rd_kafka_destroy(rk);
  },
};

function measureLatency(): Promise<void> {
  let latencies: number[] = [];
  const send = (index: number): undefined => {
    const before = tally.delivered;
    const start = performance.now();
    produce(index, 1);
    while (tally.delivered === before) rd_kafka_poll(rk, 100);
    latencies.push((performance.now() - start) / 1000);
  };
  const probe: Probe = {
    start: () => (latencies = []),
    finish() {
      const sorted = Float64Array.from(latencies).sort();
      const at = (fraction: number) => sorted[Math.floor(sorted.length * fraction)];
      return { medianSeconds: at(0.5), p99Seconds: at(0.99) };
    },
  };
  return measure({ ...sender, send }, poolSize, probe);
}

// The broker stalls after the first message, so the flush that ends the timed part finds all the rest queued.
function measureFullQueue(): Promise<void> {
  let residentBefore: number | undefined;
  let queueBytes: number | undefined;
  const releaseAndFlush = () => {
    if (residentBefore !== undefined) {
      queueBytes = process.memoryUsage.rss() - residentBefore;
      writeSync(1, `${QUEUE_IS_FULL}\n`);
    }
    flush();
  };
  const probe: Probe = {
    start: () => (residentBefore = process.memoryUsage.rss()),
    finish: () => ({ queueBytes }),
  };
  return measure({ ...sender, flush: releaseAndFlush }, poolSize, probe);
}

if (job.mode === 'latency') void measureLatency();
else if (job.mode === 'fill') void measureFullQueue();
else void measure(sender, poolSize);
