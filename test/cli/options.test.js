const { parseOptions } = require('../../dist/cli/options');
const { file, makeCluster, run } = require('./command');

test.each([
  ['-C', /-C needs a consumer/],
  ['-P -y', /Unknown option -y/],
  ['-P --topic=a', /Unknown option --topic;/],
  ['-P -t', /-t needs a value/],
  ['-P -p 1.5', /-p takes a partition number or -1, not "1.5"/],
  ['-P -p -2', /-p takes/],
  ['-P -p 2147483648', /-p takes/],
  ['-P -m 0', /-m takes/],
  ['-P -m soon', /-m takes/],
  ['-P -D \\0', /the escapes are/],
  ['-P -K \\x4', /the escapes are/],
  ['-P -X hunter2', /^-X takes NAME=VALUE, or "list"$/],
  ['-P -K : file', /only with -l/],
  ['-P -L', /one of -P and -L/],
  ['-L topic', /name a topic with -t/],
  ['-t topic', /Give -P/],
])('%s is refused', (line, message) => {
  expect(() => parseOptions(line.split(' '), true)).toThrow(message);
});

test('-P is implied by a pipe or a file', () => {
  expect(parseOptions(['-t', 'a'], false).mode).toBe('produce');
  expect(parseOptions(['-t', 'a', 'file'], true).mode).toBe('produce');
});

test.each([
  [['-X', 'linger.ms=soon'], /^% -X: .*"soon"/],
  [['-z', 'rar'], /^% -z: .*"rar"/],
  [
    ['-F', file('java', 'acks=1\r\nsasl.jaas.config=x password="hunter2";')],
    /line 2: .*sasl\.username/,
  ],
  [['-X', 'enable.idempotence=true', '-X', 'acks=1'], /needs `acks=all`/],
  [[file('present', 'a'), 'absent'], /Cannot read absent: ENOENT/],
  [['present', '.'], /Cannot read \.: it is a folder/],
])('%j sends nothing and exits with 2', async (flags, message) => {
  const { target, stored } = makeCluster();
  const { status, stderr } = await run([...target, ...flags], 'a\n');
  expect([status, stored()]).toEqual([2, []]);
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain('hunter2');
});

test('-F reads a file from Windows, and -X overrides it from either side', async () => {
  const { brokers, stored } = makeCluster();
  const settings = `\ufeff# Mine\r\n\r\n bootstrap.servers = ${brokers} \r\nacks=0\r\nclient.id=a=b`;
  const { stderr } = await run(
    ['-X', 'acks=all', '-F', file('saved', settings), '-t', 'events'],
    'a',
  );
  expect(stderr).toMatch(/^% Delivered 1 message /);
  expect(stored()).toEqual(['a']);
});

test.each([
  ['-h', 0, 'stdout', /^Usage:/],
  ['-V', 0, 'stdout', /^rdkafka-shim \d+\.\d+/],
  ['-X list', 0, 'stdout', /message\.timeout\.ms/],
  ['-P -t events', 2, 'stderr', /Name the brokers with -b/],
  ['-P', 2, 'stderr', /Name the topic with -t/],
])('%s exits with %i', async (line, status, stream, text) => {
  expect(await run(line.split(' '))).toMatchObject({
    status,
    [stream]: expect.stringMatching(text),
  });
});
