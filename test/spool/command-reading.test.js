// `rdkafka-shim spool stat` and `dump`, and what all verbs refuse.
const { spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { setImmediate: nextTurn } = require('node:timers/promises');
const k = require('rdkafka-shim');
const { parseSpoolOptions } = require('../../dist/internals');
const { COMMAND, pathOf, start } = require('../cli/command');
const { numbers } = require('../facades/fixture');
const { SANITIZER_ENV } = require('../support/sanitizer');
const {
  damageMessage,
  dumpOf,
  leaveInPart,
  linesOf,
  sampleSpool,
  statOf,
  verb,
} = require('./command-fixture');
const { makeSpool, OFFLINE } = require('./fixture');

test('stat adds up the parts, and names their holders', async () => {
  const spool = makeSpool({ 'queue.spool.max.kbytes': 100 });
  const before = Date.now();
  spool.leave(['a', 'bb']);
  const second = leaveInPart(spool, 2, ['ccc']);
  const holder = spool.open({ ...OFFLINE, 'queue.spool.directory': second });
  const other = k.rd_kafka_topic_new(holder.rk, '__proto__', null);
  k.rd_kafka_produce(other, 0, 0, 'dddd', -1, 'key', -1, null);

  const found = await statOf(spool.directory);
  expect(found).toMatchObject({
    ...{ messages: 4, bytes: 13, failed: 0, disk_bytes_max: 2 * 102_400, damage: [] },
    holders: [{ directory: second, pid: process.pid }],
    parts: [{ messages: 2 }, { messages: 2 }],
  });
  expect(Object.entries(found.topics)).toMatchObject([
    ['__proto__', { messages: 1, bytes: 7 }],
    ['events', { messages: 3, bytes: 6 }],
  ]);
  expect(found.oldest_age_ms).toBeGreaterThan(0);
  expect(found.oldest_age_ms).toBeLessThanOrEqual(Date.now() - before + 1);
  const { status, stdout } = await verb('stat', spool.directory);
  expect([status, stdout]).toEqual([0, expect.stringContaining(`held by process ${process.pid}`)]);
  expect(stdout).toMatch(/^4 messages waiting \(13 bytes\)[^]*Topic "events": 3 messages/);
  expect((await dumpOf(spool.directory, '-t', 'events')).map((m) => m.payload)).toEqual([
    'a',
    'bb',
    'ccc',
  ]);
});

test("stat has the numbers of the producer's statistics", async () => {
  const spool = makeSpool();
  const p = spool.open(OFFLINE);
  for (const value of numbers(20)) p.send(value, { key: 'key' });
  expect(k.rd_kafka_spool_sync(p.rk, -1)).toBe(0);
  const { messages, bytes, disk_bytes, disk_bytes_max, failed } = k.rd_kafka_spool_stats(p.rk);
  const expected = { messages, bytes, disk_bytes, disk_bytes_max, failed };
  expect(await statOf(spool.directory)).toMatchObject(expected);
});

test.each([
  ['version-1', 91, 0],
  ['version-2', 41, 1],
])('%s is read and left as it is, also without its lock file', async (name, messages, failed) => {
  const spool = sampleSpool(name);
  fs.rmSync(path.join(spool.directory, 'spool.lock'));
  const before = spool.snapshot();
  expect(await statOf(spool.directory)).toMatchObject({
    ...{ messages, failed, damage: [], holders: [], disk_bytes_max: null },
    parts: [{ cluster_id: expect.stringMatching(/^mock-cluster/) }],
  });
  const waiting = await dumpOf(spool.directory);
  expect(waiting).toHaveLength(messages);
  expect(waiting.at(-1)).toMatchObject({ topic: 'keyed', partition: -1, payload: 'unplaced' });
  expect(await dumpOf(spool.directory, '--failed')).toMatchObject(
    Array(failed).fill({ key: 'key 1', error: expect.stringMatching(/^Broker: .* \[[A-Z_]+\]$/) }),
  );
  expect(spool.snapshot().map(([file, bytes]) => [file, bytes.toString('hex')])).toEqual(
    before.map(([file, bytes]) => [file, bytes.toString('hex')]),
  );
});

test('dump gives text as text, and other bytes in base64', async () => {
  const spool = makeSpool();
  const p = spool.open(OFFLINE);
  const binary = Buffer.from([0xff, 0, 0xed, 0xa0, 0x80]);
  const text = '\ufeff"é\n\0😀\\';
  const send = (key, value, timestamp, ...headers) =>
    k.rd_kafka_producev(
      p.rk,
      ...[k.RD_KAFKA_V_TOPIC('events'), k.RD_KAFKA_V_PARTITION(0), k.RD_KAFKA_V_KEY(key, -1)],
      ...[k.RD_KAFKA_V_VALUE(value, -1), k.RD_KAFKA_V_TIMESTAMP(timestamp)],
      ...headers.map(([name, bytes]) => k.RD_KAFKA_V_HEADER(name, bytes, -1)),
      k.RD_KAFKA_V_END,
    );
  expect(send(text, '', 2 ** 41 - 1, ['a', text], ['a', null], ['é', binary])).toBe(0);
  expect(send(binary, binary, 1)).toBe(0);
  expect(send(null, null, 1)).toBe(0);
  const place = { topic: 'events', partition: 0, timestamp: 1, headers: [] };
  const base64 = binary.toString('base64');
  expect(await dumpOf(spool.directory)).toEqual([
    {
      ...{ ...place, timestamp: 2 ** 41 - 1, key: text, payload: '' },
      headers: [
        { name: 'a', value: text },
        { name: 'a', value: null },
        { name: 'é', value_base64: base64 },
      ],
    },
    { ...place, key_base64: base64, payload_base64: base64 },
    { ...place, key: null, payload: null },
  ]);
});

test('dump ends quietly when its reader leaves', async () => {
  const spool = makeSpool();
  spool.leave(Array(200).fill('x'.repeat(10_000)));
  const child = start(['spool', 'dump', spool.directory]);
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await child.ended).toMatchObject({ status: 0, stderr: '' });
});

(fs.existsSync('/dev/full') ? test : test.skip)('dump says so if its output is full', () => {
  const full = fs.openSync('/dev/full', 'w');
  const args = [COMMAND[1], 'spool', 'dump', sampleSpool('version-2').directory];
  const { status, stderr } = spawnSync(COMMAND[0], args, {
    stdio: ['ignore', full, 'pipe'],
    env: { ...process.env, ...SANITIZER_ENV },
  });
  fs.closeSync(full);
  expect([status, String(stderr)]).toEqual([1, expect.stringMatching(/^% .*no space left.*\n$/i)]);
});

test('damage is told with status 1, and all that is sound is still read', async () => {
  const spool = makeSpool();
  spool.leave(['first', 'second', 'third']);
  damageMessage(spool, 'second');
  const lost = /\.messages is damaged from byte \d+ to \d+: 1 message/;
  const dumped = await verb('dump', spool.directory);
  expect(dumped).toMatchObject({ status: 1, stderr: expect.stringMatching(lost) });
  expect(linesOf(dumped.stdout).map((m) => m.payload)).toEqual(['first', 'third']);
  expect(await verb('stat', spool.directory)).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(lost),
  });
  spool.drain();
  expect((await statOf(spool.directory)).damage).toEqual([expect.stringContaining('.damaged is')]);
});

test('beside a producer that reuses and packs its files, each stuck message is read once', async () => {
  const spool = makeSpool(
    { 'queue.spool.max.kbytes': 256, 'linger.ms': 0 },
    { partitions: 2, brokers: 2 },
  );
  const p = spool.open();
  p.send('learns the leaders', { partition: 0 });
  await p.flushAsync();
  k.rd_kafka_mock_partition_set_leader(spool.mock.cluster, 'events', 1, -1);
  let stuck = 0;
  let isReading = true;
  const sending = (async () => {
    for (let sent = 0; isReading; await nextTurn()) {
      p.reports.length = 0;
      k.rd_kafka_poll(p.rk, 1);
      if (p.send('.'.repeat(1000), { partition: 0 }) !== 0 || ++sent % 10 > 0) continue;
      if (stuck < 1000 && p.send(String(stuck), { partition: 1 }) === 0) stuck++;
    }
  })();
  try {
    for (let round = 0; round < 4; round++) {
      const stuckBefore = stuck;
      const { status, stdout, stderr } = await verb('dump', spool.directory);
      expect([status, stderr]).toEqual([0, '']);
      const payloads = linesOf(stdout).flatMap((m) => (m.partition === 1 ? [m.payload] : []));
      expect(payloads).toEqual(numbers(Math.max(stuckBefore, payloads.length)));
    }
  } finally {
    isReading = false;
    await sending;
  }
  expect(stuck).toBeGreaterThan(0);
});

test.each([['stat'], ['dump'], ['drain', '-b', '127.0.0.1:1'], ['retry'], ['drop', '--yes']])(
  '%s gives 2 for a directory that is missing or no spool, and creates nothing',
  async (name, ...flags) => {
    const directory = pathOf(`no-spool-${name}`);
    const refusal = (text) => ({ status: 2, stdout: '', stderr: expect.stringContaining(text) });
    expect(await verb(name, directory, ...flags)).toEqual(refusal('no such file or directory'));
    fs.mkdirSync(directory);
    expect(await verb(name, directory, ...flags)).toEqual(refusal('is not a spool'));
    expect(fs.readdirSync(directory)).toEqual([]);
  },
);

test.each([
  ['', 'one of the verbs stat, dump'],
  ['constructor dir', 'one of the verbs'],
  ['stat', 'takes one directory'],
  ['drain dir -X sasl.password secret', 'takes one directory'],
  ['stat dir --failed', 'has no option --failed'],
  ['drain dir -t events', 'has no option -t'],
  ['drop dir --yes=no', '--yes takes no value'],
  ['drop dir --yes -t', '-t needs a value'],
  ['drop dir --yes --topic=', "takes a topic's name"],
  ['drop dir -t a -t b', 'one topic at a time'],
])('`spool %s` is refused', (line, text) => {
  expect(() => parseSpoolOptions(line.split(' '))).toThrow(text);
});
