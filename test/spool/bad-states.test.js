const fs = require('node:fs');
const path = require('node:path');
const k = require('rdkafka-shim');
const { numbers } = require('../facades/fixture');
const { runProcess } = require('../support/elsewhere');
const { blockUntil, makeProducer } = require('../support/producer');
const { logOf, makeSpool, OFFLINE } = require('./fixture');

const onPosix = process.platform === 'win32' ? test.skip : test;
const onLinux = process.platform === 'linux' ? test : test.skip;
const VALUES = numbers(100).map((number) => `<message ${number}>`);

function change(file, edit) {
  const bytes = fs.readFileSync(file);
  fs.writeFileSync(file, edit(bytes) ?? bytes);
}

function expectRefusedUntouched(spool, words) {
  const before = spool.snapshot();
  expect(() => spool.open()).toThrow(words);
  expect(spool.snapshot()).toEqual(before);
}

onPosix('a new directory and its files are for their owner only', () => {
  const spool = makeSpool();
  spool.leave(['a']);
  for (const file of [spool.directory, ...spool.files()])
    expect(fs.statSync(file).mode & 0o077).toBe(0);
});

test("a second producer is refused with the holder's process id", async () => {
  const spool = makeSpool();
  const holder = spool.open();
  const refusal = `is in use by another producer, in process ${process.pid}`;
  expect(() => spool.open()).toThrow(refusal);
  expect((await runProcess((conf) => makeProducer(conf), spool.conf)).stderr).toContain(refusal);
  holder.send('unharmed');
  expect(holder.flush()).toMatchObject([{ err: 0 }]);
});

onPosix('the holder keeps the spool when its lock file is deleted', () => {
  const spool = makeSpool();
  const holder = spool.open();
  fs.rmSync(spool.files('.lock')[0]);
  expect(() => spool.open()).toThrow('is in use by another producer');
  k.rd_kafka_destroy(holder.rk);
  spool.leave(['later']);
});

test('names that volumes and tools add are ignored', () => {
  const spool = makeSpool();
  for (const name of ['.snapshot', 'lost+found', '@eaDir', '#recycle', '$RECYCLE.BIN'])
    fs.mkdirSync(path.join(spool.directory, name), { recursive: true });
  for (const name of ['.gitkeep', '.nfs0001', 'Thumbs.db'])
    fs.writeFileSync(path.join(spool.directory, name), '');
  spool.leave(['sent']);
  expect([spool.drain().errors, spool.mock.stored()]).toEqual([[], ['sent']]);
});

test('a directory of foreign files is refused untouched', () => {
  const spool = makeSpool();
  fs.mkdirSync(spool.directory, { recursive: true });
  fs.writeFileSync(path.join(spool.directory, 'thesis.tex'), 'text');
  expectRefusedUntouched(spool, 'is not a spool: it holds "thesis.tex"');
});

test('a newer format is refused untouched', () => {
  const spool = makeSpool();
  spool.leave(VALUES);
  change(spool.files('.lock')[0], (bytes) => String(bytes).replace('spool 2', 'spool 3'));
  expectRefusedUntouched(spool, 'has format version 3');
});

test('a file in the place of the directory is named', () => {
  const spool = makeSpool({ 'queue.spool.directory': __filename });
  expect(() => spool.open()).toThrow(/Cannot make the spool directory.*bad-states/);
});

test('transactional.id is refused', () => {
  expect(() => makeSpool().open({ 'transactional.id': 'a' })).toThrow(
    'cannot be used with `queue.spool.directory`',
  );
});

test('a torn tail is cut', async () => {
  const spool = makeSpool();
  await spool.leaveByKill(VALUES);
  change(spool.files('.messages')[0], (bytes) => bytes.fill(0, bytes.indexOf('99>')));
  const p = spool.drain();
  expect(logOf(p)).toContain('Cut a torn tail');
  expect([p.errors, spool.mock.stored()]).toEqual([[], VALUES.slice(0, 99)]);
});

test('other damage is named and set aside, and the rest is sent', () => {
  const spool = makeSpool();
  spool.leave(VALUES);
  const [file] = spool.files('.messages');
  const at = fs.readFileSync(file).indexOf(VALUES[40]);
  change(file, (bytes) => bytes.fill(7, at, at + 3));
  const [{ err, reason }] = spool.drain().errors;
  expect(err).toBe(k.RD_KAFKA_RESP_ERR__BAD_MSG);
  const [from, to] = / is damaged from byte (\d+) to (\d+)/.exec(reason).slice(1).map(Number);
  expect([reason.includes(file), from < at && at < to, to - from < 100]).toEqual([
    true,
    true,
    true,
  ]);
  expect(spool.mock.stored()).toEqual(VALUES.toSpliced(40, 1));
  expect(spool.files('.damaged')).toHaveLength(1);
  expect(spool.drain().errors).toEqual([]);
});

test.each([
  ['its version', 11],
  ['its magic', 0],
  ['its count', 23],
])('damage to a header, in %s, costs no message', (_, at) => {
  const spool = makeSpool();
  spool.leave(VALUES);
  change(spool.files('.messages')[0], (bytes) => void (bytes[at] ^= 0x42));
  spool.drain();
  expect(spool.mock.stored()).toEqual(VALUES);
});

test('a missing file is named', () => {
  const spool = makeSpool();
  spool.leave(['gone']);
  spool.leave(['there']);
  fs.rmSync(spool.files('.messages')[0]);
  expect(spool.drain().errors).toMatchObject([
    { reason: expect.stringMatching(/missing, from .*1\.messages/) },
  ]);
  expect(spool.mock.stored()).toEqual(['there']);
});

describe.each(['leave', 'leaveByKill'])('after %s', (leave) => {
  test.each([
    ['emptied', (file) => fs.truncateSync(file), 1],
    ['zeroed', (file) => change(file, (bytes) => bytes.fill(0)), 1],
    ['removed', (file) => fs.rmSync(file), 0],
  ])('the newest file is named if it was %s, and the rest is sent', async (_, damage, kept) => {
    const spool = makeSpool();
    spool.leave(['there']);
    await spool[leave](['gone']);
    damage(spool.files('.messages')[1]);
    expect(spool.drain().errors).toEqual([
      { err: k.RD_KAFKA_RESP_ERR__BAD_MSG, reason: expect.stringContaining('2.messages') },
    ]);
    expect([spool.mock.stored(), spool.files('.damaged').length]).toEqual([['there'], kept]);
    expect(spool.drain().errors).toEqual([]);
  });

  test('files that have swapped names are sent in their order, named and kept', async () => {
    const spool = makeSpool();
    spool.leave(['first']);
    await spool[leave](['second']);
    const [one, other] = spool.files('.messages');
    fs.renameSync(one, `${one}~`);
    fs.renameSync(other, one);
    fs.renameSync(`${one}~`, other);
    expect(spool.drain().errors.map(({ err }) => err)).toEqual(
      Array(2).fill(k.RD_KAFKA_RESP_ERR__BAD_MSG),
    );
    expect([spool.mock.stored(), spool.files('.damaged').length]).toEqual([['first', 'second'], 2]);
  });
});

test.each([
  ['missing', (file) => fs.rmSync(file)],
  ['blank', (file) => fs.truncateSync(file)],
  ['blank', (file) => change(file, (bytes) => bytes.fill(0))],
])('a %s progress file is named, as messages may repeat', (word, damage) => {
  const spool = makeSpool();
  spool.leave(['sent']);
  damage(spool.files('.progress')[0]);
  expect(spool.drain().errors).toMatchObject([
    { reason: expect.stringContaining(`1.progress is ${word}`) },
  ]);
  expect(spool.mock.stored()).toEqual(['sent']);
});

// A limit on the size of files fails a write as a full disk does, and needs no privileges.
onLinux('a full disk refuses the call with its cause, until there is room again', async () => {
  const spool = makeSpool();
  const { status, stdout } = await runProcess((conf) => {
    const p = makeProducer(conf);
    const limit = (bytes) =>
      require('node:child_process').execFileSync('prlimit', [
        `--pid=${process.pid}`,
        `--fsize=${bytes}:`,
      ]);
    limit(1000);
    const refusal = [p.send('refused'), k.errno(), k.rd_kafka_err2name(k.rd_kafka_last_error())];
    limit('unlimited');
    blockUntil(() => p.send('accepted') === 0);
    p.flush();
    console.log(JSON.stringify([...refusal, p.errors[0].reason]));
  }, spool.conf);
  const cause = expect.stringMatching(/\.messages: file too large/);
  expect([status, ...JSON.parse(stdout)]).toEqual([
    0,
    -1,
    require('node:os').constants.errno.EFBIG,
    '_FS',
    cause,
  ]);
  expect(spool.mock.stored()).toEqual(['accepted']);
});

onLinux('a disk that takes no write at all is still drained', async () => {
  const spool = makeSpool();
  spool.leave(VALUES);
  for (const file of spool.files('.progress')) fs.rmSync(file);
  const { status, stdout } = await runProcess((conf) => {
    require('node:child_process').execFileSync('prlimit', [`--pid=${process.pid}`, '--fsize=0:']);
    const p = makeProducer(conf);
    p.flush();
    k.rd_kafka_destroy(p.rk);
    console.log(p.errors.map(({ reason }) => reason).join());
  }, spool.conf);
  expect([status, stdout]).toEqual([0, expect.stringContaining('Sending goes on without')]);
  expect([spool.mock.stored(), spool.files('.messages')]).toEqual([VALUES, []]);
});

// A store past the end of a mapped file raises SIGBUS, as one to a failing device does.
onLinux('a file that fails under the producer raises no signal', async () => {
  const spool = makeSpool(OFFLINE);
  const { status, stdout } = await runProcess((conf) => {
    const p = makeProducer(conf);
    p.send('first');
    require('node:fs').truncateSync(`${conf['queue.spool.directory']}/000000000001.messages`);
    const refusal = [p.send('refused'), k.errno()];
    blockUntil(() => p.send('accepted') === 0);
    k.rd_kafka_destroy(p.rk);
    console.log(JSON.stringify(refusal));
  }, spool.conf);
  expect([status, ...JSON.parse(stdout)]).toEqual([0, -1, k.EIO]);
  spool.drain({ 'bootstrap.servers': spool.mock.address });
  expect(spool.mock.stored()).toEqual(['accepted']);
});
