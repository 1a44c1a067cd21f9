// A producer that keeps all that it reports, for tests of what it says and does not say.
const { inspect } = require('node:util');
const k = require('rdkafka-shim');
const { confWith } = require('./conf');

const PATIENCE_MS = 50_000;
const open = new Set();

class WatchedProducer {
  reports = [];
  errors = [];
  logs = [];
  statistics = [];

  constructor(properties, configure) {
    this.conf = confWith({ 'linger.ms': 0, 'reconnect.backoff.ms': 10, ...properties });
    k.rd_kafka_conf_set_dr_msg_cb(this.conf, (rk, { err }) => this.reports.push(err));
    k.rd_kafka_conf_set_error_cb(this.conf, (rk, err, text) => this.errors.push({ err, text }));
    k.rd_kafka_conf_set_log_cb(this.conf, (rk, level, fac, line) => this.logs.push(line));
    k.rd_kafka_conf_set_stats_cb(this.conf, (rk, json) => this.statistics.push(json));
    configure?.(this.conf);
    const errstr = k.cell('');
    this.rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, this.conf, errstr);
    if (!this.rk) throw new Error(errstr.value);
    open.add(this);
  }

  send(topic, value) {
    const rkt = k.rd_kafka_topic_new(this.rk, topic, null);
    const failed = k.rd_kafka_produce(rkt, 0, k.RD_KAFKA_MSG_F_COPY, value, -1, null, 0, null);
    if (failed) throw new Error(k.strerror(k.errno()));
    this.rkt = rkt;
  }

  /** Polls until `found` gives something, and gives that. */
  async until(found) {
    for (const start = Date.now(); Date.now() - start < PATIENCE_MS;) {
      const result = found();
      if (result) return result;
      await k.rd_kafka_poll_async(this.rk, 10);
    }
    throw new Error(`Gave up waiting. Errors: ${inspect(this.errors.slice(0, 5))}`);
  }

  /** Sends a message and gives its report's code. */
  async deliver(topic, value = 'value') {
    const before = this.reports.length;
    this.send(topic, value);
    await this.until(() => this.reports.length > before);
    return this.reports.at(-1);
  }

  /** Sends a message and gives the first error that matches. */
  failure(topic, pattern = /./) {
    this.send(topic, 'must not arrive');
    return this.until(() => this.errors.find(({ text }) => pattern.test(text)));
  }

  /** All the text that the producer has given out, or shows when it is inspected. */
  disclosures() {
    const objects = [this.rk, this.rkt, this.conf];
    const deeply = { depth: 12, showHidden: true, maxStringLength: null, maxArrayLength: null };
    return [
      inspect([objects, this.errors, this.logs, this.statistics], deeply),
      inspect(objects, { ...deeply, customInspect: false }),
    ].join('\n');
  }

  destroy() {
    open.delete(this);
    k.rd_kafka_destroy(this.rk);
  }
}

/** Throws the `errstr` of `rd_kafka_new`. `configure` gets the conf first. */
function watchedProducer(properties, configure) {
  return new WatchedProducer(properties, configure);
}

function destroyProducers() {
  for (const producer of open) producer.destroy();
}

/** A `configure` that sets a refresh callback, which calls `setToken(rk)`. */
function refreshingWith(setToken) {
  return (conf) => k.rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, setToken);
}

/** An unsigned JSON web token. */
function unsignedToken(claims) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url');
  return `${encode({ alg: 'none' })}.${encode(claims)}.`;
}

module.exports = { destroyProducers, refreshingWith, unsignedToken, watchedProducer };
