// Fills a spool while no broker is known, and has a second producer drain it: 100 MB, and then 1 GB.
import type * as Shim from 'rdkafka-shim';
import {
  asBuffer,
  fail,
  idleBytes,
  job,
  loadEvents,
  loadPackage,
  peakBytes,
  printOutcome,
  properties,
} from './runner';

const k = loadPackage('rdkafka-shim') as typeof Shim;
const events = loadEvents(asBuffer);
let delivered = 0;

function openProducer(brokers: string): Shim.rd_kafka_t {
  const errstr = { value: '' };
  const conf = k.rd_kafka_conf_new();
  const settings = {
    ...properties,
    ...job.ownProperties,
    'bootstrap.servers': brokers,
    log_level: '3',
  };
  for (const [name, value] of Object.entries(settings)) {
    if (k.rd_kafka_conf_set(conf, name, value, errstr) !== k.RD_KAFKA_CONF_OK) fail(errstr.value);
  }
  k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, { err }) =>
    err ? fail(k.rd_kafka_err2str(err)) : delivered++,
  );
  return k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr) ?? fail(errstr.value);
}

function fill(messages: number): void {
  const rk = openProducer('');
  const rkt = k.rd_kafka_topic_new(rk, job.topic, null) ?? fail(k.strerror(k.errno()));
  for (let index = 0; index < messages; index++) {
    const { key, value } = events[index % events.length];
    if (k.rd_kafka_produce(rkt, -1, k.RD_KAFKA_MSG_F_COPY, value, -1, key, -1, index))
      fail(k.strerror(k.errno()));
  }
  k.rd_kafka_destroy(rk);
}

function fillAndDrain(bytes: number) {
  const messages = bytes / job.valueBytes;
  fill(messages);
  const filledPeakBytes = peakBytes();
  const cpuStart = process.cpuUsage();
  const start = performance.now();
  const rk = openProducer(job.brokers);
  const openSeconds = (performance.now() - start) / 1000;
  if (k.rd_kafka_flush(rk, job.seconds * 1000)) fail('flush: timed out');
  const seconds = (performance.now() - start) / 1000;
  const { user, system } = process.cpuUsage(cpuStart);
  k.rd_kafka_destroy(rk);
  return {
    messages,
    seconds,
    openSeconds,
    cpuSeconds: (user + system) / 1e6,
    warmPeakBytes: filledPeakBytes,
  };
}

fillAndDrain(1e7); // Warms up.
const tenth = fillAndDrain(1e8);
const whole = fillAndDrain(1e9);
printOutcome({
  ...whole,
  delivered,
  idleBytes,
  peakBytes: peakBytes(),
  drainRatio: whole.cpuSeconds / tenth.cpuSeconds,
});
