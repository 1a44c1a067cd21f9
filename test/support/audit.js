// Judges the messages that a producer sent with `sendTo` by their reports, and by the log.
const k = require('rdkafka-shim');

const EXAMPLES_MAX = 5;

const toBytes = (data) => (data === null ? null : Buffer.from(data));
const sameBytes = (a, b) => (a === null || b === null ? a === b : a.equals(b));
const placeOf = ({ partition, offset }) => `${partition}@${offset}`;

/** How many messages ended in each way, by the error's name. */
function outcomes({ messages }) {
  const counts = {};
  for (const { reports } of messages) {
    const name = reports.length > 0 ? k.rd_kafka_err2name(reports[0].err) : 'unreported';
    counts[name] = (counts[name] ?? 0) + 1;
  }
  return counts;
}

/**
 * Compares the reports with all the records of a topic that only the producer wrote to, in which
 * no two values are alike unless all were delivered. Returns the first few breaches of each kind
 * of promise: none, if all is well.
 */
function audit({ messages }, topic, records) {
  const breaches = {};
  const breach = (kind, what) => {
    if ((breaches[kind] ??= []).length < EXAMPLES_MAX) breaches[kind].push(what);
  };
  const unclaimed = new Map(records.map((record) => [placeOf(record), record]));
  const lastOffsets = [];
  const doubtful = new Set();
  for (const [index, message] of messages.entries()) {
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

module.exports = { audit, outcomes };
