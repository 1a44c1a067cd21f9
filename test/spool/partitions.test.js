// Partitions do not wait for each other, or for a poll.
const k = require('rdkafka-shim');
const { numbers } = require('../facades/fixture');
const { blockUntil } = require('../support/producer');
const { logOf, makeSpool, OFFLINE } = require('./fixture');

const SMALL_QUEUE = { 'queue.buffering.max.messages': 20 };
// Partition 1 is led by broker 2.
const TWO_BROKERS = { partitions: 2, brokers: 2 };

test('a broker that is down holds back no other, also for messages that had no partition', () => {
  const spool = makeSpool({ ...SMALL_QUEUE, 'reconnect.backoff.max.ms': 100 }, TWO_BROKERS);
  const first = spool.open(OFFLINE);
  for (const key of numbers(1000)) first.send(key, { key });
  k.rd_kafka_destroy(first.rk);

  spool.mock.down(2);
  const p = spool.open();
  p.send('new', { partition: 0 });
  p.pollUntil(() => spool.mock.stored(0).includes('new'));
  const healthy = spool.mock.stored(0);
  spool.mock.up(2);
  p.flush();
  expect(spool.mock.stored(0)).toEqual(healthy);
  const isIn = (key) => healthy.includes(key);
  expect(healthy).toEqual([...numbers(1000).filter(isIn), 'new']);
  expect(spool.mock.stored(1)).toEqual(numbers(1000).filter((key) => !isIn(key)));
});

test("a stuck partition's messages take only their own room, and keep their order", () => {
  const spool = makeSpool({ ...SMALL_QUEUE, 'queue.spool.max.kbytes': 512 }, TWO_BROKERS);
  spool.mock.down(2);
  const p = spool.open();
  const flags = k.RD_KAFKA_MSG_F_BLOCK;
  for (const number of numbers(1500)) {
    const isStuck = number % 20 === 0;
    const value = isStuck ? number : number.padEnd(1000);
    expect(p.send(value, { flags, partition: isStuck ? 1 : 0 })).toBe(0);
  }
  expect(spool.bytes()).toBeLessThanOrEqual(512 * 1024);
  k.rd_kafka_destroy(p.rk);
  spool.mock.up(2);
  expect(spool.drain().errors).toEqual([]);
  expect(spool.mock.stored(1)).toEqual(numbers(1500).filter((number) => number % 20 === 0));
  expect(spool.mock.stored(0).map(Number)).toEqual(
    numbers(1500)
      .map(Number)
      .filter((number) => number % 20 !== 0),
  );
});

test('a timeout holds behind a backlog that has none', async () => {
  const spool = makeSpool({ 'queue.buffering.max.messages': 2 });
  spool.leave(numbers(100));
  k.rd_kafka_mock_partition_set_leader(spool.mock.cluster, 'events', 0, -1);
  const p = spool.open({ 'message.timeout.ms': 100 });
  await expect(p.sendAsync('urgent')).rejects.toMatchObject({
    code: k.RD_KAFKA_RESP_ERR__MSG_TIMED_OUT,
    rkmessage: { len: 6 },
  });
  expect(p.reports).toHaveLength(1);
});

test('a program that never polls has its messages sent, and is told that reports wait', () => {
  const spool = makeSpool(SMALL_QUEUE);
  const p = spool.open();
  for (const value of numbers(200)) expect(p.send(value)).toBe(0);
  blockUntil(() => spool.mock.stored().length === 200);
  expect(p.flush()).toHaveLength(200);
  expect(logOf(p)).toContain('wait for a poll');
});
