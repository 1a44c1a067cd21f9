// kcat is built on librdkafka, so it is the reference for where a key belongs.
const { execFileSync } = require('node:child_process');
const { audit } = require('../support/audit');
const { brokers, createTopic, readBack } = require('../support/kafka');
const { noise } = require('../support/noise');
const { producersWith } = require('../support/producer');

const PARTITIONS = 7;
const HASHES = ['consistent', 'murmur2', 'fnv1a'];
// Every length of tail, and bytes with the top bit set, but neither of kcat's delimiters.
const KEYS = Array.from({ length: 300 }, (_, i) =>
  noise(1 + (i % 23), i).map((byte) => ('\n|'.includes(String.fromCharCode(byte)) ? 0xff : byte)),
);

const newProducer = producersWith({ 'bootstrap.servers': brokers });
const placements = (records) =>
  records.map(({ partition, key }) => [partition, key.toString('hex')]);

test.each(HASHES)('%s and its random variant place keys as librdkafka does', async (hash) => {
  const topic = await createTopic({ partitions: PARTITIONS });
  execFileSync('kcat', ['-P', '-b', brokers, '-t', topic, '-K', '|', '-X', `partitioner=${hash}`], {
    input: Buffer.concat(KEYS.flatMap((key) => [key, Buffer.from('|kcat\n')])),
    timeout: 60_000,
  });
  for (const partitioner of [hash, `${hash}_random`]) {
    const producer = newProducer({ partitioner });
    for (const key of KEYS) producer.sendTo(topic, partitioner, { key });
    await producer.flushAsync();
  }

  const records = await readBack(topic);
  const from = (writer) => placements(records.filter(({ value }) => String(value) === writer));
  expect(from('kcat')).toHaveLength(KEYS.length);
  expect(from(hash)).toEqual(from('kcat'));
  expect(from(`${hash}_random`)).toEqual(from('kcat'));
});

test('random spreads one key over every partition, and reports where each went', async () => {
  const topic = await createTopic({ partitions: PARTITIONS });
  const producer = newProducer({ partitioner: 'random' });
  for (let i = 0; i < 1000; i++) producer.sendTo(topic, `${i}`, { key: 'same' });
  await producer.flushAsync();

  const records = await readBack(topic);
  expect(records).toHaveLength(1000);
  expect(audit(producer, topic, records)).toEqual({});
  expect(new Set(records.map(({ partition }) => partition)).size).toBe(PARTITIONS);
});

test('records without a key stick to one partition', async () => {
  const topic = await createTopic({ partitions: PARTITIONS });
  const producer = newProducer({ 'sticky.partitioning.linger.ms': 900_000 });
  for (let i = 0; i < 1000; i++) producer.sendTo(topic, `${i}`);
  await producer.flushAsync();

  const records = await readBack(topic);
  expect(records).toHaveLength(1000);
  expect(new Set(records.map(({ partition }) => partition)).size).toBe(1);
});
