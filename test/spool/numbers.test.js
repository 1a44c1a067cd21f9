// The spool's numbers: from the call, in the statistics, and through OpenTelemetry.
const { setTimeout: sleep } = require('node:timers/promises');
const k = require('rdkafka-shim');
const { instrument } = require('rdkafka-shim/opentelemetry');
const { numbers } = require('../facades/fixture');
const { confWith } = require('../support/conf');
const { makeProducer, until } = require('../support/producer');
const { startTelemetry } = require('../support/telemetry');
const { makeSpool, OFFLINE } = require('./fixture');

const VALUES = numbers(300).map((number) => number.padEnd(100));
const EMPTY = { messages: 0, bytes: 0, oldest_age_ms: 0, inherited: 0 };
const statsOf = ({ rk }) => k.rd_kafka_spool_stats(rk);

async function firstStatistics(open) {
  const p = open({ 'statistics.interval.ms': 10 }, { keepsStats: true });
  return JSON.parse(
    await until(
      () => p.stats[0],
      () => k.rd_kafka_poll_async(p.rk, 10),
    ),
  );
}

test('without a spool there are none', async () => {
  expect(statsOf(makeProducer())).toBeNull();
  expect(await firstStatistics(makeProducer)).not.toHaveProperty('spool');
});

test('they follow the backlog as it grows and drains', async () => {
  const spool = makeSpool({ 'queue.spool.max.kbytes': 1024, 'reconnect.backoff.max.ms': 100 });
  spool.mock.down();
  const p = spool.open();
  expect(statsOf(p)).toMatchObject({ ...EMPTY, failed: 0, directory: spool.directory });
  const start = performance.now();
  for (const value of VALUES) p.send(value, { key: 'key' });
  await sleep(50);
  const stats = statsOf(p);
  expect(stats).toMatchObject({ messages: 300, bytes: 300 * 103, disk_bytes_max: 1024 * 1024 });
  expect(stats.oldest_age_ms).toBeGreaterThanOrEqual(45);
  expect(stats.oldest_age_ms).toBeLessThanOrEqual(performance.now() - start + 5);
  expect(Math.abs(stats.disk_bytes - spool.bytes())).toBeLessThan(4096);
  spool.mock.up();
  p.flush();
  expect(statsOf(p)).toMatchObject(EMPTY);
});

test('the age is that of the oldest message that still waits', async () => {
  const spool = makeSpool();
  const p = spool.open();
  await p.sendAsync('delivered');
  await sleep(100);
  spool.mock.down();
  const start = performance.now();
  p.send('waits');
  expect(statsOf(p).oldest_age_ms).toBeLessThanOrEqual(performance.now() - start + 5);
});

test.each(['leave', 'leaveByKill'])('they are right at once after a restart: %s', async (way) => {
  const spool = makeSpool({ 'queue.spool.max.kbytes': 256 });
  const start = Date.now();
  await spool[way](VALUES);
  await sleep(50);
  const p = spool.open(OFFLINE);
  const stats = statsOf(p);
  expect(stats).toMatchObject({ messages: 300, inherited: 300 });
  // Until the backlog has been read, its bytes are an estimate.
  expect(Math.abs(stats.bytes - 30_000)).toBeLessThan(300);
  expect(stats.oldest_age_ms).toBeGreaterThanOrEqual(45);
  expect(stats.oldest_age_ms).toBeLessThanOrEqual(Date.now() - start + 5);
  p.send('own');
  await until(() => statsOf(p).bytes === 30_003);
  const attached = k.rd_kafka_attach(k.rd_kafka_share(p.rk), confWith());
  expect(k.rd_kafka_spool_stats(attached)).toMatchObject({ messages: 301, inherited: 0 });
  k.rd_kafka_destroy(attached);
  k.rd_kafka_purge(p.rk, k.RD_KAFKA_PURGE_F_QUEUE);
  expect(statsOf(p)).toMatchObject(EMPTY);
});

test('the statistics have them, and count failed messages apart', async () => {
  const spool = makeSpool();
  spool.leave(['refused']);
  spool.mock.fail(k.RD_KAFKAP_Produce, k.RD_KAFKA_RESP_ERR_INVALID_RECORD);
  spool.drain();
  spool.leave(VALUES);
  const open = (properties, options) => spool.open({ ...OFFLINE, ...properties }, options);
  expect((await firstStatistics(open)).spool).toEqual({
    messages: 300,
    bytes: 30_000,
    disk_bytes: expect.any(Number),
    disk_bytes_max: 2 ** 30,
    oldest_age_ms: expect.any(Number),
    failed: 1,
  });
});

test('OpenTelemetry has them as gauges, and counts inherited messages as queued', async () => {
  const { samples } = startTelemetry();
  const valuesOf = async (name) =>
    (await samples(`rdkafka_shim_${name}`)).map(({ value }) => value);
  const spool = makeSpool({ 'reconnect.backoff.max.ms': 100 });
  spool.leave(VALUES);
  spool.mock.down();
  const p = spool.open({}, { configure: (conf) => instrument(conf) });
  expect(await valuesOf('queue_messages')).toEqual([300]);
  for (const name of ['messages', 'bytes', 'disk_bytes', 'disk_bytes_max', 'failed'])
    expect(await valuesOf(`spool_${name}`)).toEqual([statsOf(p)[name]]);
  expect((await valuesOf('spool_oldest_age_ms'))[0]).toBeGreaterThan(0);
  p.send('own');
  expect(await valuesOf('queue_messages')).toEqual([300, 1]);
  spool.mock.up();
  p.flush();
  expect(await valuesOf('queue_messages')).toEqual([0, 0]);
  expect(await valuesOf('spool_messages')).toEqual([0]);
});

test('a producer that is destroyed takes its inherited messages off the queue depth', async () => {
  const { samples } = startTelemetry();
  const spool = makeSpool(OFFLINE);
  spool.leave(VALUES);
  const open = () => spool.open({}, { configure: (conf) => instrument(conf) });
  k.rd_kafka_destroy(open().rk);
  open();
  expect(await samples('rdkafka_shim_queue_messages')).toMatchObject([{ value: 300 }]);
});
