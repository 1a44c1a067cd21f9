// The other interfaces with a spool, while no broker answers and after a restart.
const { once } = require('node:events');
const k = require('rdkafka-shim');
const { Kafka, logLevel, Partitioners } = require('rdkafka-shim/kafkajs');
const { isPending, numbers, TOPIC } = require('../facades/fixture');
const { runProcess } = require('../support/elsewhere');
const { INTERFACES } = require('../support/interfaces');
const { until } = require('../support/producer');
const { makeSpool } = require('./fixture');

const interfaces = require.resolve('../support/interfaces');

let warn;
beforeEach(() => (warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {})));
afterEach(() => jest.restoreAllMocks());

test.each(Object.keys(INTERFACES))('%s tells of an inherited message that fails', async (name) => {
  const logged = jest.spyOn(console, 'error').mockImplementation(() => {});
  const spool = makeSpool({ log_level: 0 });
  spool.leave(['refused']);
  const code = k.RD_KAFKA_RESP_ERR_INVALID_RECORD;
  spool.mock.fail(k.RD_KAFKAP_Produce, code);
  const producer = await INTERFACES[name](TOPIC, spool.conf);
  const error = await producer.close().catch((thrown) => thrown);
  expect(error?.code).toBe(['Samza', 'OpenEdge'].includes(name) ? code : undefined);
  const lines = [...warn.mock.calls, ...logged.mock.calls].map(([line]) => line);
  expect(lines.filter((line) => /inherited message for .*events/.test(line))).toHaveLength(1);
});

test.each(['kafka-python', 'OpenEdge', 'Samza', 'Talos'])(
  '%s closes in an outage, and leaves its messages in the spool',
  async (name) => {
    const spool = makeSpool({ log_level: 0 });
    const producer = await INTERFACES[name](TOPIC, { ...spool.conf, 'socket.timeout.ms': 1000 });
    const told = jest.spyOn(console, 'error').mockImplementation(() => {});
    spool.mock.down();
    producer.send('key', 'kept');
    await producer.close().catch(console.error);
    expect(String([...warn.mock.calls, ...told.mock.calls])).toContain('stays in the spool');
    spool.mock.up();
    spool.drain();
    expect(spool.mock.stored()).toEqual(['kept']);
  },
);

test.each([
  ['queue.buffering.max.messages', 3],
  ['queue.buffering.max.kbytes', 3],
])('Samza, OpenEdge and the stream hold their sender back at %s', async (limit, value) => {
  const bodies = numbers(4).map((number) => number.padEnd(1024));
  for (const name of ['Samza', 'OpenEdge']) {
    const spool = makeSpool({ log_level: 0, [limit]: value });
    spool.mock.down();
    const producer = await INTERFACES[name](TOPIC, spool.conf);
    for (const body of bodies.slice(0, 3)) await producer.send('key', body);
    const last = producer.send('key', bodies[3]);
    expect(await isPending(last)).toBe(true);
    spool.mock.up();
    await last;
    await producer.close();
    expect(spool.mock.stored()).toEqual(bodies);
  }

  const spool = makeSpool({ log_level: 0, [limit]: value });
  spool.mock.down();
  const stream = k.rd_kafka_writable(spool.open().rkt);
  const writes = bodies.map((body) => new Promise((resolve) => stream.write(body, resolve)));
  await writes[2];
  expect(await isPending(writes[3])).toBe(true);
  spool.mock.up();
  await once(stream.end(), 'finish');
  expect(spool.mock.stored()).toEqual(bodies);
});

test("Samza's partition keys outlast a kill before any broker has answered", async () => {
  const spool = makeSpool({ log_level: 0 }, { partitions: 8 });
  spool.mock.down();
  await runProcess(
    async ({ interfaces, conf }) => {
      const producer = await require(interfaces).INTERFACES.Samza('events', conf);
      for (let i = 0; i < 20; i++) await producer.send(13, `key ${i}`, `${i}`);
      process.kill(process.pid, 'SIGKILL');
    },
    { interfaces, conf: spool.conf },
  );
  spool.mock.up();
  await (await INTERFACES.Samza(TOPIC, spool.conf)).close();
  expect(spool.mock.stored(13 % 8)).toEqual(numbers(20));
});

describe('Talos', () => {
  test('has spooled a list by the time that addUserMessage resolves', async () => {
    const spool = makeSpool({ log_level: 0 });
    await runProcess(
      async ({ interfaces, conf }) => {
        const producer = await require(interfaces).INTERFACES.Talos('events', conf);
        for (let i = 0; i < 20; i++) await producer.send('key', `${i}`);
        process.kill(process.pid, 'SIGKILL');
      },
      { interfaces, conf: spool.conf },
    );
    spool.drain();
    expect(spool.mock.stored()).toEqual(numbers(20));
  });

  test('rejects ready in an outage, and leaves what it inherited', async () => {
    const spool = makeSpool({ log_level: 0 });
    spool.leave(['kept']);
    spool.mock.down();
    const conf = { ...spool.conf, 'socket.timeout.ms': 100 };
    await expect(INTERFACES.Talos(TOPIC, conf)).rejects.toThrow('partitions of "events"');
    spool.mock.up();
    spool.drain();
    expect(spool.mock.stored()).toEqual(['kept']);
  });
});

describe('KafkaJS', () => {
  const record = (value, more) => ({ topic: TOPIC, messages: [{ key: 'key', value }], ...more });

  async function connected({ conf: { 'bootstrap.servers': brokers, ...conf } }, options) {
    const kafka = new Kafka({
      brokers: brokers.split(','),
      logLevel: logLevel.NOTHING,
      connectionTimeout: 100,
      requestTimeout: 1000,
    });
    const producer = kafka.producer({ conf, retry: { retries: 0 }, ...options });
    await producer.connect();
    return producer;
  }

  test('starts in an outage, spools every call, and disconnects within its limit', async () => {
    const spool = makeSpool({ log_level: 0 });
    spool.mock.down();
    const producer = await connected(spool);
    const calls = numbers(4).map((value) =>
      producer.send(record(value, { acks: value % 2 || -1 })),
    );
    const [outcomes] = await Promise.all([Promise.allSettled(calls), producer.disconnect()]);
    for (const { reason } of outcomes) {
      expect(reason).toMatchObject({
        message: expect.stringContaining('stays in the spool'),
        status: k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED,
      });
    }
    spool.mock.up();
    spool.drain();
    expect(spool.mock.stored()).toEqual(numbers(4));
  });

  test('goes on with partitions that are older than metadataMaxAge', async () => {
    const spool = makeSpool({ log_level: 0 });
    const options = { metadataMaxAge: 0, createPartitioner: Partitioners.LegacyPartitioner };
    const producer = await connected(spool, options);
    await producer.send(record('before'));
    spool.mock.down();
    const sent = producer.send(record('during'));
    await until(() => spool.snapshot().some(([, bytes]) => bytes.includes('during')));
    spool.mock.up();
    await sent;
    await producer.disconnect();
    expect(spool.mock.stored()).toEqual(['before', 'during']);
  });

  test('does not send with the weaker acks of an earlier call', async () => {
    const spool = makeSpool({ log_level: 0 });
    const producer = await connected(spool);
    await producer.send(record('first'));
    spool.mock.down();
    const calls = [0, -1].map((acks) => producer.send(record(`${acks}`, { acks })));
    spool.mock.up();
    expect((await Promise.all(calls))[1]).toMatchObject([{ baseOffset: '2' }]);
    await producer.disconnect();
  });
});

test("KafkaJS's calls keep no payload in memory, and are refused past their limit", async () => {
  const { stdout } = await runProcess(
    async ([entry, directory]) => {
      const client = new (require(entry).Kafka)({
        brokers: ['127.0.0.1:1'],
        logLevel: 0,
        retry: { retries: 0 },
      });
      const producer = client.producer({ conf: { 'queue.spool.directory': directory } });
      const send = (value) => producer.send({ topic: 't', messages: [{ value }] });
      await producer.connect();
      const payload = new WeakRef(Buffer.alloc(10_000));
      void send(payload.deref());
      await producer.syncSpool();
      globalThis.gc();
      const isKept = payload.deref() !== undefined;
      for (let calls = 1; calls < 100_000; calls++) void send('v');
      const refusal = await send('one too many').catch((error) => error.message);
      require('node:fs').writeSync(1, JSON.stringify([isKept, refusal]));
      process.kill(process.pid, 'SIGKILL');
    },
    [require.resolve('rdkafka-shim/kafkajs'), makeSpool().directory],
  );
  expect(JSON.parse(stdout)).toEqual([false, expect.stringContaining('100000 calls')]);
});
