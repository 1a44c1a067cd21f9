// Which partition a key goes to.
const { createHash } = require('node:crypto');
const { setImmediate } = require('node:timers/promises');
const { brokers, createTopic } = require('../../../support/kafka');

const PARTITIONS = 7;
const HASHES = ['consistent', 'murmur2', 'fnv1a'];
const PARTITIONERS = ['random', ...HASHES.flatMap((hash) => [hash, `${hash}_random`])];
const STICKY = { 'sticky.partitioning.linger.ms': 900_000 };
const SPREAD = { 'sticky.partitioning.linger.ms': 0 };
// That this many random choices agree is as good as impossible.
const DRAWS = 40;

let shared;
const sevenPartitions = () => (shared ??= createTopic({ partitions: PARTITIONS }));

module.exports = {
  'the hashes'({ k, see }) {
    const keys = Array.from({ length: 64 }, (_, length) =>
      createHash('sha512')
        .update(`${length}`)
        .digest()
        .subarray(0, length + 1),
    );
    for (const hash of HASHES) {
      const place = (key, count) =>
        k[`rd_kafka_msg_partitioner_${hash}`](null, key, -1, count, null, null);
      see(
        hash,
        [null, '', 'kafka', ...keys].map((key) =>
          [7, 1000, 2 ** 31 - 1].map((count) => place(key, count)),
        ),
      );
    }
  },

  async 'null, empty and other keys'({ see, open, send }) {
    const topic = await sevenPartitions();
    for (const partitioner of PARTITIONERS) {
      // One partition with and without stickiness is a hash; with it alone, it is sticky.
      const [sticky, spread] = [STICKY, SPREAD].map((stickiness) => {
        const producer = open({ partitioner, ...stickiness });
        const rkt = producer.warmTopic(topic);
        const used = [null, '', 'kafka'].map((key) => {
          for (let draw = 0; draw < DRAWS; draw++) send(rkt, { key });
          return [...new Set(producer.drain().map(({ partition }) => partition))];
        });
        producer.destroy();
        return used;
      });
      see(
        partitioner,
        spread.map((used, index) => {
          if (used.length === 1) return [used, sticky[index]];
          return sticky[index].length === 1 ? 'sticky' : 'spread';
        }),
      );
    }
  },

  async 'a callback, once the topic is known'({
    k,
    see,
    seeDifference,
    open,
    send,
    topicConf,
    textOf,
  }) {
    const topic = await sevenPartitions();
    for (const [label, stickiness] of Object.entries({ STICKY, SPREAD })) {
      const calls = [];
      const tconf = topicConf();
      k.rd_kafka_topic_conf_set_opaque(tconf, 'of the topic');
      k.rd_kafka_topic_conf_set_partitioner_cb(tconf, (rkt, key, ...rest) => {
        const available = [0, PARTITIONS].map((one) =>
          k.rd_kafka_topic_partition_available(rkt, one),
        );
        calls.push([textOf(key), ...rest, available]);
        return rest.at(-1);
      });
      const producer = open(stickiness);
      const rkt = producer.warmTopic(topic, { tconf });
      send(rkt, { key: 'k', opaque: 5 });
      see(`${label}: runs inside produce`, calls.splice(0));
      see(`${label}: partition`, producer.drain()[0].partition);
      for (const key of [null, '']) send(rkt, { key, opaque: 4 });
      see(`${label}: no key`, calls.splice(0));
      see(`${label}: too large`, send(rkt, { key: 'k', opaque: PARTITIONS }));
      seeDifference('Partitioner that returns -1', send(rkt, { key: 'k', opaque: -1 }), {
        ours: '-1 ESRCH _UNKNOWN_PARTITION',
        librdkafka: 'accepted',
      });
    }
  },

  async 'a callback, before the topic is known'({ k, see, open, send, topicConf }) {
    const tconf = topicConf();
    let calls = 0;
    k.rd_kafka_topic_conf_set_partitioner_cb(tconf, () => ++calls);
    const producer = open({ 'bootstrap.servers': '' });
    see('result', [send(producer.topic(await sevenPartitions(), tconf), { key: 'k' }), calls]);
    producer.addBrokers(brokers);
    // librdkafka calls from its own thread, which koffi relays through the event loop.
    while (producer.reports.length === 0) {
      await setImmediate();
      k.rd_kafka_poll(producer.rk, 10);
    }
    see('partition', producer.reports[0].partition);
  },
};
