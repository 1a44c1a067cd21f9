// What an operator can mend waits in the spool, and only a refused record is set aside.
const k = require('rdkafka-shim');
const { mockCluster, numbers, TOPIC } = require('../facades/fixture');
const { logOf, makeSpool, OFFLINE } = require('./fixture');

const QUICK = { 'retry.backoff.ms': 10, 'retry.backoff.max.ms': 20 };
const DENIED = k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
const VALUES = numbers(50);

const errorOf = (p, err) => {
  p.pollUntil(() => p.errors.some((error) => error.err === err));
  return p.errors.find((error) => error.err === err).reason;
};

test.each([
  ['denied', DENIED],
  ['missing', k.RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART],
])('messages for a %s topic wait, also across a restart, and the error says why', (_, err) => {
  const spool = makeSpool({ ...QUICK, 'topic.metadata.propagation.max.ms': 1 });
  spool.leave(VALUES);
  k.rd_kafka_mock_topic_set_error(spool.mock.cluster, TOPIC, err);
  const first = spool.open();
  expect(errorOf(first, err)).toMatch(/^50 message.* for topic "events" wait in the spool/);
  k.rd_kafka_destroy(first.rk);

  const second = spool.open();
  errorOf(second, err);
  k.rd_kafka_mock_topic_set_error(spool.mock.cluster, TOPIC, 0);
  expect(second.flush().filter((m) => m.err === 0)).toHaveLength(50);
  expect([first.reports, second.errors.length, spool.mock.stored()]).toEqual([[], 1, VALUES]);
});

test.each([
  ['TOPIC_AUTHORIZATION_FAILED', 'auto'],
  ['POLICY_VIOLATION', 'false'],
  ['UNKNOWN', 'true'],
  ['NOT_ENOUGH_REPLICAS', 'false'],
])('a batch that gets %s is sent again, whatever `retries` says', (name, idempotence) => {
  const spool = makeSpool({ ...QUICK, retries: 1, 'enable.idempotence': idempotence });
  spool.leave(VALUES);
  spool.mock.fail(k.RD_KAFKAP_Produce, ...Array(4).fill(k[`RD_KAFKA_RESP_ERR_${name}`]));
  expect(spool.drain().reports.filter((m) => m.err === 0)).toHaveLength(50);
  expect(spool.mock.stored()).toEqual(VALUES);
});

test('a message waits for the partition that its caller named, and holds back no other', async () => {
  const spool = makeSpool({ 'topic.metadata.propagation.max.ms': 1 });
  const first = spool.open(OFFLINE);
  first.send('named', { partition: 1 });
  first.send('other', { partition: 0 });
  k.rd_kafka_destroy(first.rk);
  const p = spool.open();
  expect(errorOf(p, k.RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION)).toContain('Partition 1 does not');
  p.pollUntil(() => p.reports.length === 1);
  k.rd_kafka_destroy(p.rk);

  const grown = mockCluster({ partitions: 2 });
  spool.drain({ 'bootstrap.servers': grown.address });
  expect([spool.mock.stored(), grown.stored(1)]).toEqual([['other'], ['named']]);
});

test.each([
  ['a built-in partitioner', () => {}, expect.any(Number)],
  [
    'a callback',
    (conf) => {
      const topicConf = k.rd_kafka_topic_conf_new();
      k.rd_kafka_topic_conf_set_partitioner_cb(topicConf, (_rkt, _key, _len, count) => count - 1);
      k.rd_kafka_conf_set_default_topic_conf(conf, topicConf);
    },
    1,
  ],
])(
  'a message that %s placed is placed again if its partition is gone',
  (_, configure, partition) => {
    const spool = makeSpool({ 'topic.metadata.propagation.max.ms': 1 }, { partitions: 6 });
    const first = spool.open({}, { configure });
    first.send('learns the partitions');
    first.flush();
    spool.mock.down();
    for (const key of VALUES) first.send(key, { key });
    k.rd_kafka_destroy(first.rk);

    const fewer = mockCluster({ partitions: 2 });
    const { reports } = spool.drain({ 'bootstrap.servers': fewer.address }, { configure });
    expect(reports).toMatchObject(Array(50).fill({ err: 0, partition }));
    expect([...fewer.stored(0), ...fewer.stored(1)].sort()).toEqual(VALUES.toSorted());
  },
);

test('a refused record is set aside alone, with its error, and is never removed or sent', () => {
  const spool = makeSpool({ 'message.max.bytes': 3_000_000, 'batch.size': 3_000_000 });
  const tooLarge = 'refused'.padEnd(2_000_000, '.');
  spool.leave(VALUES.toSpliced(20, 0, tooLarge));
  const p = spool.drain();
  expect(p.reports.filter((m) => m.err !== 0)).toMatchObject([
    { err: k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, len: tooLarge.length },
  ]);
  expect(logOf(p)).toMatch(/1 message\(s\) were refused, and are set aside.*"events"/);

  const next = spool.open();
  k.rd_kafka_purge(next.rk, k.RD_KAFKA_PURGE_F_QUEUE);
  expect(next.flush()).toEqual([]);
  k.rd_kafka_destroy(next.rk);
  expect(logOf(next)).toContain('1 failed message(s) are set aside');
  expect(spool.mock.stored()).toEqual(VALUES);
  expect(spool.snapshot().some(([, bytes]) => bytes.includes(tooLarge))).toBe(true);
});

test('messages for a name that no topic can have are set aside', () => {
  const spool = makeSpool();
  spool.leave(['never']);
  k.rd_kafka_mock_topic_set_error(spool.mock.cluster, TOPIC, k.RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION);
  expect(spool.drain().reports).toMatchObject([{ err: k.RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION }]);
  expect(logOf(spool.drain())).toContain('1 failed message(s) are set aside');
});

test('under the gapless guarantee a refused batch stays, and the next producer leaves no gap', () => {
  const spool = makeSpool({
    'enable.idempotence': true,
    'enable.gapless.guarantee': true,
    'batch.num.messages': 10,
  });
  spool.leave(VALUES);
  spool.mock.fail(k.RD_KAFKAP_Produce, 0, k.RD_KAFKA_RESP_ERR_INVALID_RECORD);
  const p = spool.open();
  expect(k.rd_kafka_flush(p.rk, -1)).toBe(k.RD_KAFKA_RESP_ERR__FATAL);
  k.rd_kafka_destroy(p.rk);
  expect(logOf(p)).toContain('After the fatal error, 40 message(s) stay');
  spool.drain();
  expect(spool.mock.stored()).toEqual(VALUES);
});
