// The other tests trust these helpers, so here they are checked themselves.
const { execFileSync } = require('node:child_process');
const { audit } = require('../support/audit');
const { admin, brokers, createTopic, readBack, testOnKafka } = require('../support/kafka');
const { producersWith } = require('../support/producer');

const newProducer = producersWith({ 'bootstrap.servers': brokers });

const DELIMITER = '<end>';

function write(topic, partition, input, ...flags) {
  const args = ['-P', '-b', brokers, '-t', topic, '-p', `${partition}`, '-D', DELIMITER, ...flags];
  execFileSync('kcat', args, { input, timeout: 60_000 });
}

test('readBack returns exactly what kcat wrote', async () => {
  const topic = await createTopic({ partitions: 2 });
  const everyByte = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  const before = Date.now();
  write(topic, 1, everyByte, '-H', 'é=a,b="c"\n', '-H', 'empty=', '-H', 'null');
  write(topic, 0, `k|${DELIMITER}|v${DELIMITER}`, '-K', '|');
  write(topic, 0, `k|${DELIMITER}`, '-K', '|', '-Z');

  const records = await readBack(topic);

  const [k, v, empty] = ['k', 'v', ''].map((text) => Buffer.from(text));
  const headers = [
    { name: 'é', value: Buffer.from('a,b="c"\n') },
    { name: 'empty', value: empty },
    { name: 'null', value: null },
  ];
  expect(records).toMatchObject([
    { partition: 0, offset: 0, key: k, value: empty, headers: [] },
    { partition: 0, offset: 1, key: empty, value: v },
    { partition: 0, offset: 2, key: k, value: null },
    { partition: 1, offset: 0, key: null, value: everyByte, headers, timestampType: 'create' },
  ]);
  expect(records[3].timestamp).toBeGreaterThanOrEqual(before);
  expect(await readBack(topic, { partition: 1 })).toEqual([records[3]]);
  expect(await admin.endOffsets(topic)).toEqual([3, 1]);
});

testOnKafka('1.0')('a topic is created once, grown and deleted', async () => {
  const topic = await createTopic();
  await expect(createTopic({ name: topic })).rejects.toThrow('refused to create');

  await admin.addPartitions(topic, 3);
  expect((await admin.partitions(topic)).map(({ leader }) => leader)).toEqual([1, 1, 1]);

  await admin.deleteTopic(topic);
  expect(await admin.partitions(topic)).toEqual([]);
});

test('an audit notices a lost, duplicated, changed or reordered record', async () => {
  const topic = await createTopic();
  const producer = newProducer();
  for (const value of ['a', 'b']) producer.sendTo(topic, value);
  await producer.flushAsync();
  const [a, b] = await readBack(topic);
  const breaches = (...records) => Object.keys(audit(producer, topic, records));
  const [missing, surplus] = [
    'not at its reported offset',
    'duplicated, or reported as not stored',
  ];

  expect(breaches(a, b)).toEqual([]);
  expect(breaches(a)).toEqual([missing]);
  expect(breaches(a, b, { ...b, offset: 2 })).toEqual([surplus]);
  expect(breaches(a, { ...b, key: Buffer.alloc(0) })).toEqual([missing, surplus]);
  producer.messages.reverse();
  expect(breaches(a, b)).toEqual(['out of order']);
});
