// What the next producer on a directory does with what the last one left.
const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const k = require('rdkafka-shim');
const { mockCluster, numbers } = require('../facades/fixture');
const { runProcess } = require('../support/elsewhere');
const { RUN_MS } = require('../support/patience');
const { blockUntil, makeProducer, textOf } = require('../support/producer');
const { ABORTING_ENV } = require('../support/sanitizer');
const { auditKills, killRepeatedly } = require('../support/spool-kills');
const { logOf, makeSpool, OFFLINE } = require('./fixture');

const IDEMPOTENT = { 'enable.idempotence': true };

test.each(['kill', 'crash', 'exit', 'throw', 'destroy'])(
  'accepted messages outlive a %s',
  async (ending) => {
    const spool = makeSpool();
    const main = ({ conf, ending }) => {
      const p = makeProducer(conf);
      for (let i = 0; i < 1000; i++) p.send(String(i));
      if (ending === 'kill') process.kill(process.pid, 'SIGKILL');
      if (ending === 'crash') process.abort();
      if (ending === 'exit') process.exit(0);
      if (ending === 'throw') throw new Error('uncaught');
      k.rd_kafka_destroy(p.rk);
    };
    const env = ending === 'crash' ? ABORTING_ENV : {};
    const data = { conf: { ...spool.conf, ...OFFLINE }, ending };
    const { stderr } = await runProcess(main, data, RUN_MS, env);
    if (ending === 'exit') expect(stderr).toContain('1000 message(s) stay in the spool');
    spool.drain();
    expect(spool.mock.stored()).toEqual(numbers(1000));
    expect(spool.files('.messages')).toEqual([]);
  },
);

test('each message keeps its fields, and comes before new ones', () => {
  const spool = makeSpool({}, { partitions: 3 });
  const first = spool.open(OFFLINE);
  const headers = [
    { name: 'trace', value: Buffer.from([0, 255]) },
    { name: 'none', value: null },
  ];
  first.sendTo('events', 'old', { key: 'k', partition: 2, timestamp: 12345, headers });
  first.sendTo('events', null, { key: '', partition: 2 });
  const acceptedBy = Date.now();
  k.rd_kafka_destroy(first.rk);
  expect(logOf(first)).toContain('2 message(s) stay in the spool');

  blockUntil(() => Date.now() > acceptedBy + 20);
  const next = spool.open();
  next.send('new', { partition: 2 });
  next.flush();
  const [old, tombstone, fresh] = spool.mock.records(2);
  expect(old).toEqual({
    offset: 0,
    key: Buffer.from('k'),
    payload: Buffer.from('old'),
    timestamp: 12345,
    headers,
  });
  expect(tombstone).toMatchObject({ key: Buffer.alloc(0), payload: null });
  expect(tombstone.timestamp).toBeLessThan(acceptedBy + 20);
  expect(textOf(fresh)).toBe('new');
});

test('a key goes where the partitioner of its first producer puts it', () => {
  const spool = makeSpool({}, { partitions: 7 });
  const sendKeys = (p, name) => {
    const to = p.openTopic(name, { partitioner: 'murmur2' });
    for (const key of numbers(50)) p.send(key, { to, key });
    return p;
  };
  for (const name of ['spooled', 'direct'])
    k.rd_kafka_mock_topic_create(spool.mock.cluster, name, 7, 1);
  k.rd_kafka_destroy(sendKeys(spool.open(OFFLINE), 'spooled').rk);
  sendKeys(spool.open(), 'direct').flush();
  const placed = (name) => numbers(7).map((index) => spool.mock.stored(Number(index), name));
  expect(placed('spooled')).toEqual(placed('direct'));
});

test('a numeric opaque comes back, any other is null, and outq_len counts them all', async () => {
  const spool = makeSpool();
  const first = spool.open(OFFLINE);
  for (const opaque of [7, -0.5, { id: 1 }, 'text', undefined]) first.send('a', { opaque });
  const awaited = first.sendAsync('a', { opaque: 8 });
  k.rd_kafka_destroy(first.rk);
  await expect(awaited).rejects.toThrow('stays in the spool');
  expect(first.reports).toEqual([]);

  const next = spool.open();
  expect(k.rd_kafka_outq_len(next.rk)).toBeGreaterThanOrEqual(6);
  expect(next.flush().map((m) => [m.err, m.offset, m._private])).toEqual(
    [7, -0.5, null, null, null, 8].map((opaque, offset) => [0, offset, opaque]),
  );
});

describe('a batch whose reply never came', () => {
  function leaveInFlight(spool, timestamp = 0) {
    const p = spool.open();
    p.send('settled');
    p.flush();
    k.rd_kafka_mock_broker_push_request_error_rtts(
      spool.mock.cluster,
      1,
      k.RD_KAFKAP_Produce,
      1,
      0,
      600_000,
    );
    p.sendTo('events', 'in flight', { timestamp });
    blockUntil(() => spool.mock.stored().length === 2);
    k.rd_kafka_destroy(p.rk);
  }

  test('is stored once with idempotence', () => {
    const spool = makeSpool(IDEMPOTENT);
    leaveInFlight(spool);
    expect(spool.drain().reports).toMatchObject([{ err: 0, offset: 1 }]);
    expect(spool.mock.stored()).toEqual(['settled', 'in flight']);
  });

  test('is stored again without it', () => {
    const spool = makeSpool({ 'enable.idempotence': false });
    leaveInFlight(spool);
    expect(logOf(spool.drain())).toContain('may repeat');
    expect(spool.mock.stored()).toEqual(['settled', 'in flight', 'in flight']);
  });

  test('is said to be at risk if its timestamp is over a day old', () => {
    for (const hours of [23, 25]) {
      const spool = makeSpool(IDEMPOTENT);
      leaveInFlight(spool, Date.now() - hours * 3_600_000);
      expect(logOf(spool.drain()).includes('timestamps are over a day old')).toBe(hours > 24);
    }
  });

  test('goes to another cluster with a warning', () => {
    const spool = makeSpool(IDEMPOTENT);
    leaveInFlight(spool);
    const other = mockCluster();
    expect(logOf(spool.drain({ 'bootstrap.servers': other.address }))).toContain(
      '1 message(s) may repeat',
    );
    expect(other.stored()).toEqual(['in flight']);
  });
});

test('purged and failed messages do not return', () => {
  const spool = makeSpool({ 'queue.buffering.max.messages': 2 });
  const offline = spool.open(OFFLINE);
  for (const value of numbers(10)) offline.send(value);
  k.rd_kafka_purge(offline.rk, k.RD_KAFKA_PURGE_F_QUEUE);
  expect(offline.flush().map((m) => m.err)).toEqual(
    Array(10).fill(k.RD_KAFKA_RESP_ERR__PURGE_QUEUE),
  );
  k.rd_kafka_destroy(offline.rk);

  spool.leave(['refused']);
  spool.mock.fail(k.RD_KAFKAP_Produce, k.RD_KAFKA_RESP_ERR_INVALID_RECORD);
  expect(spool.drain().reports).toMatchObject([{ err: k.RD_KAFKA_RESP_ERR_INVALID_RECORD }]);
  expect(spool.drain().reports).toEqual([]);
  expect(spool.mock.stored()).toEqual([]);
});

test('after a fatal error the messages stay, and flush says so', () => {
  const spool = makeSpool(IDEMPOTENT);
  const p = spool.open(OFFLINE);
  p.send('kept');
  k.rd_kafka_test_fatal_error(p.rk, k.RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER, 'test');
  expect(k.rd_kafka_flush(p.rk, -1)).toBe(k.RD_KAFKA_RESP_ERR__FATAL);
  k.rd_kafka_destroy(p.rk);
  expect(p.reports).toEqual([]);
  spool.drain();
  expect(spool.mock.stored()).toEqual(['kept']);
});

test('message.timeout.ms is 0 unless set, and then counts across restarts', async () => {
  const spool = makeSpool();
  spool.leave(['patient']);
  spool.leave(['hasty'], { 'message.timeout.ms': 300 });
  await sleep(400);
  const outcomes = spool.drain().reports.map((m) => [textOf(m), m.err]);
  expect(Object.fromEntries(outcomes)).toMatchObject({ patient: 0 });
  expect(spool.mock.stored()).toEqual(['patient']);
});

test('what is inherited keeps the process alive until it is delivered', async () => {
  const spool = makeSpool();
  spool.leave(numbers(5));
  const { status } = await runProcess(
    (conf) => void makeProducer(conf, { topic: null }),
    spool.conf,
  );
  expect([status, spool.mock.stored()]).toEqual([0, numbers(5)]);
});

test(
  'a producer that is killed again and again loses, repeats and reorders nothing',
  async () => {
    const { mock, directory } = makeSpool({}, { partitions: 3 });
    fs.mkdirSync(directory, { recursive: true });
    k.rd_kafka_mock_broker_set_rtt(mock.cluster, 1, 10);
    const accepted = await killRepeatedly({
      kills: 5,
      folder: directory,
      brokers: mock.address,
      topic: 'events',
    });
    expect(
      auditKills(
        accepted,
        [0, 1, 2].map((index) => mock.stored(index)),
      ),
    ).toEqual([]);
  },
  6 * RUN_MS,
);
