const k = require('rdkafka-shim');
const {
  KafkaSystemProducer,
  OutgoingMessageEnvelope,
  SystemProducerException,
  SystemStream,
} = require('rdkafka-shim/samza');
const { isPending, mockCluster, NEVER_MS, numbers, TOPIC } = require('./fixture');

const stream = new SystemStream('kafka', TOPIC);
const envelope = (...parts) => new OutgoingMessageEnvelope(stream, ...parts);

function started(conf) {
  const producer = new KafkaSystemProducer({ conf });
  producer.register('a');
  producer.register('b');
  producer.start();
  return producer;
}

test('takes sends from registered sources, between start and stop', async () => {
  const mock = mockCluster();
  const producer = new KafkaSystemProducer({ conf: { ...mock.conf, 'linger.ms': NEVER_MS } });
  producer.register('a');
  expect(() => producer.send('a', envelope('early'))).toThrow('has not been started');
  producer.start();
  expect(() => producer.send('c', envelope('stray'))).toThrow('"c" has not been registered');
  await expect(producer.flush('c')).rejects.toThrow(SystemProducerException);
  producer.send('a', envelope('remains'));
  const stopped = producer.stop();
  expect(() => producer.send('a', envelope('late'))).toThrow(SystemProducerException);
  await stopped;
  expect(mock.stored()).toEqual(['remains']);
  expect(() => producer.start()).toThrow('has been stopped');
  await producer.flush('a');
  await producer.stop();
});

test('an envelope has its three forms', () => {
  const parts = (of) => [of.getPartitionKey(), of.getKey(), of.getMessage()];
  expect(parts(envelope('m'))).toEqual([null, null, 'm']);
  expect(parts(envelope('k', 'm'))).toEqual(['k', 'k', 'm']);
  expect(parts(envelope(3, 'k', null))).toEqual([3, 'k', null]);
  expect(envelope('m').getSystemStream().getSystem()).toBe('kafka');
});

// The hashes are Java's, of the String, Integer or Long. Samza counts the lowest as 0.
test.each([
  ['hello', 99162322],
  ['user-12345', 440384433],
  ['größe😀', 423021364],
  ['order-7f3a9c', -2116208314],
  ['polygenelubricants', 0],
  [-12, -12],
  [-1n, 0],
  [2 ** 32 + 5, 4],
])('partition key %p goes where Samza puts it, whatever the key', async (partitionKey, hash) => {
  const mock = mockCluster({ partitions: 7 });
  const producer = started(mock.conf);
  // Before the partition count is known, and after.
  for (const key of [null, 'other']) {
    producer.send('a', envelope(partitionKey, key, 'm'));
    await producer.flush('a');
  }
  await producer.stop();
  expect(mock.records(Math.abs(hash) % 7).map(({ key }) => key?.toString())).toEqual([
    undefined,
    'other',
  ]);
});

test.each([
  ['murmur2', {}],
  ['fnv1a', { partitioner: 'fnv1a' }],
])('without a partition key, the key is placed by %s', async (name, conf) => {
  const mock = mockCluster({ partitions: 7 });
  const producer = started({ ...mock.conf, ...conf });
  for (const key of numbers(20)) producer.send('a', envelope(null, key, key));
  await producer.stop();
  for (const key of numbers(20))
    expect(mock.stored(k[`rd_kafka_msg_partitioner_${name}`](null, key, -1, 7))).toContain(key);
});

test('bytes as a partition key are placed by murmur2', async () => {
  const mock = mockCluster({ partitions: 7 });
  const producer = started(mock.conf);
  for (const key of numbers(20)) producer.send('a', envelope(Buffer.from(key), null, key));
  await producer.stop();
  for (const key of numbers(20))
    expect(mock.stored(k.rd_kafka_msg_partitioner_murmur2(null, key, -1, 7))).toContain(key);
});

test('a flush ends lingering, and does not wait for another source', async () => {
  const mock = mockCluster({ brokers: 2, partitions: 2 });
  const producer = started({ ...mock.conf, 'linger.ms': NEVER_MS });
  mock.down(2);
  producer.send('b', envelope(1, null, 'stuck'));
  producer.send('a', envelope(0, null, 'free'));
  const stuck = producer.flush('b');
  await producer.flush('a');
  expect(mock.stored(0)).toEqual(['free']);
  expect(await isPending(stuck)).toBe(true);
  mock.up(2);
  await stuck;
  expect(mock.stored(1)).toEqual(['stuck']);
  await producer.stop();
});

test('a failure fails the flushes of its own source, until that is registered again', async () => {
  const mock = mockCluster();
  const producer = started(mock.conf);
  mock.fail(k.RD_KAFKAP_Produce, k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
  producer.send('a', envelope('lost'));
  await expect(producer.flush('a')).rejects.toMatchObject({
    name: 'SystemProducerException',
    code: k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
    status: k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED,
  });
  producer.send('b', envelope('kept'));
  await producer.flush('b');
  await expect(producer.flush('a')).rejects.toThrow('from "a" to "events"');
  producer.register('a');
  await producer.flush('a');
  await producer.stop();
  expect(mock.stored()).toEqual(['kept']);
});

test('stop tells of a failure that no flush has told', async () => {
  const producer = started({ ...mockCluster().conf, 'message.max.bytes': 1000 });
  await producer.send('a', envelope('x'.repeat(2000)));
  producer.register('a');
  await expect(producer.stop()).rejects.toThrow(/too large/i);
});

test('a full queue loses nothing, keeps order, and takes the bytes at the call', async () => {
  const mock = mockCluster();
  const producer = started({
    ...mock.conf,
    'queue.buffering.max.messages': 3,
    'linger.ms': NEVER_MS,
  });
  const buffer = Buffer.alloc(1);
  for (let i = 0; i < 50; i++) producer.send('a', envelope(0, null, buffer.fill(i)));
  await producer.flush('a');
  expect(mock.records().map(({ payload }) => String(payload[0]))).toEqual(numbers(50));
  await producer.stop();
});

test('a retry keeps order', async () => {
  const mock = mockCluster();
  const producer = started({ ...mock.conf, 'batch.num.messages': 1, 'retry.backoff.ms': 1 });
  mock.fail(k.RD_KAFKAP_Produce, k.RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS);
  for (const message of numbers(10)) producer.send('a', envelope(message));
  await producer.stop();
  expect(mock.stored()).toEqual(numbers(10));
});

test.each([
  [() => new KafkaSystemProducer({ config: {} }), '"config"'],
  [() => new KafkaSystemProducer({ conf: { 'no.such': 1 } }), 'no.such'],
  [() => new KafkaSystemProducer({ conf: { 'linger.ms': 'soon' } }), 'linger.ms'],
  [() => new KafkaSystemProducer({ conf: { 'client.id': undefined } }), 'client.id'],
  [() => new KafkaSystemProducer({ conf: new Map() }), 'conf must be a plain object'],
  [() => new KafkaSystemProducer({ conf: { 'transactional.id': 't' } }), 'transactional.id'],
  [() => new KafkaSystemProducer({ conf: { 'delivery.report.only.error': true } }), 'only.error'],
  [() => new KafkaSystemProducer({ conf: { 'sticky.partitioning.linger.ms': 5 } }), 'sticky'],
  [() => new SystemStream('kafka', 'two words'), 'stream must be'],
  [() => new OutgoingMessageEnvelope(TOPIC, 'm'), 'systemStream must be'],
  [() => envelope('k', undefined), 'message must be'],
  [() => envelope(1.5, 'k', 'm'), 'partitionKey must be'],
])('names what is wrong in %s', (call, text) => {
  expect(call).toThrow(text);
});
