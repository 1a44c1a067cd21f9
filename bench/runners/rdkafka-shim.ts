// The benchmark's runner for this package, on its public API alone.
import { writeSync } from 'node:fs';
import type * as Shim from 'rdkafka-shim';
import { KEY_BYTES, QUEUE_IS_FULL } from '../job';
import {
  asBuffer,
  FLUSH_MS,
  job,
  loadEvents,
  loadPackage,
  measure,
  properties,
  type Probe,
  type Sender,
} from './runner';

const k = loadPackage('rdkafka-shim') as typeof Shim;

// Bound once, as an ES module's imports are: CommonJS would call a getter for each use.
const { rd_kafka_produce, rd_kafka_produce_async, rd_kafka_producev, rd_kafka_poll } = k;
const { RD_KAFKA_V_RKT, RD_KAFKA_V_MSGFLAGS, RD_KAFKA_V_VALUE, RD_KAFKA_V_KEY } = k;
const { RD_KAFKA_V_HEADER, RD_KAFKA_V_OPAQUE, RD_KAFKA_V_END, RD_KAFKA_PARTITION_UA } = k;

// Each group of promises waits out linger.ms, so several must overlap. More only add garbage to collect.
const ASYNC_LANES = 16;
const CLOSING_BRACE = 0x7d;
const SOURCE = Buffer.from('bench');
const { valueBytes } = job;
const flags = job.copy ? k.RD_KAFKA_MSG_F_COPY : 0;
const events = loadEvents<Buffer | string>(
  job.mode === 'strings' ? (pool, start, end) => pool.toString('utf8', start, end) : asBuffer,
);

// Fields, since a number too large for a small integer is boxed anew in a module's variable.
const tally = { delivered: 0, opaqueBalance: 0 };

function fail(reason: string): never {
  throw new Error(reason);
}

function countReport(err: Shim.rd_kafka_resp_err_t, opaque: unknown): void {
  if (err) fail(`delivery: ${k.rd_kafka_err2str(err)}`);
  tally.opaqueBalance -= opaque as number;
  tally.delivered++;
}

function openProducer(): Shim.rd_kafka_t {
  const errstr = { value: '' };
  const conf = k.rd_kafka_conf_new();
  for (const [name, value] of Object.entries(properties)) {
    if (k.rd_kafka_conf_set(conf, name, value, errstr) !== k.RD_KAFKA_CONF_OK) fail(errstr.value);
  }
  if (job.mode === 'payloads') {
    k.rd_kafka_conf_set_dr_cb(conf, (_rk, payload, len, err, _opaque, opaque) => {
      if (payload?.[len - 1] !== CLOSING_BRACE) fail('delivery: the payload changed');
      countReport(err, opaque);
    });
  } else if (job.mode !== 'async') {
    k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, message) =>
      countReport(message.err, message._private),
    );
  }
  return k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr) ?? fail(errstr.value);
}

const rk = openProducer();
const rkt = k.rd_kafka_topic_new(rk, job.topic, null) ?? fail(k.strerror(k.errno()));

function waitForRoom(): void {
  const err = k.rd_kafka_last_error();
  if (err !== k.RD_KAFKA_RESP_ERR__QUEUE_FULL) fail(`produce: ${k.rd_kafka_err2str(err)}`);
  rd_kafka_poll(rk, 100);
}

function produce(first: number, count: number): undefined {
  for (let index = first; index < first + count; index++) {
    const { key, value } = events[index];
    while (
      rd_kafka_produce(rkt, RD_KAFKA_PARTITION_UA, flags, value, valueBytes, key, KEY_BYTES, index)
    ) {
      waitForRoom();
    }
    tally.opaqueBalance += index;
  }
  rd_kafka_poll(rk, 0);
}

function produceWithHeaders(first: number, count: number): undefined {
  for (let index = first; index < first + count; index++) {
    const { key, value } = events[index];
    while (
      rd_kafka_producev(
        rk,
        RD_KAFKA_V_RKT(rkt),
        RD_KAFKA_V_MSGFLAGS(flags),
        RD_KAFKA_V_VALUE(value, valueBytes),
        RD_KAFKA_V_KEY(key, KEY_BYTES),
        RD_KAFKA_V_HEADER('trace', key, KEY_BYTES),
        RD_KAFKA_V_HEADER('source', SOURCE, SOURCE.length),
        RD_KAFKA_V_OPAQUE(index),
        RD_KAFKA_V_END,
      )
    ) {
      waitForRoom();
    }
    tally.opaqueBalance += index;
  }
  rd_kafka_poll(rk, 0);
}

async function produceAsync(first: number, count: number): Promise<void> {
  const sends = [];
  for (let index = first; index < first + count; index++) {
    const { key, value } = events[index];
    sends.push(
      rd_kafka_produce_async(
        rkt,
        RD_KAFKA_PARTITION_UA,
        flags,
        value,
        valueBytes,
        key,
        KEY_BYTES,
        index,
      ),
    );
    tally.opaqueBalance += index;
  }
  for (const message of await Promise.all(sends)) countReport(message.err, message._private);
}

function flush(): void {
  if (k.rd_kafka_flush(rk, FLUSH_MS)) fail('flush: timed out');
  if (tally.opaqueBalance !== 0) fail('flush: the reports do not match the messages');
}

const sender: Sender = {
  send: produce,
  flush,
  delivered: () => tally.delivered,
  close() {
    k.rd_kafka_topic_destroy(rkt);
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
  return measure({ ...sender, send }, events.length, probe);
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
  return measure({ ...sender, flush: releaseAndFlush }, events.length, probe);
}

function run(): Promise<void> {
  switch (job.mode) {
    case 'latency':
      return measureLatency();
    case 'fill':
      return measureFullQueue();
    case 'headers':
      return measure({ ...sender, send: produceWithHeaders }, events.length);
    case 'async':
      return measure({ ...sender, send: produceAsync, lanes: ASYNC_LANES }, events.length);
    default:
      return measure(sender, events.length);
  }
}

void run();
