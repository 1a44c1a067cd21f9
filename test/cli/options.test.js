const { parseOptions } = require('../../dist/internals');
const { COMMAND, file, makeCluster, run } = require('./command');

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
  ['-P -K a\\n', /no key could be found/],
  ['-P -t ..', /-t takes a topic's name, not ".."/],
  ['-P -t events\r', /-t takes .*"events\\r"/],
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
    ['-F', file('java', 'acks=1\r\nsasl.jaas.config=x required password="hunter2";')],
    /line 2: .*sasl\.username/,
  ],
  [['-X', 'enable.idempotence=true', '-X', 'acks=1'], /needs `acks=all`/],
  [['-q', '-b', '127.0.0.1:99999'], /^% No broker address can be used: .*port outside/],
  [['-b', 'ssl://127.0.0.1:1'], /No broker address can be used: .*security.protocol/],
  [['-b', '127.0.0.1\\:1'], /No broker address can be used: .*is not host/],
  [['-b', ','], /No broker address can be used/],
  [['-X', 'security.protocol=sasl_plaintext', '-X', 'sasl.mechanism=oauthbearer'], /needs tokens/],
  [[file('present', 'a'), 'absent'], /Cannot read absent: ENOENT/],
  [['present', '.'], /Cannot read \.: it is a folder/],
])('%j sends nothing and exits with 2', async (flags, message) => {
  const { target, stored } = makeCluster();
  const { status, stderr } = await run([...target, ...flags], 'a\n');
  expect([status, stored()]).toEqual([2, []]);
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain('hunter2');
});

test.each([
  ['-k', /-k is not UTF-8; .* with -K/],
  ['-H', /-H is not UTF-8/],
  ['-K', /-K is not UTF-8; .*\\xNN/],
  ['-X', /^% The value of -X is not UTF-8\n$/],
  ['-l', /The name .* is not UTF-8/],
])('bytes that are not UTF-8 after %s exit with 2', async (flag, message) => {
  const { target, stored } = makeCluster();
  // Node can pass only text to a child.
  const shell = ['sh', '-c', String.raw`exec "$@" "$(printf 'a=\377\001\351')"`, 'sh', ...COMMAND];
  const { status, stderr } = await run([...target, flag], 'a\n', shell);
  expect([status, stderr, stored()]).toEqual([2, expect.stringMatching(message), []]);
});

test('a bad address beside a good one is named once, and skipped', async () => {
  const { brokers, stored } = makeCluster();
  const { status, stderr } = await run(['-b', `127.0.0.1:0,${brokers}`, '-t', 'events'], 'a');
  expect([status, stderr.match(/port outside/g).length, stored()]).toEqual([0, 1, ['a']]);
});

test.each([
  [['-K', '\\t'], 'a b\nc d\n', /Message 1 lacks the delimiter of -K[^]*2 of 2 messages lacked/],
  [['-K', '\\t'], 'a\tb\nc d\n', /^% Message 2 lacks .*\n% Delivered 2 .*\n$/],
  [['-K', '\\t'], 'a\tb\n', /^% Delivered 1 .*\n$/],
  [['-D', '\\r\\n'], 'a\nb\n', /-D is not in standard input/],
  [['-D', ';'], 'a;b', /^% Delivered 2 .*\n$/],
])('%j on %j says whether the delimiter is missing', async (flags, input, message) => {
  const { status, stderr } = await run([...makeCluster().target, ...flags], input);
  expect([status, stderr]).toEqual([0, expect.stringMatching(message)]);
});

test('-F reads an address as Java writes it', async () => {
  const { brokers, stored } = makeCluster();
  const settings = file('stored', `bootstrap.servers=${brokers.replace(':', '\\:')}\n`);
  expect(await run(['-F', settings, '-t', 'events'], 'a')).toMatchObject({ status: 0 });
  expect(stored()).toEqual(['a']);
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
