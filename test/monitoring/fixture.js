const k = require('rdkafka-shim');
const { makeProducer } = require('../support/producer');

/** A producer whose `statistics(holds)` gives the next statistics that are made and satisfy it. */
function measured(properties = {}, options = {}) {
  const all = [];
  const producer = makeProducer(
    { 'statistics.interval.ms': 10, 'linger.ms': 60_000, ...properties },
    {
      ...options,
      configure(conf) {
        options.configure?.(conf);
        k.rd_kafka_conf_set_stats_cb(conf, (_rk, json, length) => {
          expect(length).toBe(Buffer.byteLength(json));
          all.push(JSON.parse(json));
        });
      },
    },
  );
  const statistics = (holds = () => true) => {
    k.rd_kafka_poll(producer.rk, 0);
    // The first to arrive may have been counted before this call, and written out after it.
    const before = all.length + 1;
    producer.pollUntil(() => all.length > before && holds(all.at(-1)));
    return all.at(-1);
  };
  // Each window covers one interval, so a total spans all of them.
  const total = (windowOf, field) =>
    all.reduce((sum, one) => sum + (windowOf(one)?.[field] ?? 0), 0);
  return { ...producer, all, statistics, total };
}

const brokerOf = ({ brokers }) => Object.values(brokers).find(({ nodeid }) => nodeid === 1);
const partitionOf = ({ topics }, index = 0) => topics.events?.partitions[index];

module.exports = { brokerOf, measured, partitionOf };
