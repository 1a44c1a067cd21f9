// What a scenario is given: one of the two libraries as `k`, and shorthand built on it.
const { readFileSync } = require('node:fs');
const { constants } = require('node:os');
const { brokers } = require('../../support/kafka');

const WAIT_MS = 60_000;
const PAUSE_MS = 10;

const errnoName = (number) =>
  Object.keys(constants.errno).find((n) => constants.errno[n] === number);
const textOf = (bytes) => bytes?.toString() ?? null;

function repeatUntil(isDone, pause) {
  const deadline = Date.now() + WAIT_MS;
  while (!isDone()) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${isDone}`);
    pause();
  }
}

/** Waits without polling. */
function waitUntil(isDone) {
  const sleeper = new Int32Array(new SharedArrayBuffer(4));
  repeatUntil(isDone, () => Atomics.wait(sleeper, 0, 0, PAUSE_MS));
}

/** `logFile` is this process's standard error. `close` destroys the producers that are left. */
function makeKit(k, logFile) {
  const producers = [];
  const name = (code) => k.rd_kafka_err2name(code);
  const lastFailure = () => `${errnoName(k.errno())} ${name(k.rd_kafka_last_error())}`;

  function setAll(set, conf, properties) {
    for (const [property, value] of Object.entries(properties)) {
      const errstr = { value: '' };
      if (set(conf, property, String(value), errstr) !== 0) throw new Error(errstr.value);
    }
    return conf;
  }

  const conf = (properties = {}) => setAll(k.rd_kafka_conf_set, k.rd_kafka_conf_new(), properties);
  const topicConf = (properties = {}) =>
    setAll(k.rd_kafka_topic_conf_set, k.rd_kafka_topic_conf_new(), properties);

  /** 'accepted', or the errno and the last error. */
  function send(rkt, options = {}) {
    const { partition = -1, flags = k.RD_KAFKA_MSG_F_COPY, value = 'v', key = null } = options;
    const opaque = options.opaque ?? null;
    const result = k.rd_kafka_produce(rkt, partition, flags, value, -1, key, -1, opaque);
    return result === 0 ? 'accepted' : `${result} ${lastFailure()}`;
  }

  const reportOf = (message) => ({
    err: name(message.err),
    partition: message.partition,
    offset: message.offset,
    status: k.rd_kafka_message_status(message),
    value: message.len > 100 ? message.len : textOf(message.payload),
    key: textOf(message.key),
    opaque: message._private,
  });

  /** A failed transactional call as its code and kind; null for success. */
  function errorOf(error) {
    if (error === null) return null;
    const kinds = ['is_fatal', 'is_retriable', 'txn_requires_abort'];
    const own = kinds.filter((kind) => k[`rd_kafka_error_${kind}`](error));
    return [k.rd_kafka_error_name(error), ...own].join(' ');
  }

  class Producer {
    reports = [];
    errors = [];
    /** Runs inside each report callback. */
    onReport = null;
    #topics = [];

    constructor(properties, configure) {
      const own = conf({ 'bootstrap.servers': brokers, ...properties });
      k.rd_kafka_conf_set_dr_msg_cb(own, (rk, message) => {
        this.reports.push(reportOf(message));
        this.onReport?.(message);
      });
      k.rd_kafka_conf_set_error_cb(own, (rk, code) => void this.errors.push(name(code)));
      configure?.(own);
      const errstr = { value: '' };
      this.rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, own, errstr);
      if (this.rk === null) throw new Error(errstr.value);
      this.name = k.rd_kafka_name(this.rk);
      producers.push(this);
    }

    topic(topic, tconf = null) {
      const rkt = k.rd_kafka_topic_new(this.rk, topic, tconf);
      if (rkt !== null) this.#topics.push(rkt);
      return rkt;
    }

    /** A topic whose metadata has arrived. Each listed partition then holds one record. */
    warmTopic(topic, { tconf = null, partitions = [0] } = {}) {
      const rkt = this.topic(topic, tconf);
      for (const partition of partitions) {
        send(rkt, { partition, value: 'warm' });
        const failed = this.drain().find(({ err }) => err !== 'NO_ERROR');
        if (failed) throw new Error(`Could not write to ${topic}: ${failed.err}`);
      }
      return rkt;
    }

    addBrokers(list) {
      return k.rd_kafka_brokers_add(this.rk, list);
    }

    queued() {
      return k.rd_kafka_outq_len(this.rk);
    }

    pollUntil(isDone) {
      repeatUntil(isDone, () => k.rd_kafka_poll(this.rk, PAUSE_MS));
    }

    /** Flushes, and takes the reports so far. */
    drain() {
      const code = k.rd_kafka_flush(this.rk, WAIT_MS);
      if (code !== 0) throw new Error(`rd_kafka_flush gave ${name(code)}`);
      return this.reports.splice(0);
    }

    /** Polls for this many reports, and takes them. */
    awaitReports(count) {
      this.pollUntil(() => this.reports.length >= count);
      return this.reports.splice(0);
    }

    destroy() {
      if (this.rk === null) return;
      for (const rkt of this.#topics) k.rd_kafka_topic_destroy(rkt);
      k.rd_kafka_destroy(this.rk);
      this.rk = null;
    }

    /** Destroys the producer, and gives the lines that it printed, as `{ level, facility, text }`. */
    finalLog() {
      this.destroy();
      const lines = readFileSync(logFile, 'utf8').matchAll(/^%(\d)\|.*?\|(.*?)\|(.*?)\| (.*)/gm);
      return [...lines]
        .filter((line) => line[3] === this.name)
        .map(([, level, facility, , text]) => ({ level: Number(level), facility, text }));
    }
  }

  const open = (properties = {}, configure = null) => new Producer(properties, configure);

  /** A producer on the library's own mock cluster, for faults that Kafka does not give on demand. */
  function openOnMock(properties = {}, configure = null) {
    const producer = open({ 'test.mock.num.brokers': 1, ...properties }, configure);
    producer.mock = k.rd_kafka_handle_mock_cluster(producer.rk);
    k.rd_kafka_mock_topic_create(producer.mock, 'mocked', 1, 1);
    producer.failProduce = (...codes) =>
      k.rd_kafka_mock_push_request_errors_array(
        producer.mock,
        k.RD_KAFKAP_Produce,
        codes.length,
        codes,
      );
    return producer;
  }

  const elementsOf = (list) =>
    (k.elementsOf?.(list) ?? list.elems).map(({ topic, partition, offset, err }) => ({
      topic,
      partition,
      offset,
      err: name(err),
    }));

  const close = () => producers.reverse().forEach((producer) => producer.destroy());
  const shorthand = { conf, topicConf, send, reportOf, errorOf, elementsOf, name, lastFailure };
  return { k, ...shorthand, open, openOnMock, waitUntil, textOf, close };
}

module.exports = { WAIT_MS, makeKit };
