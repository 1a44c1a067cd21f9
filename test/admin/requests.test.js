const k = require('rdkafka-shim');
const { makeProducer } = require('../support/producer');
const { topicAdminOf } = require('../support/topic-admin');

const { create, grow, remove, newTopic, newPartitions, partitionsOf, request, topicsOf } =
  topicAdminOf(k);

const OK = ['NO_ERROR'];
const open = (properties) =>
  makeProducer({ 'test.mock.num.brokers': 3, ...properties }, { topic: null });
const failureOf = (event) =>
  `${k.rd_kafka_err2name(k.rd_kafka_event_error(event))} ${k.rd_kafka_event_error_string(event)}`;

test('a topic is created, grown and deleted', () => {
  const { rk } = open();
  const replicas = () => partitionsOf(rk, 'a')?.map((partition) => partition.replicas);
  expect(create(rk, [newTopic('a', 2, 2)])).toEqual(OK);
  expect(grow(rk, [newPartitions('a', 3, [[3, 2]])])).toEqual(OK);
  expect(replicas().join(' ')).toBe('1,2 2,3 3,2');
  expect(remove(rk, ['a'])).toEqual(OK);
  expect(replicas()).toBeUndefined();
});

test('a new topic takes defaults, an assignment and properties', () => {
  const p = open();
  const config = { 'message.timestamp.type': 'LogAppendTime' };
  const topics = [newTopic('a', -1, -1), newTopic('b', 1, -1, { assignments: [[3, 1]], config })];
  expect(create(p.rk, topics)).toEqual([...OK, ...OK]);
  expect(partitionsOf(p.rk, 'a').map(({ replica_cnt }) => replica_cnt)).toEqual([3, 3, 3, 3]);
  expect(partitionsOf(p.rk, 'b')).toMatchObject([{ leader: 3, replicas: [3, 1] }]);
  p.sendTo('b', 'value', { timestamp: 1000 });
  expect(k.rd_kafka_message_timestamp(p.flush()[0], null)).toBeGreaterThan(1000);
});

test('each topic has its own outcome, in the order of the request', () => {
  const { rk } = open();
  create(rk, [newTopic('old', 2)]);
  const wanted = [
    [newTopic('z'), 'z', 'NO_ERROR'],
    [newTopic('twice'), 'twice', 'INVALID_REQUEST'],
    [newTopic('old'), 'old', 'TOPIC_ALREADY_EXISTS'],
    [newTopic('twice'), 'twice', 'INVALID_REQUEST'],
    [newTopic('bad name'), 'bad name', 'TOPIC_EXCEPTION'],
    [newTopic('none', 0), 'none', 'INVALID_PARTITIONS'],
    [newTopic('wide', 1, 4), 'wide', 'INVALID_REPLICATION_FACTOR'],
    [newTopic('far', 1, -1, { assignments: [[9]] }), 'far', 'INVALID_REPLICA_ASSIGNMENT'],
    [newTopic('unset', 1, 1, { config: { 'retention.ms': null } }), 'unset', 'INVALID_CONFIG'],
  ];
  const event = request(
    rk,
    'CreateTopics',
    wanted.map(([topic]) => topic),
  );
  const count = k.cell();
  const results = k.rd_kafka_CreateTopics_result_topics(event, count);
  k.rd_kafka_event_destroy(event);
  expect(count.value).toBe(wanted.length);
  expect(
    results.map((one) => [
      k.rd_kafka_topic_result_name(one),
      k.rd_kafka_err2name(k.rd_kafka_topic_result_error(one)),
    ]),
  ).toEqual(wanted.map(([, ...outcome]) => outcome));
  expect([0, 2, 6].map((at) => k.rd_kafka_topic_result_error_string(results[at]))).toEqual([
    null,
    k.rd_kafka_err2str(k.RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS),
    'The replication factor must be from 1 to 3',
  ]);
  expect(
    grow(rk, [newPartitions('old', 2), newPartitions('gone', 2), newPartitions('z', 3, [[1]])]),
  ).toEqual(['INVALID_PARTITIONS', 'UNKNOWN_TOPIC_OR_PART', 'INVALID_REPLICA_ASSIGNMENT']);
  expect(remove(rk, ['gone', 'old'])).toEqual(['UNKNOWN_TOPIC_OR_PART', 'NO_ERROR']);
});

test('validate_only changes nothing, and cannot delete by mistake', () => {
  const { rk } = open();
  const dry = { validate_only: true };
  create(rk, [newTopic('old')]);
  expect(create(rk, [newTopic('new'), newTopic('old')], dry)).toEqual([
    ...OK,
    'TOPIC_ALREADY_EXISTS',
  ]);
  expect(grow(rk, [newPartitions('old', 2)], dry)).toEqual(OK);
  expect(remove(rk, ['old'], dry)).toBe('_INVALID_ARG');
  expect([partitionsOf(rk, 'new'), partitionsOf(rk, 'old').length]).toEqual([null, 1]);
});

describe('the controller', () => {
  test('is followed when it moves, and when its broker is removed', () => {
    const { rk, cluster } = open();
    create(rk, [newTopic('a')]);
    cluster.native.setController(3);
    expect(grow(rk, [newPartitions('a', 2)])).toEqual(OK);
    k.rd_kafka_mock_broker_decommission(cluster, 3);
    expect(create(rk, [newTopic('b')])).toEqual(OK);
    expect(k.rd_kafka_controllerid(rk, 0)).toBe(1);
  });

  test('is not looked for if the options name a broker', () => {
    const { rk } = open();
    expect(create(rk, [newTopic('a')], { broker: 2 })).toEqual(['NOT_CONTROLLER']);
    expect(create(rk, [newTopic('a')], { broker: 1 })).toEqual(OK);
  });

  test('is asked again after a lost reply, which the error then mentions', () => {
    const { rk, cluster } = open();
    cluster.native.pushFault(1, k.RD_KAFKAP_CreateTopics, k.RD_KAFKA_RESP_ERR__TRANSPORT, 0, true);
    const [{ err, errstr }] = topicsOf(request(rk, 'CreateTopics', [newTopic('a')]));
    expect(err).toBe(k.RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS);
    expect(errstr).toContain('an earlier attempt');
  });
});

describe('a whole request fails', () => {
  const failure = (rk, topics, settings) =>
    failureOf(request(rk, 'CreateTopics', topics, settings));

  test('with the cause of its timeout', () => {
    const { rk } = makeProducer({ 'bootstrap.servers': '', 'socket.timeout.ms': 20 });
    expect(failure(rk, [newTopic('a')])).toMatch(/^_TIMED_OUT .*was not.*bootstrap\.servers/);
  });

  test('if it is empty or too large', () => {
    const { rk } = open();
    const long = 'x'.repeat(32_768);
    expect(failure(rk, [])).toMatch(/^_INVALID_ARG .*no topic/);
    for (const topic of [newTopic(long), newTopic('a', 1, 1, { config: { name: long } })])
      expect(failure(rk, [topic])).toMatch(/^_INVALID_ARG .*32767 bytes/);
    expect(failure(rk, Array(200).fill(newTopic(long.slice(1))))).toMatch(/4000000 bytes/);
    expect(remove(rk, [long])).toBe('_INVALID_ARG');
  });

  test('if the broker is too old for it', () => {
    const { cluster } = open();
    k.rd_kafka_mock_set_apiversion(cluster, k.RD_KAFKAP_CreateTopics, 0, 2);
    k.rd_kafka_mock_set_apiversion(cluster, k.RD_KAFKAP_CreatePartitions, -1, -1);
    const brokers = k.rd_kafka_mock_cluster_bootstraps(cluster);
    const { rk } = makeProducer({ 'bootstrap.servers': brokers }, { topic: null });
    for (const topic of [newTopic('a', -1, 1), newTopic('a', 1, -1)])
      expect(failure(rk, [topic])).toMatch(/^_UNSUPPORTED_FEATURE .*Kafka 2\.4/);
    expect(create(rk, [newTopic('a', 1, -1, { assignments: [[2]] })])).toEqual(OK);
    expect(failureOf(request(rk, 'CreatePartitions', [newPartitions('a', 2)]))).toMatch(
      /^_UNSUPPORTED_FEATURE .*Kafka 1\.0/,
    );
  });
});

test('a producer that was told that a topic is unknown can use it as soon as it has made it', () => {
  const p = open({ 'allow.auto.create.topics': false, 'topic.metadata.propagation.max.ms': 0 });
  const to = p.openTopic('a');
  p.send('too early', { to });
  p.pollUntil(() => p.send('refused', { to }) === -1);
  p.flush().length = 0;
  create(p.rk, [newTopic('a')]);
  expect(p.send('first', { to })).toBe(0);
  grow(p.rk, [newPartitions('a', 2)]);
  expect(p.send('second', { to, partition: 1 })).toBe(0);
  expect(p.flush().map(({ err }) => err)).toEqual([0, 0]);
  expect([p.stored(0, 'a').includes('first'), p.stored(1, 'a')]).toEqual([true, ['second']]);
});
