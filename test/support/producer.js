const k = require('rdkafka-shim');
const { confWith, topicConfWith } = require('./conf');
const { WAIT_MS } = require('./patience');

/** Long enough for a real cluster to get over a fault. */
const CLUSTER_WAIT_MS = 120_000;
const made = [];

// Child processes and workers load this file too, and end their own producers.
globalThis.afterEach?.(() => {
  for (const rk of made.splice(0).reverse()) discard(rk);
});

/** Destroys a producer without waiting for its messages. It may have been destroyed already. */
function discard(rk) {
  try {
    k.rd_kafka_purge(rk, k.RD_KAFKA_PURGE_F_QUEUE);
  } catch (error) {
    if (!/destroyed/.test(error.message)) throw error;
  }
  k.rd_kafka_destroy(rk);
}

/** A message that a producer has accepted, with the reports on it. Throws if it is refused. */
class SentMessage {
  reports = [];

  constructor(rk, topic, value, { key = null, partition = -1, timestamp = 0, headers = [] } = {}) {
    Object.assign(this, { topic, key, value });
    const err = k.rd_kafka_producev(
      rk,
      k.RD_KAFKA_V_TOPIC(topic),
      k.RD_KAFKA_V_PARTITION(partition),
      k.RD_KAFKA_V_MSGFLAGS(k.RD_KAFKA_MSG_F_COPY),
      k.RD_KAFKA_V_KEY(key, -1),
      k.RD_KAFKA_V_VALUE(value, -1),
      k.RD_KAFKA_V_TIMESTAMP(timestamp),
      k.RD_KAFKA_V_OPAQUE(this),
      ...headers.map((header) => k.RD_KAFKA_V_HEADER(header.name, header.value, -1)),
      k.RD_KAFKA_V_END,
    );
    if (err) throw new Error(`Refused with ${k.rd_kafka_err2name(err)}`);
  }

  noteReport(report) {
    const { err, partition, offset } = report;
    const status = k.rd_kafka_message_status(report);
    const timestamp = k.rd_kafka_message_timestamp(report, null);
    this.reports.push({ err, partition, offset, status, timestamp });
  }
}

/**
 * A producer that is destroyed after the current test, with what its callbacks received.
 *
 * It has a mock cluster of one broker, unless the properties name brokers or another number. There,
 * `topic` is created with `partitions` partitions; with 0, it is left to the cluster. A `topic` of
 * null opens none. `keepsStats` collects statistics, which then do not come as events.
 * `onReport(message, rk)` runs after a report is collected. `configure(conf)` has the last word.
 */
function makeProducer(properties = {}, options = {}) {
  const { topic = 'events', partitions = 1, keepsStats = false, onReport, configure } = options;
  const mock = 'bootstrap.servers' in properties ? {} : { 'test.mock.num.brokers': 1 };
  const conf = confWith({ ...mock, ...properties });
  const [messages, reports, errors, logs, stats] = [[], [], [], [], []];
  k.rd_kafka_conf_set_dr_msg_cb(conf, (rk, message) => {
    reports.push(message);
    if (message._private instanceof SentMessage) message._private.noteReport(message);
    onReport?.(message, rk);
  });
  k.rd_kafka_conf_set_error_cb(conf, (_rk, err, reason) => errors.push({ err, reason }));
  k.rd_kafka_conf_set_log_cb(conf, (_rk, level, fac, text) => logs.push({ level, fac, text }));
  if (keepsStats) k.rd_kafka_conf_set_stats_cb(conf, (_rk, json) => stats.push(json));
  configure?.(conf);

  const errstr = k.cell('');
  const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr);
  if (rk === null) throw new Error(errstr.value);
  if (globalThis.afterEach) made.push(rk);
  const cluster = k.rd_kafka_handle_mock_cluster(rk);
  if (cluster && topic !== null && partitions > 0)
    k.rd_kafka_mock_topic_create(cluster, topic, partitions, 1);
  const rkt = topic === null ? null : k.rd_kafka_topic_new(rk, topic, null);

  const sender =
    (produce) =>
    (payload, { to = rkt, partition = -1, flags = k.RD_KAFKA_MSG_F_COPY, ...rest } = {}) =>
      produce(to, partition, flags, payload, -1, rest.key ?? null, -1, rest.opaque, rest.signal);
  const records = (partition = 0, name = topic) =>
    k.rd_kafka_mock_records(cluster, name, partition);
  const sendTo = (name, value, fields) => {
    const message = new SentMessage(rk, name, value, fields);
    messages.push(message);
    return message;
  };
  const pollUntilAsync = (condition) =>
    until(condition, () => k.rd_kafka_poll_async(rk, 10)).catch((error) => {
      throw new Error(`${error.message}. Errors: ${JSON.stringify(errors.slice(0, 5))}`);
    });

  return {
    conf,
    rk,
    rkt,
    cluster,
    reports,
    errors,
    logs,
    stats,
    /** What `sendTo` has sent, in order. */
    messages,
    /** `rd_kafka_produce`, as `(payload, { to, partition, flags, key, opaque })`. */
    send: sender(k.rd_kafka_produce),
    /** The same for `rd_kafka_produce_async`, which also takes `signal`. */
    sendAsync: sender(k.rd_kafka_produce_async),
    /** `rd_kafka_producev`, as `(topic, value, { partition, key, timestamp, headers })`. */
    sendTo,
    /** Sends to a topic, and gives the report's code. */
    async deliver(name, value = 'value') {
      const sent = sendTo(name, value);
      return (await pollUntilAsync(() => sent.reports[0])).err;
    },
    /** Sends to a topic, and gives the first of `errors` that matches. */
    failure(name, pattern = /./) {
      sendTo(name, 'must not arrive');
      return pollUntilAsync(() => errors.find(({ reason }) => pattern.test(reason)));
    },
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
    /** Waits for every report, while the event loop runs. */
    async flushAsync() {
      if ((await k.rd_kafka_flush_async(rk, CLUSTER_WAIT_MS)) === 0) return;
      const lastLogs = logs.slice(-20).map(({ text }) => text);
      throw new Error([`${k.rd_kafka_outq_len(rk)} messages are stuck.`, ...lastLogs].join('\n'));
    },
    /** Serves callbacks until the condition holds. */
    pollUntil: (condition) => blockUntil(condition, () => k.rd_kafka_poll(rk, 5)),
    /** The same, while the event loop runs. */
    pollUntilAsync,
  };
}

/** A `makeProducer` with these properties for defaults, whose producers open no topic and keep stats. */
function producersWith(defaults = {}) {
  return (properties, configure) =>
    makeProducer({ ...defaults, ...properties }, { topic: null, keepsStats: true, configure });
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

/** Lets the event loop run until the condition gives something, and gives that. */
async function until(condition, pause = () => new Promise((resolve) => setTimeout(resolve, 1))) {
  const deadline = performance.now() + WAIT_MS;
  for (;;) {
    const found = condition();
    if (found) return found;
    if (performance.now() > deadline) throw new Error(`Never true: ${condition}`);
    await pause();
  }
}

/** The payload of a report or a record, as text or null. */
function textOf({ payload }) {
  return payload?.toString() ?? null;
}

module.exports = {
  blockUntil,
  CLUSTER_WAIT_MS,
  discard,
  makeProducer,
  producersWith,
  textOf,
  until,
  WAIT_MS,
};
