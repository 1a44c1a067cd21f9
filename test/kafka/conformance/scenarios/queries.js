// Questions to the cluster.
const { randomUUID } = require('node:crypto');
const { createTopic } = require('../../../support/kafka');
const { WAIT_MS } = require('../kit');

const OLD_TIME = 1_500_000_000_000;

module.exports = {
  async metadata({ k, see, seeDifference, open, name }) {
    const topic = await createTopic({ partitions: 2 });
    const producer = open({ 'allow.auto.create.topics': false });
    const ask = (allTopics, rkt) => {
      const result = {};
      const code = k.rd_kafka_metadata(producer.rk, allTopics, rkt, result, WAIT_MS);
      if (code !== 0) throw new Error(name(code));
      return result.value;
    };
    const unnamed = ({ topics }) => topics.map((one) => ({ ...one, topic: one.topic === topic }));
    const { broker_cnt, brokers, topic_cnt } = ask(0, null);
    see('brokers', { broker_cnt, brokers });
    seeDifference('`metadata` for the topics in use', topic_cnt > 0, {
      ours: false,
      librdkafka: true,
    });
    see('one topic', unnamed(ask(0, producer.warmTopic(topic))));
    see('those in use', unnamed(ask(0, null)));
    see(
      'all',
      unnamed(ask(1, null)).filter((one) => one.topic),
    );
    see('missing', unnamed(ask(0, producer.topic(randomUUID()))));
    see('cluster', k.rd_kafka_clusterid(producer.rk, WAIT_MS));
    see('controller', k.rd_kafka_controllerid(producer.rk, WAIT_MS));
  },

  async 'watermarks and offsets by time'({ k, see, open, name, elementsOf }) {
    const topic = await createTopic({ partitions: 2 });
    const producer = open();
    const { rk } = producer;
    for (const time of [OLD_TIME, OLD_TIME + 10, OLD_TIME + 20]) {
      const fields = [
        k.RD_KAFKA_V_TOPIC(topic),
        k.RD_KAFKA_V_PARTITION(0),
        k.RD_KAFKA_V_TIMESTAMP(time),
      ];
      k.rd_kafka_producev(rk, ...fields, k.RD_KAFKA_V_END);
    }
    producer.drain();
    const watermarks = (partition) => {
      const [low, high] = [{}, {}];
      const code = k.rd_kafka_query_watermark_offsets(rk, topic, partition, low, high, WAIT_MS);
      return code === 0 ? [low.value, high.value] : name(code);
    };
    see('watermarks', [0, 1, 9].map(watermarks));
    const search = (time, ...partitions) => {
      const list = k.rd_kafka_topic_partition_list_new(1);
      for (const partition of partitions) {
        k.rd_kafka_topic_partition_list_add(list, topic, partition);
        k.rd_kafka_topic_partition_list_set_offset(list, topic, partition, time);
      }
      const code = k.rd_kafka_offsets_for_times(rk, list, WAIT_MS);
      return [name(code), elementsOf(list).map(({ offset, err }) => [offset, err])];
    };
    see('between two', search(OLD_TIME + 5, 0, 1));
    see('too late', search(OLD_TIME + 21, 0));
    see(
      'logical',
      [k.RD_KAFKA_OFFSET_BEGINNING, k.RD_KAFKA_OFFSET_END].map((one) => search(one, 0)),
    );
    see('one missing', search(OLD_TIME, 0, 9));
    see('all missing', search(OLD_TIME, 9));
    see('empty', search(OLD_TIME));
  },

  'with no broker'({ k, see, open, name }) {
    const { rk } = open({ 'bootstrap.servers': '' });
    see('metadata', name(k.rd_kafka_metadata(rk, 1, null, {}, 20)));
    see('watermarks', name(k.rd_kafka_query_watermark_offsets(rk, 'topic', 0, {}, {}, 20)));
    see('identity', [k.rd_kafka_clusterid(rk, 20), k.rd_kafka_controllerid(rk, 20)]);
  },
};
