// Whatever reads no delivered message's contents is spared their copy.
const { Readable } = require('node:stream');
const { pipeline } = require('node:stream/promises');
const k = require('rdkafka-shim');
const { COMMAND, run } = require('../cli/command');
const { confWith } = require('../support/conf');
const { INTERFACES } = require('../support/interfaces');
const { makeProducer, textOf } = require('../support/producer');
const { watchContents } = require('../support/report-packs');
const { mockCluster, NEVER_MS, TOPIC } = require('./fixture');

let contents;
beforeEach(() => (contents = watchContents()));
afterEach(() => contents.stop());

describe.each(Object.keys(INTERFACES))('%s', (name) => {
  test.each([
    [{}, false],
    [{ 'delivery.report.contents': false }, false],
    [{ 'delivery.report.contents': true }, true],
  ])('delivers with %j, and has contents: %s', async (conf, hasContents) => {
    const mock = mockCluster();
    const producer = await INTERFACES[name](TOPIC, { ...mock.conf, ...conf });
    await producer.send('key', 'value');
    await producer.close();
    expect([mock.stored(), contents.seen]).toEqual([['value'], [hasContents]]);
  });
});

test('the command counts the bytes of messages whose contents it does not get', async () => {
  const [node, main] = COMMAND;
  const program = `require(${JSON.stringify(require.resolve('../support/report-packs'))})
    .watchContents((hasContents) => console.log(hasContents));
    // Deno puts a name for this program ahead of the arguments.
    process.argv.splice(1, process.argv.indexOf(${JSON.stringify(main)}) - 1);
    require(process.argv[1]);`;
  const args = ['-P', '-b', mockCluster().address, '-t', TOPIC];
  expect(await run(args, 'abc\n', [node, '-e', program, main])).toEqual({
    status: 0,
    stdout: 'false\n',
    stderr: expect.stringContaining('1 message (3 bytes)'),
  });
});

describe('the stream', () => {
  const writeTo = (rkt) => pipeline(Readable.from(['written']), k.rd_kafka_writable(rkt));

  async function withoutCallback(properties, use) {
    const conf = confWith({ ...mockCluster().conf, ...properties });
    const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, null);
    try {
      await use(k.rd_kafka_topic_new(rk, TOPIC, null));
    } finally {
      k.rd_kafka_destroy(rk);
    }
  }

  test('gets no contents', async () => {
    await withoutCallback({}, writeTo);
    expect(contents.seen).toEqual([false]);
  });

  test("leaves them to its producer's report callback", async () => {
    const { rkt, reports } = makeProducer();
    await writeTo(rkt);
    expect(reports.map(textOf)).toEqual(['written']);
  });

  test('leaves them to an awaited send in the same batch', async () => {
    await withoutCallback({ 'linger.ms': NEVER_MS }, async (rkt) => {
      const sent = k.rd_kafka_produce_async(rkt, -1, 0, 'awaited', -1, null, 0, null);
      await writeTo(rkt);
      expect([textOf(await sent), contents.seen]).toEqual(['awaited', [true]]);
    });
  });
});
