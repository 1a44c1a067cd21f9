// What is produced is what another client reads, at the place that the report gave.
const k = require('rdkafka-shim');
const { audit, outcomes } = require('../support/audit');
const {
  admin,
  brokers,
  createTopic,
  dataFolder,
  readBack,
  release,
  testOnKafka,
} = require('../support/kafka');
const { noise } = require('../support/noise');
const { producersWith } = require('../support/producer');
const { CODECS, storedCodecs } = require('../support/stored-codecs');

const brokerHas = (codec) => codec !== 'zstd' || release.isAtLeast('2.1');
const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
const SIZES = [1, 2, 63, 64, 127, 128, 8191, 8192, 32_769, 65_535, 65_537, 300_000, 900_000];

const newProducer = producersWith({ 'bootstrap.servers': brokers });

async function expectDelivered(producer, topic) {
  await producer.flushAsync();
  expect(outcomes(producer)).toEqual({ NO_ERROR: producer.messages.length });
  const records = await readBack(topic);
  expect(audit(producer, topic, records)).toEqual({});
  return records;
}

describe.each(CODECS.filter(brokerHas))('with compression %s', (codec) => {
  test('values from 1 byte to 900 kB arrive intact, compressible or not', async () => {
    const topic = await createTopic();
    const producer = newProducer({ 'compression.type': codec });
    for (const size of SIZES) {
      for (const value of [noise(size, size), Buffer.alloc(size, 'compressible text ')]) {
        producer.sendTo(topic, value, { key: noise(size % 300, 'key') });
        await producer.flushAsync();
      }
    }

    await expectDelivered(producer, topic);
    if (!release.isKfake) expect(storedCodecs(dataFolder, topic)).toContain(codec);
  });

  test('null, empty, every byte and many small records keep their places', async () => {
    const topic = await createTopic({ partitions: 3 });
    const producer = newProducer({ 'compression.type': codec, 'enable.idempotence': true });
    const kinds = [null, '', Buffer.alloc(0), EVERY_BYTE, EVERY_BYTE.subarray(200), 'é✓😀\0'];
    for (const key of kinds) for (const value of kinds) producer.sendTo(topic, value, { key });
    for (let i = 0; i < 5000; i++) producer.sendTo(topic, `value ${i}`, { key: `key ${i % 97}` });

    await expectDelivered(producer, topic);
  });
});

test.each(
  [
    ['gzip', 1],
    ['gzip', 9],
    ['lz4', 12],
    ['zstd', 12],
  ].filter(([codec]) => brokerHas(codec)),
)('%s at level %i is readable', async (codec, level) => {
  const topic = await createTopic();
  const producer = newProducer({ 'compression.type': codec, 'compression.level': level });
  producer.sendTo(topic, Buffer.alloc(200_000, noise(1000, level)));

  await expectDelivered(producer, topic);
  if (!release.isKfake) expect(storedCodecs(dataFolder, topic)).toEqual([codec]);
});

test.each(['1', 'all'])('acks=%s reports each record as persisted', async (acks) => {
  const topic = await createTopic({ partitions: 2 });
  const producer = newProducer({ acks, 'batch.num.messages': 10 });
  for (let i = 0; i < 500; i++) producer.sendTo(topic, `${i}`, { partition: i % 2 });

  await expectDelivered(producer, topic);
  expect(
    producer.messages.map(({ reports: [{ partition, status }] }) => [partition, status]),
  ).toEqual(producer.messages.map((_, i) => [i % 2, k.RD_KAFKA_MSG_STATUS_PERSISTED]));
});

test('acks=0 stores the records, and reports no more than it knows', async () => {
  const topic = await createTopic();
  const producer = newProducer({ acks: 0, 'batch.num.messages': 10 });
  for (let i = 0; i < 500; i++) producer.sendTo(topic, `${i}`);
  await producer.flushAsync();
  await admin.waitForEndOffsets(topic, [500]);

  const values = (await readBack(topic)).map(({ value }) => String(value));
  expect(values).toEqual(producer.messages.map(({ value }) => value));
  const status = k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED;
  for (const { reports } of producer.messages) {
    expect(reports).toMatchObject([{ err: 0, offset: k.RD_KAFKA_OFFSET_INVALID, status }]);
  }
});

test('headers keep their order, repeats, nulls and bytes', async () => {
  const topic = await createTopic();
  const producer = newProducer();
  const lists = [
    [],
    [
      { name: 'twice', value: Buffer.from('first') },
      { name: 'null', value: null },
      { name: 'empty', value: Buffer.alloc(0) },
      { name: 'twice', value: EVERY_BYTE },
      { name: 'é✓', value: noise(70_000, 'header') },
    ],
    Array.from({ length: 200 }, (_, i) => ({ name: `h${i}`, value: noise(i, i) })),
  ];
  for (const headers of lists) producer.sendTo(topic, null, { headers });

  const records = await expectDelivered(producer, topic);
  expect(records.map(({ headers }) => headers)).toEqual(lists);
});

test("timestamps are the caller's, in any order, or else the time of the call", async () => {
  const topic = await createTopic();
  const producer = newProducer({ 'linger.ms': 1000 });
  const given = [1_700_000_000_123, 1, 2 ** 32, 2 ** 31 - 1, 1_600_000_000_000];
  for (const timestamp of given) producer.sendTo(topic, 'given', { timestamp });
  const before = Date.now();
  producer.sendTo(topic, 'now');
  const after = Date.now();

  const times = (await expectDelivered(producer, topic)).map(({ timestamp }) => timestamp);
  expect(times.slice(0, -1)).toEqual(given);
  expect(times.at(-1)).toBeGreaterThanOrEqual(before);
  expect(times.at(-1)).toBeLessThanOrEqual(after);
  expect(producer.messages.map(({ reports }) => reports[0].timestamp)).toEqual(times);
});

testOnKafka()("a topic's append time replaces the timestamp in the report too", async () => {
  const topic = await createTopic({ config: { 'message.timestamp.type': 'LogAppendTime' } });
  const producer = newProducer();
  const { reports } = producer.sendTo(topic, 'v', { timestamp: 1000 });

  const [record] = await expectDelivered(producer, topic);
  expect(record).toMatchObject({ timestampType: 'logappend', timestamp: reports[0].timestamp });
  expect(record.timestamp).not.toBe(1000);
});
