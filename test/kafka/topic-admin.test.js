const { randomUUID } = require('node:crypto');
const k = require('rdkafka-shim');
const { admin, brokers, readBack, release, testIf, testOnKafka } = require('../support/kafka');
const { makeProducer, WAIT_MS } = require('../support/producer');
const { topicAdminOf } = require('../support/topic-admin');

const { create, grow, remove, newTopic, newPartitions, partitionsOf, request, topicsOf } =
  topicAdminOf(k);

const OK = ['NO_ERROR'];
const testWithGrowth = testIf(release.isAtLeast('1.0'));

// It has no patience with a broker that has yet to hear of a topic.
const open = (properties) =>
  makeProducer(
    {
      'bootstrap.servers': brokers,
      'allow.auto.create.topics': false,
      'topic.metadata.propagation.max.ms': 0,
      ...properties,
    },
    { topic: null },
  );
const logOf = async (topic) =>
  (await readBack(topic)).map(({ partition, value }) => `${partition} ${value}`);

test('a topic that was unknown takes messages as soon as it is created', async () => {
  const [p, topic] = [open(), randomUUID()];
  const to = p.openTopic(topic);
  p.pollUntil(() => p.send('too early', { to }) === -1);
  p.flush().length = 0;
  expect(create(p.rk, [newTopic(topic, 3)])).toEqual(OK);
  expect(p.send('a', { to, partition: 2 })).toBe(0);
  expect(p.flush()[0].err).toBe(0);
  expect(await logOf(topic)).toEqual(['2 a']);
  expect(await admin.partitions(topic)).toHaveLength(3);
});

testWithGrowth('an added partition takes messages at once', async () => {
  const [p, topic] = [open({ 'enable.idempotence': true }), randomUUID()];
  create(p.rk, [newTopic(topic)]);
  p.sendTo(topic, 'a');
  p.flush();
  const id = k.rd_kafka_controllerid(p.rk, WAIT_MS);
  for (const [partition, assignments] of [[1], [2, [[id]]]]) {
    expect(grow(p.rk, [newPartitions(topic, partition + 1, assignments)])).toEqual(OK);
    p.sendTo(topic, 'b', { partition });
  }
  p.flush();
  expect(await logOf(topic)).toEqual(['0 a', '1 b', '2 b']);
  expect(grow(p.rk, [newPartitions(topic, 2), newPartitions(randomUUID(), 2)])).toEqual([
    'INVALID_PARTITIONS',
    'UNKNOWN_TOPIC_OR_PART',
  ]);
});

test('a topic that is deleted and made again, smaller, takes messages at once', async () => {
  const [p, topic] = [open({ 'enable.idempotence': true }), randomUUID()];
  const sendKeyed = (value) => {
    for (const key of 'abcdefgh') p.sendTo(topic, value, { key });
    p.flush();
  };
  create(p.rk, [newTopic(topic, 4)]);
  sendKeyed('old');
  expect(remove(p.rk, [topic, randomUUID()])).toEqual([...OK, 'UNKNOWN_TOPIC_OR_PART']);
  // With ZooKeeper, the name is free a moment after the reply.
  p.pollUntil(() => create(p.rk, [newTopic(topic)])[0] === 'NO_ERROR');
  sendKeyed('new');
  expect(await logOf(topic)).toEqual(Array(8).fill('0 new'));
});

testOnKafka()('properties and an assignment reach the broker', async () => {
  const [p, topic] = [open(), randomUUID()];
  const id = k.rd_kafka_controllerid(p.rk, WAIT_MS);
  const config = { 'message.timestamp.type': 'LogAppendTime' };
  expect(create(p.rk, [newTopic(topic, 2, -1, { config, assignments: [[id], [id]] })])).toEqual(OK);
  p.sendTo(topic, 'a', { partition: 1 });
  p.flush();
  expect(await readBack(topic)).toMatchObject([{ partition: 1, timestampType: 'logappend' }]);
});

test('refusals come by topic, and validate_only creates nothing', async () => {
  const [{ rk }, old, checked] = [open(), randomUUID(), randomUUID()];
  create(rk, [newTopic(old)]);
  expect(create(rk, [newTopic(checked)], { validate_only: 1 })).toEqual(OK);
  const results = topicsOf(request(rk, 'CreateTopics', [newTopic(old), newTopic(checked, 1, 9)]));
  expect(results.map(({ topic, err }) => [topic, k.rd_kafka_err2name(err)])).toEqual([
    [old, 'TOPIC_ALREADY_EXISTS'],
    [checked, 'INVALID_REPLICATION_FACTOR'],
  ]);
  expect(await admin.partitions(checked)).toEqual([]);
});

test('with no operation timeout, the work is still done', async () => {
  const p = open();
  for (const operation_timeout of [0, -1]) {
    const topic = randomUUID();
    expect(create(p.rk, [newTopic(topic)], { operation_timeout })).toEqual(OK);
    expect(await p.deliver(topic)).toBe(0);
    expect(remove(p.rk, [topic], { operation_timeout })).toEqual(OK);
    p.pollUntil(() => partitionsOf(p.rk, topic) === null);
  }
});

test('what an old broker cannot do is refused', () => {
  const [{ rk }, topic] = [open(), randomUUID()];
  const since = (least) => (release.isAtLeast(least) ? OK : '_UNSUPPORTED_FEATURE');
  expect(create(rk, [newTopic(randomUUID(), -1, -1)])).toEqual(since('2.4'));
  create(rk, [newTopic(topic)]);
  expect(grow(rk, [newPartitions(topic, 2)], { validate_only: 1 })).toEqual(since('1.0'));
});
