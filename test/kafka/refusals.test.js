// What a real broker refuses, and how its topics change under a running producer.
const { randomUUID } = require('node:crypto');
const k = require('rdkafka-shim');
const { waitUntil } = require('../../out/test/support/real-kafka/wait');
const { audit, outcomes } = require('../support/audit');
const {
  admin,
  brokers,
  createTopic,
  readBack,
  release,
  testIf,
  testOnKafka,
} = require('../support/kafka');
const { noise } = require('../support/noise');
const { producersWith } = require('../support/producer');

const newProducer = producersWith({ 'bootstrap.servers': brokers });

// Once metadata has come, `send` would be refused outright.
async function reportOnColdSend(properties, ...message) {
  const producer = newProducer({ ...properties, 'bootstrap.servers': '' });
  producer.sendTo(...message);
  k.rd_kafka_brokers_add(producer.rk, brokers);
  await producer.flushAsync();
  return producer;
}

async function expectOutcomes(producer, topic, expected) {
  await producer.flushAsync();
  expect(outcomes(producer)).toEqual(expected);
  const records = await readBack(topic);
  expect(audit(producer, topic, records)).toEqual({});
  expect(records).toHaveLength(expected.NO_ERROR);
}

describe.each([
  ['a plain producer', { 'enable.idempotence': false, 'max.in.flight': 1 }],
  ['a producer with the defaults', {}],
  ['an idempotent producer with lz4', { 'enable.idempotence': true, 'compression.type': 'lz4' }],
])('%s', (_, properties) => {
  test('halves a batch that is too large until only the oversized records fail', async () => {
    const topic = await createTopic({ config: { 'max.message.bytes': 20_000 } });
    const producer = newProducer({ ...properties, 'batch.size': 100_000 });
    for (let i = 0; i < 1000; i++) producer.sendTo(topic, noise(i % 400 === 7 ? 30_000 : 500, i));

    await expectOutcomes(producer, topic, { NO_ERROR: 997, MSG_SIZE_TOO_LARGE: 3 });
  });

  testOnKafka()('fails only the invalid records of a batch, and keeps the order', async () => {
    const topic = await createTopic({ config: { 'cleanup.policy': 'compact' } });
    const producer = newProducer({ ...properties, 'linger.ms': 60_000 });
    for (let i = 0; i < 20; i++) producer.sendTo(topic, `${i}`, i % 9 === 4 ? {} : { key: `${i}` });

    const error = release.isAtLeast('2.4') ? 'INVALID_RECORD' : 'INVALID_MSG';
    await expectOutcomes(producer, topic, { NO_ERROR: 18, [error]: 2 });
    expect(producer.messages[4].reports[0].err).toBe(k[`RD_KAFKA_RESP_ERR_${error}`]);
  });

  test('goes on after its records are deleted', async () => {
    const topic = await createTopic();
    const producer = newProducer(properties);
    producer.sendTo(topic, 'deleted');
    await expectOutcomes(producer, topic, { NO_ERROR: 1 });
    producer.messages.length = 0;

    await admin.deleteRecords(topic, 0);
    producer.sendTo(topic, 'kept');

    await expectOutcomes(producer, topic, { NO_ERROR: 1 });
  });

  test('follows a topic that is deleted and created again', async () => {
    const topic = await createTopic();
    const producer = newProducer(properties);
    for (let i = 0; i < 10; i++) producer.sendTo(topic, `old ${i}`);
    await expectOutcomes(producer, topic, { NO_ERROR: 10 });
    producer.messages.length = 0;

    await admin.deleteTopic(topic);
    await createTopic({ name: topic });
    for (let i = 0; i < 10; i++) producer.sendTo(topic, `new ${i}`);

    await expectOutcomes(producer, topic, { NO_ERROR: 10 });
  });
});

testOnKafka()('a timestamp too far ahead is refused, and its neighbours are stored', async () => {
  const limit = `message.timestamp.${release.isAtLeast('3.6') ? 'after' : 'difference'}.max.ms`;
  const topic = await createTopic({ config: { [limit]: 3_600_000 } });
  const producer = newProducer();
  producer.sendTo(topic, 'today');
  producer.sendTo(topic, 'tomorrow', { timestamp: Date.now() + 86_400_000 });
  producer.sendTo(topic, 'today again');

  await expectOutcomes(producer, topic, { INVALID_TIMESTAMP: 1, NO_ERROR: 2 });
});

testIf(release.isAtLeast('1.0'))(
  'a missing partition fails, and works once it has been added',
  async () => {
    const topic = await createTopic();
    const producer = await reportOnColdSend({}, topic, 'early', { partition: 2 });
    expect(() => producer.sendTo(topic, 'known', { partition: 2 })).toThrow('_UNKNOWN_PARTITION');
    expect(k.errno()).toBe(k.ESRCH);

    await admin.addPartitions(topic, 3);
    const rkt = k.rd_kafka_topic_new(producer.rk, topic, null);
    await waitUntil('the partition is known', () => {
      if (k.rd_kafka_topic_partition_available(rkt, 2)) return true;
      // Long before the periodic refresh, a refusal prompts one.
      expect(() => producer.sendTo(topic, 'never', { partition: 3 })).toThrow('_UNKNOWN_PARTITION');
      return false;
    });
    producer.sendTo(topic, 'late', { partition: 2 });

    await expectOutcomes(producer, topic, { _UNKNOWN_PARTITION: 1, NO_ERROR: 1 });
  },
);

test('a missing topic is created by the broker, unless the producer forbids it', async () => {
  const topic = `test-${randomUUID()}`;
  const properties = { 'allow.auto.create.topics': false, 'topic.metadata.propagation.max.ms': 0 };
  const forbidding = await reportOnColdSend(properties, topic, 'nowhere');
  expect(outcomes(forbidding)).toEqual({ UNKNOWN_TOPIC_OR_PART: 1 });
  expect(() => forbidding.sendTo(topic, 'known')).toThrow('_UNKNOWN_TOPIC');
  expect(k.errno()).toBe(k.ENOENT);

  const producer = newProducer();
  producer.sendTo(topic, 'first');
  await expectOutcomes(producer, topic, { NO_ERROR: 1 });
});

testOnKafka()('a topic name that Kafka forbids fails its records', async () => {
  const producer = await reportOnColdSend({}, 'no spaces/or slashes', 'v');

  expect(outcomes(producer)).toEqual({ TOPIC_EXCEPTION: 1 });
});

testOnKafka('2.6')('a producer over its quota is throttled, and loses nothing', async () => {
  const topic = await createTopic();
  await admin.setProducerQuota(topic, 100_000);
  const throttles = [];
  const producer = newProducer({ 'client.id': topic, 'enable.idempotence': true }, (conf) =>
    k.rd_kafka_conf_set_throttle_cb(conf, (_rk, _name, _id, ms) => throttles.push(ms)),
  );

  // The broker averages over ten seconds, so this takes about a megabyte.
  await waitUntil('the broker throttles', async () => {
    producer.sendTo(topic, noise(100_000, producer.messages.length));
    await producer.flushAsync();
    return throttles.some((ms) => ms > 0);
  });
  producer.sendTo(topic, 'held back');

  await expectOutcomes(producer, topic, { NO_ERROR: producer.messages.length });
});
