// Notes what a producer was given and what it reported, and compares both with the log.
const k = require('rdkafka-shim');
const { confWith } = require('./conf');

const WAIT_MS = 120_000;
const EXAMPLES_MAX = 5;

const toBytes = (data) => (data === null ? null : Buffer.from(data));
const sameBytes = (a, b) => (a === null || b === null ? a === b : a.equals(b));
const placeOf = ({ partition, offset }) => `${partition}@${offset}`;

/** A producer that keeps each message it accepts, with the reports on it. */
class Ledger {
  /** `{ topic, key, value, reports }`, in the order of `send`. */
  messages = [];
  /** What `error_cb` was told, as `{ err, reason }`. */
  errors = [];
  /** What `log_cb` was told. */
  logs = [];
  /** The delays that `throttle_cb` was told. */
  throttles = [];

  constructor(properties) {
    const conf = confWith(properties);
    k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, m) => {
      const { err, partition, offset } = m;
      const status = k.rd_kafka_message_status(m);
      const timestamp = k.rd_kafka_message_timestamp(m, null);
      m._private.reports.push({ err, partition, offset, status, timestamp });
    });
    k.rd_kafka_conf_set_error_cb(conf, (_rk, err, reason) => this.errors.push({ err, reason }));
    k.rd_kafka_conf_set_log_cb(conf, (_rk, _level, _facility, line) => this.logs.push(line));
    k.rd_kafka_conf_set_throttle_cb(conf, (_rk, _name, _id, ms) => this.throttles.push(ms));
    const errstr = k.cell('');
    this.rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr);
    if (!this.rk) throw new Error(errstr.value);
  }

  /** Produces a message, and returns its entry. Throws if it is refused. */
  send(topic, value, { key = null, partition = -1, timestamp = 0, headers = [] } = {}) {
    const message = { topic, key, value, reports: [] };
    const err = k.rd_kafka_producev(
      this.rk,
      k.RD_KAFKA_V_TOPIC(topic),
      k.RD_KAFKA_V_PARTITION(partition),
      k.RD_KAFKA_V_MSGFLAGS(k.RD_KAFKA_MSG_F_COPY),
      k.RD_KAFKA_V_KEY(key, -1),
      k.RD_KAFKA_V_VALUE(value, -1),
      k.RD_KAFKA_V_TIMESTAMP(timestamp),
      k.RD_KAFKA_V_OPAQUE(message),
      ...headers.map((header) => k.RD_KAFKA_V_HEADER(header.name, header.value, -1)),
      k.RD_KAFKA_V_END,
    );
    if (err) throw new Error(`Refused with ${k.rd_kafka_err2name(err)}`);
    this.messages.push(message);
    return message;
  }

  /** Waits for every report, while the event loop runs. */
  async flush() {
    if ((await k.rd_kafka_flush_async(this.rk, WAIT_MS)) === 0) return;
    const left = k.rd_kafka_outq_len(this.rk);
    throw new Error(
      `${left} messages are stuck. The last logs:\n${this.logs.slice(-20).join('\n')}`,
    );
  }

  /** How many messages ended in each way, by the error's name. */
  outcomes() {
    const counts = {};
    for (const { reports } of this.messages) {
      const name = reports.length > 0 ? k.rd_kafka_err2name(reports[0].err) : 'unreported';
      counts[name] = (counts[name] ?? 0) + 1;
    }
    return counts;
  }

  /**
   * Compares the reports with all the records of a topic that only this producer wrote to, in which
   * no two values are alike unless all were delivered. Returns the first few breaches of each kind
   * of promise: none, if all is well.
   */
  audit(topic, records) {
    const breaches = {};
    const breach = (kind, what) => {
      if ((breaches[kind] ??= []).length < EXAMPLES_MAX) breaches[kind].push(what);
    };
    const unclaimed = new Map(records.map((record) => [placeOf(record), record]));
    const lastOffsets = [];
    const doubtful = new Set();
    for (const [index, message] of this.messages.entries()) {
      if (message.topic !== topic) continue;
      const [report, ...repeats] = message.reports;
      if (!report || repeats.length > 0) {
        breach('not reported once', index);
      } else if (report.status === k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED) {
        doubtful.add(String(message.value));
      } else if (report.err === 0) {
        const record = unclaimed.get(placeOf(report));
        const isThere =
          record &&
          sameBytes(record.key, toBytes(message.key)) &&
          sameBytes(record.value, toBytes(message.value));
        if (isThere) unclaimed.delete(placeOf(report));
        else breach('not at its reported offset', index);
        if (report.offset <= lastOffsets[report.partition]) breach('out of order', index);
        lastOffsets[report.partition] = report.offset;
      }
    }
    for (const [place, { value }] of unclaimed) {
      if (!doubtful.delete(String(value))) breach('duplicated, or reported as not stored', place);
    }
    return breaches;
  }

  destroy() {
    k.rd_kafka_destroy(this.rk);
  }
}

/** Returns a maker of ledgers with these base properties. Each is destroyed after its test. */
function useLedgers(base = {}) {
  const open = [];
  afterEach(() => open.splice(0).forEach((ledger) => ledger.destroy()));
  return (properties = {}) => {
    open.push(new Ledger({ ...base, ...properties }));
    return open.at(-1);
  };
}

module.exports = { useLedgers, WAIT_MS };
