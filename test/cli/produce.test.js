const { execFileSync } = require('node:child_process');
const { open, truncate } = require('node:fs/promises');
const k = require('rdkafka-shim');
const { isOnPath } = require('../../scripts/build/commands');
const { until } = require('../support/producer');
const { COMMAND, file, makeCluster, pathOf, run, start } = require('./command');

const LINGER = ['-X', 'linger.ms=200000', '-X', 'message.timeout.ms=300000'];
const NOTICED = '\ufeffa\n';

// The note on the byte-order mark shows that the chunk has been read.
async function startAndRead(flags, rest) {
  const child = start(flags);
  child.stdin.write(NOTICED + rest);
  await until(() => child.output.stderr.includes('byte-order mark'));
  return child;
}

test('input far larger than the queue arrives whole and in order', async () => {
  const { target, stored } = makeCluster({}, { partitions: 2 });
  const lines = Array.from({ length: 20_000 }, (_, i) => `line ${i}`);
  const flags = ['-p', '1', '-X', 'queue.buffering.max.messages=500', ...LINGER];
  expect(await run([...target, ...flags], lines.join('\n'))).toEqual({
    status: 0,
    stdout: '',
    stderr: expect.stringMatching(/^% Delivered 20,000 messages \(188,890 bytes\) in [\d.]+ s\n$/),
  });
  expect(stored(1).join()).toBe(lines.join());
});

test('it stops reading while the queue is full', async () => {
  const { target, cluster } = makeCluster();
  k.rd_kafka_mock_broker_set_down(cluster, -1);
  const flags = ['-X', 'queue.buffering.max.messages=5', '-X', 'message.timeout.ms=300000'];
  const child = await startAndRead([...target, ...flags], 'b\n'.repeat(2_000_000));
  child.kill('SIGINT');
  await until(() => child.output.stderr.includes('Interrupted'));
  expect(child.output.stderr).toContain('Flushing 6 messages');
});

test('-l takes several files and standard input, and -q says nothing', async () => {
  const { target, stored } = makeCluster();
  const result = await run([...target, '-ql', file('one', 'a\nb'), '-', file('two', 'd\n')], 'c');
  expect(result).toEqual({ status: 0, stdout: '', stderr: '' });
  expect(stored()).toEqual(['a', 'b', 'c', 'd']);
});

test('CRLF is sent as it is, with a note', async () => {
  const { target, stored } = makeCluster();
  expect((await run(target, 'a\r\nb\r\n')).stderr).toContain("-D '\\r\\n' drops it");
  await run([...target, '-D', '\\r\\n'], 'c\r\nd\r\n');
  expect(stored()).toEqual(['a\r', 'b\r', 'c', 'd']);
});

test.each(['', '\n'])('lines that end in CR alone, and then %j, get a note', async (end) => {
  const { target, stored } = makeCluster();
  expect((await run(target, `a\rb\r${end}`)).stderr).toContain("-D '\\r' splits them");
  expect((await run([...target, '-D', '\\r'], 'c\rd\r')).stderr).not.toContain('CR');
  expect(stored()).toEqual(['a\rb\r', 'c', 'd']);
});

test('a message can have 40,000 headers', async () => {
  const { target, records } = makeCluster();
  expect(await run([...target, ...Array(40_000).fill('-Ha=b')], 'v')).toMatchObject({ status: 0 });
  expect(records()[0].headers).toHaveLength(40_000);
});

test('acks=0 is not called delivery', async () => {
  const { stderr } = await run([...makeCluster().target, '-X', 'acks=0'], 'a');
  expect(stderr).toMatch(/^% Sent 1 message .* unconfirmed because acks=0\n$/);
});

test('-L of a missing topic fails, and does not create it', async () => {
  const { brokers } = makeCluster();
  expect(await run(['-L', '-b', brokers, '-t', 'typo'])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/topic "typo" with 0 partitions: .*No such topic/),
  });
});

describe('failures are counted and explained:', () => {
  test('messages that are too large, among others that arrive', async () => {
    const { target, stored } = makeCluster();
    const input = ['a', 'x'.repeat(300_000), 'b', 'y'.repeat(999), 'c'].join('\n');
    const { status, stderr } = await run([...target, '-X', 'message.max.bytes=1000'], input);
    expect([status, stored()]).toEqual([1, ['a', 'b', 'c']]);
    expect(stderr).toMatch(
      /2 of 5 messages not delivered:\n.*2 messages: .*too large.*message 2\)/,
    );
  });

  // Reading a terabyte would outlast the test.
  test('a file whose size is too large for one message, without reading it', async () => {
    const { target, stored } = makeCluster();
    await truncate(pathOf(file('sparse', '')), 1e12);
    const { status, stderr } = await run([...target, 'sparse', file('small', 'a')]);
    expect([status, stored()]).toEqual([1, ['a']]);
    expect(stderr).toMatch(/1 of 2 messages not delivered:\n.*too large.*message 1\)/);
  });

  test('a refusal by the broker, even with -q', async () => {
    const { target, cluster } = makeCluster();
    const denied = k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
    k.rd_kafka_mock_push_request_errors(cluster, k.RD_KAFKAP_Produce, 1, denied);
    expect(await run([...target, '-q', ...LINGER], 'a\nb\n')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(
        /^% 2 of 2 messages not delivered:\n.*TOPIC_AUTHORIZATION_FAILED/,
      ),
    });
  });

  test('a partition that does not exist', async () => {
    expect(await run([...makeCluster().target, '-p', '7'], 'a\n')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/1 of 1 message not delivered:\n.*_UNKNOWN_PARTITION/),
    });
  });

  test.each([
    [['-m', '0.2'], /No broker answered in 0.2 s/],
    [['-X', 'message.timeout.ms=200'], /3 of 3 messages not delivered:\n.*_MSG_TIMED_OUT/],
    [['-m', '0.2', '-X', 'transactional.id=a'], /Cannot begin a transaction/],
  ])('a cluster that is down, with %j', async (flags, reason) => {
    const { target, cluster } = makeCluster();
    k.rd_kafka_mock_broker_set_down(cluster, -1);
    const result = await run([...target, ...flags], 'a\nb\nc\n');
    expect(result).toMatchObject({ status: 1, stderr: expect.stringMatching(reason) });
  });
});

test('a named pipe is read to its end', async () => {
  const { target, stored } = makeCluster();
  execFileSync('mkfifo', [pathOf('short-pipe')]);
  const child = start([...target, '-l', 'short-pipe']);
  const pipe = await open(pathOf('short-pipe'), 'r+');
  await pipe.write('a\n');
  await until(() => stored().length === 1);
  await pipe.write('b\n');
  await pipe.close();
  expect([(await child.ended).status, stored()]).toEqual([0, ['a', 'b']]);
});

describe('an interruption', () => {
  test.each(['SIGINT', 'SIGTERM'])('by %s flushes what was read', async (signal) => {
    const { target, stored } = makeCluster();
    const child = await startAndRead([...target, ...LINGER], 'b\n');
    expect(stored()).toEqual([]);
    child.kill(signal);
    expect(await child.ended).toMatchObject({ status: 0 });
    expect(stored()).toEqual(['\ufeffa', 'b']);
  });

  test('ends the wait on a named pipe', async () => {
    const { target, stored } = makeCluster();
    execFileSync('mkfifo', [pathOf('pipe')]);
    const child = start([...target, '-l', 'pipe']);
    const pipe = await open(pathOf('pipe'), 'r+');
    await pipe.write('a\n');
    await until(() => stored().length === 1);
    child.kill('SIGTERM');
    expect(await child.ended).toMatchObject({ status: 0 });
    await pipe.close();
  });

  test('does not send half a message', async () => {
    const { target, stored } = makeCluster();
    const child = await startAndRead(target, 'hal');
    child.kill('SIGINT');
    const { status, stderr } = await child.ended;
    expect([status, stored()]).toEqual([1, ['\ufeffa']]);
    expect(stderr).toContain('3 bytes went unsent');
  });

  test('gives up the second time', async () => {
    const { target, cluster } = makeCluster();
    k.rd_kafka_mock_broker_set_down(cluster, -1);
    const child = await startAndRead([...target, ...LINGER], 'b\n');
    child.kill('SIGINT');
    await until(() => child.output.stderr.includes('Flushing 2 messages'));
    child.kill('SIGINT');
    expect(await child.ended).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/2 of 2 messages not delivered:\n.*Interrupted twice/),
    });
  });
});

test.each([
  ['commits all of the input', 'a\nb', 0, ['a', 'b'], /Delivered 2 messages/],
  ['aborts for one failure', `a\n${'x'.repeat(2000)}`, 1, [], /2 of 2 .*1 message: .*aborted/s],
])('a transaction %s', async (_, input, status, committed, text) => {
  const { target, stored } = makeCluster();
  const flags = ['-X', 'transactional.id=a', '-X', 'message.max.bytes=1000'];
  const result = await run([...target, ...flags], input);
  expect(result).toMatchObject({ status, stderr: expect.stringMatching(text) });
  expect(stored()).toEqual(committed);
});

// The flags are those of util-linux.
const withTerminal = process.platform === 'linux' && isOnPath('script') ? test : test.skip;

withTerminal('a terminal shows progress, and clears it for the summary', async () => {
  const { target, cluster } = makeCluster();
  k.rd_kafka_mock_broker_set_down(cluster, -1);
  const words = [...COMMAND, ...target, '-m', '300', '-l', file('lines', 'a\nb\n')];
  const line = words.map((word) => `'${word}'`).join(' ');
  const child = start(['-qefc', line, '/dev/null'], ['script']);
  await until(() => child.output.stdout.includes('100% read, 0 delivered, 2 waiting'));
  k.rd_kafka_mock_broker_set_up(cluster, -1);
  const { status, stdout } = await child.ended;
  expect(status).toBe(0);
  expect(stdout.split('\r\x1b[K').at(-1)).toMatch(/^% Delivered 2 messages/);
});
