// Topic handles, and topics and partitions that the cluster does not have.
const { randomUUID } = require('node:crypto');
const { brokers, createTopic } = require('../../../support/kafka');

const NO_AUTO_CREATE = { 'allow.auto.create.topics': false };

module.exports = {
  async 'a missing partition'({ see, open, send }) {
    const topic = await createTopic();
    for (const partition of [9, -2]) {
      // With no broker yet, the metadata cannot win the race with the message.
      const producer = open({ 'bootstrap.servers': '' });
      const rkt = producer.topic(topic);
      see(`cold ${partition}`, send(rkt, { partition }));
      see(`added ${partition}`, producer.addBrokers(brokers));
      see(`report ${partition}`, producer.drain());
      producer.warmTopic(topic);
      see(`warm ${partition}`, send(rkt, { partition }));
    }
  },

  async 'a missing topic, after the propagation window'({ see, open, send }) {
    const topic = `test-${randomUUID()}`;
    const producer = open({
      ...NO_AUTO_CREATE,
      'bootstrap.servers': '',
      'topic.metadata.propagation.max.ms': 300,
      'topic.metadata.refresh.interval.ms': 500,
    });
    const rkt = producer.topic(topic);
    see('cold', [send(rkt), send(rkt, { partition: 2 })]);
    producer.addBrokers(brokers);
    see('reports', producer.drain());
    see('then', send(rkt));
    await createTopic({ name: topic });
    producer.pollUntil(() => send(rkt) === 'accepted');
    see('once it exists', producer.drain());
  },

  'a missing topic, with a shorter message timeout'({ see, open, send }) {
    const producer = open({
      ...NO_AUTO_CREATE,
      'message.timeout.ms': 300,
      'topic.metadata.propagation.max.ms': 600_000,
    });
    see('result', send(producer.topic(`test-${randomUUID()}`)));
    see('reports', producer.drain());
  },

  'a missing topic is created by default'({ see, open, send }) {
    const producer = open();
    see('result', send(producer.topic(`test-${randomUUID()}`)));
    see('reports', producer.drain());
  },

  'a name that the broker calls invalid'({ see, open, send }) {
    const producer = open({ 'bootstrap.servers': '' });
    const rkt = producer.topic('no spaces');
    see('cold', send(rkt));
    producer.addBrokers(brokers);
    see('reports', producer.drain());
    see('then', send(rkt));
  },

  names({ k, see, open, name, lastFailure }) {
    const producer = open({ 'bootstrap.servers': '' });
    for (const topic of ['', 'a/b', 'é', ...[249, 250, 512].map((length) => 'x'.repeat(length))]) {
      see(`${topic.slice(0, 3)} ${topic.length}`, k.rd_kafka_topic_name(producer.topic(topic)));
    }
    const long = 'x'.repeat(513);
    see('too long', [producer.topic(long), lastFailure()]);
    see('null', [producer.topic(null), k.errno()]);
    see(
      'by name',
      name(k.rd_kafka_producev(producer.rk, k.RD_KAFKA_V_TOPIC(long), k.RD_KAFKA_V_END)),
    );
  },

  async 'opening a topic twice gives the first handle'({ k, see, open, send, topicConf }) {
    const topic = await createTopic();
    const producer = open();
    const tconf = topicConf();
    k.rd_kafka_topic_conf_set_opaque(tconf, 'first');
    const first = producer.topic(topic, tconf);
    const second = k.rd_kafka_topic_new(producer.rk, topic, topicConf({ acks: 0 }));
    see('same', first === second);
    see('opaque', k.rd_kafka_topic_opaque(second));
    k.rd_kafka_topic_destroy(second);
    send(first);
    see('reports', producer.drain());
  },

  async 'a topic conf does not inherit from the global one'({ k, see, open, send, topicConf }) {
    const topic = await createTopic();
    for (const [label, tconfOf] of Object.entries({
      none: () => null,
      fresh: () => topicConf(),
      copied: k.rd_kafka_default_topic_conf_dup,
    })) {
      const producer = open({ acks: 0 });
      send(producer.topic(topic, tconfOf(producer.rk)));
      see(
        label,
        producer.drain().map(({ err, status }) => [err, status]),
      );
    }
  },

  'a topic conf that conflicts with idempotence'({ k, see, open, topicConf }) {
    const producer = open({ 'bootstrap.servers': '', 'enable.idempotence': true });
    see('result', [producer.topic('unsent', topicConf({ acks: 1 })), k.errno()]);
    const errors = producer.finalLog().filter(({ level }) => level <= 3);
    see(
      'logged',
      errors.map(({ level, facility, text }) => [level, facility, /acks/.test(text)]),
    );
  },

  async 'queued messages outlive their topic handle'({ k, see, open, send }) {
    const topic = await createTopic();
    const producer = open({ 'linger.ms': 200_000 });
    const rkt = k.rd_kafka_topic_new(producer.rk, topic, null);
    send(rkt);
    k.rd_kafka_topic_destroy(rkt);
    producer.onReport = (message) => see('name', k.rd_kafka_topic_name(message.rkt) === topic);
    see('reports', producer.drain());
  },

  async 'a paused partition keeps its messages'({
    k,
    see,
    seeDifference,
    open,
    send,
    name,
    elementsOf,
  }) {
    const topic = await createTopic({ partitions: 2 });
    const producer = open({ 'linger.ms': 0 });
    const rkt = producer.warmTopic(topic);
    const list = k.rd_kafka_topic_partition_list_new(3);
    for (const [one, partition] of [
      [topic, 0],
      ['unopened', 0],
    ]) {
      k.rd_kafka_topic_partition_list_add(list, one, partition);
    }
    const errors = () => elementsOf(list).map(({ err }) => err);
    see('pause', [name(k.rd_kafka_pause_partitions(producer.rk, list)), errors()]);
    see(
      'results',
      [0, 1].map((partition) => send(rkt, { partition })),
    );
    see('the other goes on', producer.awaitReports(1));
    see('flush', [name(k.rd_kafka_flush(producer.rk, 100)), producer.queued()]);
    see('resume', [name(k.rd_kafka_resume_partitions(producer.rk, list)), errors()]);
    see('reports', producer.drain());
    k.rd_kafka_topic_partition_list_add(list, topic, 9);
    k.rd_kafka_pause_partitions(producer.rk, list);
    seeDifference('Pausing a partition that is not known', errors()[2], {
      ours: '_UNKNOWN_PARTITION',
      librdkafka: 'NO_ERROR',
    });
    k.rd_kafka_topic_partition_list_destroy(list);
    see('brokers', k.rd_kafka_brokers_learned_ids(producer.rk, {}));
  },

  async 'brokers can be added later'({ k, see, open, send, name }) {
    const producer = open({ 'bootstrap.servers': '' });
    see('result', send(producer.topic(await createTopic())));
    see('flush', name(k.rd_kafka_flush(producer.rk, 20)));
    see('none', producer.addBrokers(''));
    see('wrong protocol', producer.addBrokers(`SSL://${brokers}`));
    see('added', producer.addBrokers(`PLAINTEXT://${brokers}`));
    see('again', producer.addBrokers(brokers));
    see('reports', producer.drain());
  },
};
