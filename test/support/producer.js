const k = require('rdkafka-shim');
const { confWith, topicConfWith } = require('./conf');

const WAIT_MS = 30_000;
const made = [];

// Child processes and workers load this file too, and end their own producers.
globalThis.afterEach?.(() => {
  for (const rk of made.splice(0).reverse()) k.rd_kafka_destroy(rk);
});

/**
 * A producer that is destroyed after the current test, with what its callbacks received.
 *
 * It has a mock cluster of one broker, unless the properties name brokers or another number. There,
 * `topic` is created with `partitions` partitions; with 0, it is left to the cluster.
 * `onReport(message, rk)` runs after a report is collected. `configure(conf)` has the last word.
 */
function makeProducer(properties = {}, options = {}) {
  const { topic = 'events', partitions = 1, onReport, configure } = options;
  const mock = 'bootstrap.servers' in properties ? {} : { 'test.mock.num.brokers': 1 };
  const conf = confWith({ ...mock, ...properties });
  const [reports, errors, logs] = [[], [], []];
  k.rd_kafka_conf_set_dr_msg_cb(conf, (rk, message) => {
    reports.push(message);
    onReport?.(message, rk);
  });
  k.rd_kafka_conf_set_error_cb(conf, (_rk, err, reason) => errors.push({ err, reason }));
  k.rd_kafka_conf_set_log_cb(conf, (_rk, level, fac, text) => logs.push({ level, fac, text }));
  configure?.(conf);

  const errstr = k.cell('');
  const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr);
  if (rk === null) throw new Error(errstr.value);
  if (globalThis.afterEach) made.push(rk);
  const cluster = k.rd_kafka_handle_mock_cluster(rk);
  if (cluster && partitions > 0) k.rd_kafka_mock_topic_create(cluster, topic, partitions, 1);
  const rkt = k.rd_kafka_topic_new(rk, topic, null);

  const sender =
    (produce) =>
    (payload, { to = rkt, partition = -1, flags = k.RD_KAFKA_MSG_F_COPY, ...rest } = {}) =>
      produce(to, partition, flags, payload, -1, rest.key ?? null, -1, rest.opaque, rest.signal);
  const records = (partition = 0, name = topic) =>
    k.rd_kafka_mock_records(cluster, name, partition);

  return {
    rk,
    rkt,
    cluster,
    reports,
    errors,
    logs,
    /** `rd_kafka_produce`, as `(payload, { to, partition, flags, key, opaque })`. */
    send: sender(k.rd_kafka_produce),
    /** The same for `rd_kafka_produce_async`, which also takes `signal`. */
    sendAsync: sender(k.rd_kafka_produce_async),
    /** The mock's records, and their payloads as text. */
    records,
    stored: (partition, name) => records(partition, name).map(textOf),
    openTopic: (name, topicProperties) =>
      k.rd_kafka_topic_new(rk, name, topicProperties ? topicConfWith(topicProperties) : null),
    /** Flushes, and gives every report so far. Throws if the flush fails. */
    flush() {
      const code = k.rd_kafka_flush(rk, WAIT_MS);
      if (code !== 0) throw new Error(`Flush gave ${k.rd_kafka_err2name(code)}`);
      return reports;
    },
    /** Serves callbacks until the condition holds. */
    pollUntil: (condition) => blockUntil(condition, () => k.rd_kafka_poll(rk, 5)),
  };
}

const sleeper = new Int32Array(new SharedArrayBuffer(4));

/** Blocks the thread until the condition holds, by default serving no callbacks. */
function blockUntil(condition, pause = () => Atomics.wait(sleeper, 0, 0, 1)) {
  const deadline = performance.now() + WAIT_MS;
  while (!condition()) {
    if (performance.now() > deadline) throw new Error(`Never true: ${condition}`);
    pause();
  }
}

/** Lets the event loop run until the condition holds. */
async function until(condition) {
  const deadline = performance.now() + WAIT_MS;
  while (!condition()) {
    if (performance.now() > deadline) throw new Error(`Never true: ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
}

/** The payload of a report or a record, as text or null. */
function textOf({ payload }) {
  return payload?.toString() ?? null;
}

module.exports = { blockUntil, makeProducer, textOf, until, WAIT_MS };
