// The same flags and input give the same records as kcat. Bytes are written here as Latin-1.
const { isOnPath } = require('../../scripts/build/commands');
const { file, makeCluster, run } = require('./command');

const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, i) => i)).toString('latin1');
const bytes = (text) => Buffer.from(text, 'latin1');
const text = (buffer) => buffer?.toString('latin1') ?? null;
const keyless = (...values) => values.map((value) => [null, value]);

const KEYED = 'a:1\n:2\nb:\n:\nc\nd:4:4\n';
const CASES = [
  ['lines', [], 'a\n\n b \r\n\r\n\xff\0c', keyless('a', ' b \r', '\r', '\xff\0c')],
  ['no input', [], '', []],
  // kcat 1.7 does not split at \r\n unless it is written in hex.
  ['-D', ['-D', '\\x0d\\x0a'], 'a\r\n\r\nb\nc\r\n', keyless('a', 'b\nc')],
  ['-D in hex', ['-D', '\\xff;'], `${EVERY_BYTE}\xff;b`, keyless(EVERY_BYTE, 'b')],
  [
    '-K',
    ['-K:'],
    KEYED,
    [
      ['a', '1'],
      ['', '2'],
      ['b', ''],
      ['', ''],
      [null, 'c'],
      ['d', '4:4'],
    ],
  ],
  [
    '-K -Z',
    ['-ZK:'],
    KEYED,
    [
      ['a', '1'],
      [null, '2'],
      ['b', null],
      [null, null],
      [null, 'c'],
      ['d', '4:4'],
    ],
  ],
  [
    '-K -k -Z',
    ['-K', '\\t\\t', '-k', 'x', '-Z'],
    'a\t\t1\n\t\t2\n\n3\t',
    [
      ['a', '1'],
      ['x', '2'],
      ['x', '3\t'],
    ],
  ],
  [
    '-H',
    ['-H', 'a=1=2', '-H', 'b=', '-H', 'c', '-H', 'a=3', '-p', '-1'],
    'v',
    [[null, 'v', ['a', '1=2'], ['b', ''], ['c', null], ['a', '3']]],
  ],
  [
    'files',
    ['-k', 'x', file('one', bytes(EVERY_BYTE)), file('empty', ''), file('two', 'a\nb\n')],
    'unread',
    [
      ['x', EVERY_BYTE],
      ['x', 'a\nb\n'],
    ],
  ],
  ['-l', ['-z', 'gzip', '-l', 'two'], 'unread', keyless('a', 'b')],
];

const summarize = ({ key, payload, headers }) => [
  ...[text(key), text(payload)],
  ...headers.map(({ name, value }) => [name, text(value)]),
];

// `npm test` needs no kcat, and CI installs it.
const withKcat = isOnPath('kcat') ? describe : describe.skip;

function sendsTheRecords(program) {
  test.each(CASES)('%s', async (_, flags, input, expected) => {
    const { target, records } = makeCluster();
    expect(await run([...target, ...flags], bytes(input), program)).toMatchObject({ status: 0 });
    expect(records().map(summarize)).toEqual(expected);
  });
}

describe('rdkafka-shim', () => sendsTheRecords());

withKcat('kcat', () => {
  sendsTheRecords(['kcat']);

  test('puts keys in the same partitions', async () => {
    const input = Array.from({ length: 200 }, (_, i) => `key-${i}:${i}\n`).join('');
    const placement = async (program) => {
      const { target, stored } = makeCluster({}, { partitions: 3 });
      await run([...target, '-K:'], input, program);
      return [0, 1, 2].map((partition) => stored(partition));
    };
    const ours = await placement();
    expect(ours.flat()).toHaveLength(200);
    expect(ours).toEqual(await placement(['kcat']));
  });

  test('lists the same metadata', async () => {
    const { brokers } = makeCluster({ 'test.mock.num.brokers': 3 }, { partitions: 4 });
    // The first line names whichever broker answered.
    const listing = async (program) =>
      (await run(['-L', '-b', brokers], '', program)).stdout.replace(/\(from broker .*\)/, '');
    const ours = await listing();
    expect(ours).toContain('topic "events" with 4 partitions');
    expect(ours).toBe(await listing(['kcat']));
  });
});
