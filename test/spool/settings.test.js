// The next producer sends a message as its first would have.
const k = require('rdkafka-shim');
const { isPending, numbers, TOPIC } = require('../facades/fixture');
const { logOf, makeSpool, OFFLINE } = require('./fixture');

const VALUES = numbers(20).map((number) => number.padEnd(1000));

async function batchesOfDrain(spool, properties, own = []) {
  const tap = await spool.mock.tap();
  const p = spool.open({ ...tap.conf, ...properties });
  for (const value of own) p.send(value);
  await p.flushAsync();
  return tap.batches();
}

test('codec, acks and idempotence stay with each message, in one partition and in order', async () => {
  const spool = makeSpool();
  spool.leave(VALUES, { 'compression.codec': 'gzip' });
  spool.leave(VALUES, { acks: 1, 'enable.idempotence': false });
  const own = { acks: 1, 'enable.idempotence': false, 'compression.codec': 'snappy' };
  expect(await batchesOfDrain(spool, own, VALUES.slice(0, 1))).toMatchObject([
    { count: 20, codec: 'gzip', acks: -1, isIdempotent: true },
    { count: 20, codec: 'none', acks: 1, isIdempotent: false },
    { count: 1, codec: 'snappy', acks: 1, isIdempotent: false },
  ]);
});

test('the size limit stays', async () => {
  const spool = makeSpool();
  spool.leave(VALUES, { 'message.max.bytes': 5000 });
  const batches = await batchesOfDrain(spool);
  expect(batches.map(({ count }) => count)).toEqual([4, 4, 4, 4, 4]);
});

test('a message that fits the broker only when compressed is sent by a producer with other flags', () => {
  const spool = makeSpool();
  const large = 'x'.repeat(2_000_000);
  spool.leave([large], { 'message.max.bytes': 3_000_000, 'compression.codec': 'gzip' });
  expect(spool.drain().reports).toMatchObject([{ err: 0, len: large.length }]);
});

test("the next producer's timeout does not apply", async () => {
  const spool = makeSpool();
  spool.leave(VALUES);
  const hasty = spool.open({ ...OFFLINE, 'message.timeout.ms': 20, 'linger.ms': 0 });
  await expect(hasty.sendAsync('own')).rejects.toMatchObject({
    code: k.RD_KAFKA_RESP_ERR__MSG_TIMED_OUT,
  });
  k.rd_kafka_destroy(hasty.rk);
  spool.drain();
  expect(spool.mock.stored()).toEqual(VALUES);
});

test('a codec that the broker refuses is dropped', () => {
  const spool = makeSpool({ 'retry.backoff.ms': 10 });
  spool.leave(VALUES, { 'compression.codec': 'gzip' });
  spool.mock.fail(k.RD_KAFKAP_Produce, k.RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE);
  return expect(batchesOfDrain(spool)).resolves.toMatchObject([
    { codec: 'gzip' },
    { codec: 'none' },
  ]);
});

describe('a message that its partitioner callback had yet to place', () => {
  function byOpaque() {
    const topicConf = k.rd_kafka_topic_conf_new();
    k.rd_kafka_topic_conf_set_partitioner_cb(
      topicConf,
      (_rkt, _key, _len, count, _topicOpaque, opaque) => opaque % count,
    );
    return topicConf;
  }

  function leaveUnplaced() {
    const spool = makeSpool({}, { partitions: 3 });
    const first = spool.open(OFFLINE, { topic: null });
    const to = k.rd_kafka_topic_new(first.rk, TOPIC, byOpaque());
    for (const opaque of [2, 5, 8]) first.send(String(opaque), { to, key: `k${opaque}`, opaque });
    k.rd_kafka_destroy(first.rk);
    return spool;
  }

  test("is placed by the default topic conf's", () => {
    const spool = leaveUnplaced();
    const configure = (conf) => k.rd_kafka_conf_set_default_topic_conf(conf, byOpaque());
    spool.drain({}, { topic: null, configure });
    expect(spool.mock.stored(2)).toEqual(['2', '5', '8']);
  });

  test('otherwise waits until the program opens its topic', async () => {
    const spool = leaveUnplaced();
    const p = spool.open({}, { topic: null });
    p.pollUntil(() => logOf(p).includes('the topic has not been opened'));
    const flushed = p.flushAsync();
    expect(await isPending(flushed)).toBe(true);
    k.rd_kafka_topic_new(p.rk, TOPIC, byOpaque());
    await flushed;
    expect(spool.mock.stored(2)).toEqual(['2', '5', '8']);
  });
});
