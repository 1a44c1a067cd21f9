// `rdkafka-shim spool drain`, `retry` and `drop`. The native tests cut the last two short.
const fs = require('node:fs');
const path = require('node:path');
const k = require('rdkafka-shim');
const { COMMAND, file, run } = require('../cli/command');
const { mockCluster, numbers, TOPIC } = require('../facades/fixture');
const { damageMessage, leaveInPart, sampleSpool, statOf, verb } = require('./command-fixture');
const { makeSpool, OFFLINE } = require('./fixture');

const drain = (spool, ...flags) =>
  verb('drain', spool.directory, '-b', spool.mock.address, ...flags);
const ending = (status, pattern) => ({ status, stderr: expect.stringMatching(pattern) });

/** Has the broker refuse one message, which is then set aside. */
function leaveFailed(spool, value, properties) {
  const p = spool.open(properties);
  spool.mock.fail(k.RD_KAFKAP_Produce, k.RD_KAFKA_RESP_ERR_INVALID_RECORD);
  p.send(value);
  expect(p.flush()).toMatchObject([{ err: k.RD_KAFKA_RESP_ERR_INVALID_RECORD }]);
  k.rd_kafka_destroy(p.rk);
}

test("drain sends every part, whichever spool the service's properties name", async () => {
  const spool = makeSpool({ 'queue.spool.max.kbytes': 100 });
  spool.leave(['a', 'b']);
  leaveInPart(spool, 3, ['c']);
  const properties = file(
    'service',
    'queue.spool.directory=elsewhere\nqueue.spool.max.producers=4\n',
  );
  const result = await drain(spool, '-F', properties);
  expect(result).toMatchObject(ending(0, /Sent 3 messages in/));
  expect(result.stderr).not.toContain('no effect');
  expect(spool.mock.stored().sort()).toEqual(['a', 'b', 'c']);
  expect(await statOf(spool.directory)).toMatchObject({ messages: 0, disk_bytes_max: 204_800 });
});

test('drain sends a spool of version 1', async () => {
  const spool = sampleSpool('version-1');
  expect(await drain(spool)).toMatchObject(ending(1, /last sent to cluster/));
  expect(await drain(spool, '--any-cluster')).toMatchObject(ending(0, /Sent 91 messages/));
});

test('drain refuses another cluster, unless told', async () => {
  const spool = makeSpool();
  const other = mockCluster();
  const p = spool.open();
  p.send('delivered');
  p.flush();
  k.rd_kafka_destroy(p.rk);
  spool.leave(['left']);
  leaveInPart(spool, 1, ['of no cluster yet']);
  const flags = [spool.directory, '-b', other.address];
  expect(await verb('drain', ...flags)).toMatchObject(
    ending(1, /last sent to cluster "mock-.*", and this is cluster "mock-.*--any-cluster/),
  );
  expect(other.stored()).toEqual([]);
  expect(await verb('drain', ...flags, '--any-cluster')).toMatchObject({ status: 0 });
  expect(other.stored().sort()).toEqual(['left', 'of no cluster yet']);
});

test('drain gives up on a silent cluster and on a denied topic, and the messages stay', async () => {
  const spool = makeSpool();
  spool.leave(numbers(5));
  const denied = k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
  k.rd_kafka_mock_topic_set_error(spool.mock.cluster, TOPIC, denied);
  expect(await drain(spool, '-q', '-m', '2')).toMatchObject(
    ending(1, /Gave up.*is denied\n.*Still in the spool: 5 waiting messages/),
  );
  spool.mock.down();
  expect(await drain(spool, '-m', '0.2')).toMatchObject(ending(1, /No broker answered/));
  expect(await statOf(spool.directory)).toMatchObject({ messages: 5 });
});

test.each([
  ['drain', (spool) => drain(spool, '-q')],
  [
    '-P',
    ({ mock, directory }) =>
      run(['-Pq', '-b', mock.address, '-t', TOPIC, '-X', `queue.spool.directory=${directory}`]),
  ],
])('%s gives 1 after damage', async (_, send) => {
  const spool = makeSpool();
  spool.leave(['first', 'second', 'third']);
  damageMessage(spool, 'second');
  expect(await send(spool)).toMatchObject(ending(1, /was damaged.*1 message\(s\) there are lost/));
  expect(spool.mock.stored()).toEqual(['first', 'third']);

  spool.leave(['gone']);
  fs.rmSync(spool.files('.messages').at(-1));
  expect(await send(spool)).toMatchObject(ending(1, /was damaged.*are missing/));
});

test('a failed message is sent after a retry, in any part', async () => {
  const spool = makeSpool();
  leaveFailed(spool, 'a');
  leaveFailed(spool, 'b', { 'queue.spool.directory': path.join(spool.directory, 'part-1') });
  expect(await drain(spool)).toMatchObject(ending(1, /Still in the spool: 2 failed messages/));
  expect(await verb('retry', spool.directory, '-t', 'other')).toMatchObject(ending(0, /Put 0/));
  expect(await verb('retry', spool.directory)).toMatchObject(ending(0, /Put 2 failed messages/));
  expect(await drain(spool)).toMatchObject({ status: 0 });
  expect(spool.mock.stored().sort()).toEqual(['a', 'b']);
});

test('retry leaves a message that its own timeout would drop', async () => {
  const spool = makeSpool();
  leaveFailed(spool, 'a', { 'message.timeout.ms': 600_000 });
  const later = file('later.js', 'const now = Date.now() + 600_000; Date.now = () => now;');
  const program = COMMAND.toSpliced(1, 0, '-r', `./${later}`);
  expect(await run(['spool', 'retry', spool.directory], '', program)).toMatchObject(
    ending(1, /Left 1 message as failed/),
  );
  expect(await statOf(spool.directory)).toMatchObject({ messages: 0, failed: 1 });
});

test('drop removes the failed messages, or those of a topic with their files', async () => {
  const spool = sampleSpool('version-2');
  const drop = (...flags) => verb('drop', spool.directory, ...flags);
  expect(await drop('--yes')).toMatchObject(ending(0, /Dropped 1 failed message\n/));
  expect(await drop('--yes', '-t', 'keyed', '--failed')).toMatchObject(ending(0, /Dropped 0/));
  expect(await drop('--yes', '-t', 'events')).toMatchObject(ending(0, /40 waiting messages and 0/));
  expect(spool.files('01.messages')).toEqual([]);
  const { errors, reports } = spool.drain();
  expect([errors, reports.map((m) => String(m.payload))]).toEqual([[], ['unplaced']]);
});

test('drop asks on a terminal, and refuses without one', async () => {
  const spool = sampleSpool('version-2');
  const terminal = file('terminal.js', "require('node:tty').isatty = () => true;");
  const answer = (input) =>
    run(['spool', 'drop', spool.directory], input, COMMAND.toSpliced(1, 0, '-r', `./${terminal}`));
  const before = spool.snapshot();
  expect(await run(['spool', 'drop', spool.directory], 'y\n')).toMatchObject(
    ending(2, /To drop 1 failed message.*--yes/),
  );
  for (const input of ['\n', ''])
    expect(await answer(input)).toMatchObject(ending(1, /Drop 1 failed message.*Nothing was/));
  expect(spool.snapshot()).toEqual(before);
  expect(await answer(' Yes\r\n')).toMatchObject(ending(0, /Dropped 1 failed message/));
});

test('each of the three names the holder', async () => {
  const spool = sampleSpool('version-2');
  spool.open(OFFLINE);
  const refusal = {
    status: 1,
    stderr: `% The spool ${spool.directory} is in use by process ${process.pid}\n`,
  };
  expect(await drain(spool)).toMatchObject(refusal);
  expect(await verb('retry', spool.directory)).toMatchObject(refusal);
  expect(await verb('drop', spool.directory, '--yes')).toMatchObject(refusal);
});

(process.geteuid?.() === 0 ? test : test.skip)(
  "root may only read another user's spool",
  async () => {
    const spool = sampleSpool('version-2');
    for (const name of spool.files()) fs.chownSync(name, 1000, 1000);
    expect(await drain(spool)).toMatchObject(ending(2, /belongs to user 1000/));
    expect(await statOf(spool.directory)).toMatchObject({ messages: 41 });
  },
);
