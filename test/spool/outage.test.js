// The limits of disk and memory while no broker answers.
const k = require('rdkafka-shim');
const { isPending, numbers } = require('../facades/fixture');
const { runProcess } = require('../support/elsewhere');
const { makeProducer, until } = require('../support/producer');
const { unlessSanitized } = require('../support/sanitizer');
const { makeSpool, OFFLINE } = require('./fixture');

const SMALL = { 'queue.spool.max.kbytes': 256, 'reconnect.backoff.max.ms': 100 };
const valueOf = (number) => String(number).padEnd(500);

function fill(p) {
  let count = 0;
  while (p.send(valueOf(count)) === 0) count++;
  expect(k.errno()).toBe(k.ENOBUFS);
  return count;
}

test('queue.buffering.max.* refuse no message with a numeric opaque, and each keeps its turn', () => {
  const spool = makeSpool({
    'queue.buffering.max.messages': 10,
    'queue.buffering.max.kbytes': 1,
    'enable.idempotence': true,
  });
  spool.mock.down();
  const p = spool.open();
  const values = [...numbers(500), 'x'.repeat(5000)];
  for (const [opaque, value] of values.entries()) expect(p.send(value, { opaque })).toBe(0);
  expect(k.rd_kafka_outq_len(p.rk)).toBeGreaterThanOrEqual(values.length);
  spool.mock.up();
  expect(p.flush().map((m) => values[m._private])).toEqual(values);
  expect(spool.mock.stored()).toEqual(values);
});

test.each([
  ['queue.buffering.max.messages', 10],
  ['queue.buffering.max.kbytes', 5],
])('%s bounds the messages that keep something in JavaScript', async (limit, value) => {
  const spool = makeSpool({ [limit]: value });
  spool.mock.down();
  const p = spool.open();
  for (let i = 0; i < 10; i++) expect(p.send(valueOf(i), { opaque: { i } })).toBe(0);
  expect([p.send(valueOf(0), { opaque: {} }), k.errno()]).toEqual([-1, k.ENOBUFS]);
  expect(p.send(valueOf(10), { opaque: 10 })).toBe(0);
  const awaited = p.sendAsync(valueOf(11));
  expect(await isPending(awaited)).toBe(true);
  spool.mock.up();
  await awaited;
  expect(spool.mock.stored().map(Number)).toEqual(numbers(12).map(Number));
});

test('a spool whose limit was lowered has the room of a new one, once it is drained', () => {
  const lowered = makeSpool();
  lowered.leave(numbers(2000).map(valueOf));
  lowered.drain(SMALL);
  const room = fill(lowered.open({ ...SMALL, ...OFFLINE }));
  expect(room).toBe(fill(makeSpool(SMALL).open(OFFLINE)));
  expect(lowered.bytes()).toBeLessThanOrEqual(256 * 1024);
});

test('a full spool gives ENOBUFS, an awaited send waits, and the space comes back', async () => {
  const spool = makeSpool(SMALL);
  spool.mock.down();
  const p = spool.open();
  const count = fill(p);
  expect(count * 500).toBeGreaterThan(128 * 1024);
  expect(spool.bytes()).toBeLessThanOrEqual(256 * 1024);
  const awaited = p.sendAsync(valueOf(count));
  expect(await isPending(awaited)).toBe(true);
  spool.mock.up();
  expect(await awaited).toMatchObject({ err: 0 });
  await p.flushAsync();
  expect(
    spool.mock
      .stored()
      .map(Number)
      .sort((a, b) => a - b),
  ).toEqual(numbers(count + 1).map(Number));
  await until(() => spool.files('.messages').length <= 1 && spool.files('.spare').length === 0);
});

test('F_BLOCK sends many times what the spool can hold', () => {
  const spool = makeSpool(SMALL);
  const p = spool.open();
  for (let i = 0; i < 3000; i++)
    expect(p.send(valueOf(i), { flags: k.RD_KAFKA_MSG_F_BLOCK })).toBe(0);
  expect(p.flush().filter((m) => m.err === 0)).toHaveLength(3000);
});

test('a message that the whole spool could not hold is too large', () => {
  const p = makeSpool(SMALL).open();
  expect([p.send(Buffer.alloc(300_000)), k.errno()]).toEqual([-1, k.EMSGSIZE]);
});

test('an interceptor keeps no payload of the backlog, and reads each at its acknowledgement', async () => {
  const { stdout } = await runProcess(
    async (conf) => {
      const lengths = [];
      const note = (_rk, { payload }) => lengths.push(payload.length) && 0;
      const watch = (rk) => k.rd_kafka_interceptor_add_on_acknowledgement(rk, 'audit', note, null);
      const configure = (made) =>
        k.rd_kafka_conf_interceptor_add_on_new(made, 'audit', watch, null);
      const p = makeProducer(conf, { configure });
      const payload = new WeakRef(Buffer.alloc(10_000));
      p.send(payload.deref());
      await new Promise(setImmediate);
      globalThis.gc();
      const isKept = payload.deref() !== undefined;
      p.flush();
      console.log(JSON.stringify([isKept, lengths]));
    },
    makeSpool({ 'linger.ms': 60_000 }).conf,
  );
  expect(JSON.parse(stdout)).toEqual([false, [10_000]]);
});

// `npm run bench -- --cases spool-backlog` does this with 1 GB.
unlessSanitized('ASan holds freed memory back')(
  'a backlog takes no memory, though no broker has ever answered',
  async () => {
    const spool = makeSpool(OFFLINE);
    const { stdout } = await runProcess((conf) => {
      const p = makeProducer(conf);
      const before = process.memoryUsage.rss();
      for (let i = 0; i < 25_000; i++) {
        if (p.send(Buffer.alloc(10_000), { flags: 0, opaque: i })) throw new Error('refused');
        if (i % 1000 === 0) globalThis.gc();
      }
      require('node:fs').writeSync(1, String((process.memoryUsage.rss() - before) / 1e6));
      process.kill(process.pid, 'SIGKILL');
    }, spool.conf);
    expect(spool.bytes()).toBeGreaterThan(250e6);
    expect(parseFloat(stdout)).toBeLessThan(130);
  },
);

test('`await using` gives up in an outage, and leaves the messages in the spool', async () => {
  const spool = makeSpool({ 'socket.timeout.ms': 100 });
  const p = spool.open(OFFLINE);
  p.send('kept');
  await p.rk[Symbol.asyncDispose]();
  spool.drain({ 'socket.timeout.ms': 60_000 });
  expect(spool.mock.stored()).toEqual(['kept']);
});
