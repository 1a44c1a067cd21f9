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

test('queue.buffering.max.* refuse nothing, and every message keeps its opaque and its turn', () => {
  const spool = makeSpool({
    'queue.buffering.max.messages': 10,
    'queue.buffering.max.kbytes': 1,
    'enable.idempotence': true,
  });
  spool.mock.down();
  const p = spool.open();
  const values = [...numbers(500), 'x'.repeat(5000)];
  for (const value of values) expect(p.send(value, { opaque: { value } })).toBe(0);
  expect(k.rd_kafka_outq_len(p.rk)).toBeGreaterThanOrEqual(values.length);
  spool.mock.up();
  expect(p.flush().map((m) => m._private.value)).toEqual(values);
  expect(spool.mock.stored()).toEqual(values);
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
