// A mock cluster in the test's process, which outlives every run of the program.
const k = require('rdkafka-shim');
const { confWith } = require('../support/conf');
const { BROKERS, MAIN_TOPIC } = require('./plan');

class Cluster {
  constructor(plan) {
    this.host = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, confWith({ log_level: 0 }), null);
    this.mock = k.rd_kafka_mock_cluster_new(this.host, BROKERS);
    this.servers = k.rd_kafka_mock_cluster_bootstraps(this.mock);
    const faultyTopics = plan.runs.flatMap(({ rounds }) =>
      rounds.flatMap(({ range }) => range.faultyTopic ?? []),
    );
    this.topics = [...new Set([MAIN_TOPIC, ...faultyTopics])];
    for (const topic of this.topics) this.control('topic_create', topic, plan.partitions, BROKERS);
    /** The leader of each partition of the main topic. */
    this.leaders = Array.from(
      { length: plan.partitions },
      (_, partition) => 1 + (partition % BROKERS),
    );
  }

  /** Calls `rd_kafka_mock_NAME`. */
  control(name, ...args) {
    return k[`rd_kafka_mock_${name}`](this.mock, ...args);
  }

  moveLeader(partition, broker) {
    this.leaders[partition] = broker;
    this.control('partition_set_leader', MAIN_TOPIC, partition, broker);
  }

  /** Every record, in each partition's order. */
  log() {
    return this.topics.flatMap((topic) =>
      this.leaders.flatMap((_, partition) =>
        this.control('records', topic, partition).map((record) => ({
          ...record,
          topic,
          partition,
        })),
      ),
    );
  }

  stop() {
    k.rd_kafka_destroy(this.host);
  }
}

module.exports = { Cluster };
