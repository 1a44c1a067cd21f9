const { randomBytes, randomUUID } = require('node:crypto');
const k = require('rdkafka-shim');
const python = require('rdkafka-shim/kafka-python');
const openedge = require('rdkafka-shim/openedge');
const samza = require('rdkafka-shim/samza');
const { TalosProducer } = require('rdkafka-shim/talos');
const { array, int32, request, string } = require('../../out/test/support/real-kafka/request');
const { waitUntil } = require('../../out/test/support/real-kafka/wait');
const { PARTITIONS, PLACEMENTS } = require('../facades/kafka-python-keys');
const { brokers, createTopic, readBack, release } = require('../support/kafka');

const conf = { 'bootstrap.servers': brokers };
const texts = (records) => records.map(({ value }) => value.toString());

async function committedOffset(group, topic) {
  const fields = [string(group), array([[string(topic), array([[int32(0)]])]])];
  const response = await request(brokers, { key: 9, version: 1 }, fields);
  // Past the one topic's name and the one partition's id.
  response.take(4 + string(topic).length + 8);
  return response.int64();
}

test('kafka-python', async () => {
  const topic = await createTopic({ partitions: PARTITIONS });
  const producer = new python.KafkaProducer({
    bootstrap_servers: brokers,
    enable_idempotence: true,
    compression_type: 'gzip',
    value_serializer: JSON.stringify,
  });
  expect((await producer.partitions_for(topic)).size).toBe(PARTITIONS);
  const sent = Object.keys(PLACEMENTS).map(async (hex, index) => {
    const key = Buffer.from(hex, 'hex');
    const record = { key, value: { hex }, headers: [['h', key]], timestamp_ms: 1000 + index };
    const { offset } = await producer.send(topic, record);
    return {
      ...{ partition: PLACEMENTS[hex], offset, key, timestamp: record.timestamp_ms },
      value: Buffer.from(`{"hex":"${hex}"}`),
      headers: [{ name: 'h', value: key }],
    };
  });
  await producer.close();
  const stored = (await readBack(topic)).sort((a, b) => a.timestamp - b.timestamp);
  expect(stored).toMatchObject(await Promise.all(sent));
});

test('Samza', async () => {
  const topic = await createTopic({ partitions: 2 });
  const stream = new samza.SystemStream('kafka', topic);
  const producer = new samza.KafkaSystemProducer({ conf });
  const sources = ['task-0', 'task-1'];
  const messagesOf = (source) => Array.from({ length: 500 }, (_, index) => `${source} ${index}`);
  for (const source of sources) producer.register(source);
  producer.start();
  for (const [partition, source] of sources.entries()) {
    for (const message of messagesOf(source))
      producer.send(source, new samza.OutgoingMessageEnvelope(stream, partition, 'key', message));
  }
  await producer.flush('task-0');
  expect(texts(await readBack(topic, { partition: 0 }))).toEqual(messagesOf('task-0'));
  await producer.stop();
  expect(texts(await readBack(topic, { partition: 1 }))).toEqual(messagesOf('task-1'));
});

test.each([
  ["the broker's default limit", {}],
  ['a lower limit', { 'max.message.bytes': 200_000 }],
])('Talos, with a put of 4 MB against %s', async (_name, config) => {
  const topic = await createTopic({ partitions: 2, config });
  const results = [];
  const collect = (result) => results.push(result);
  const producer = new TalosProducer({
    topic,
    conf,
    callback: { onSuccess: collect, onError: collect },
  });
  await producer.ready();
  const values = Array.from({ length: 128 }, () => randomBytes(32 << 10));
  await producer.addUserMessage(values.map((message) => ({ message, partitionKey: 'payments' })));
  await producer.shutdown();
  expect(results.map(({ messageList, cause }) => [messageList.length, cause])).toEqual([
    [128, null],
  ]);
  const stored = await readBack(topic, { partition: results[0].partitionId });
  expect(Buffer.concat(stored.map(({ value }) => value)).equals(Buffer.concat(values))).toBe(true);
});

test('OpenEdge', async () => {
  const TopicName = await createTopic();
  const consumer = {
    GroupId: randomUUID(),
    conf: { 'isolation.level': 'read_committed', 'enable.auto.commit': 'false' },
  };
  const offset = (next) => new openedge.TopicPartitionOffset(TopicName, 0, next);
  const producer = new openedge.KafkaTransactionalProducer({
    conf: { ...conf, 'transactional.id': randomUUID(), log_level: 0 },
  });
  await producer.InitTransactions();

  await producer.BeginTransaction();
  const response = await producer.Send({ TopicName, Key: 'k', Body: 'kept', Headers: { h: 'v' } });
  await producer.SendOffsetToTransaction(offset(41), consumer);
  await producer.CommitTransaction();

  await producer.BeginTransaction();
  await producer.Send({ TopicName, Body: 'aborted' });
  await producer.Flush();
  if (release.isAtLeast('2.5')) {
    const stale = { ...consumer, GenerationId: 3, MemberId: 'gone', GroupInstanceId: 'pod-1' };
    await expect(producer.SendOffsetsToTransaction([offset(99)], stale)).rejects.toMatchObject({
      name: 'MessagingErrorAbort',
      code: k.RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID,
    });
  }
  await producer.AbortTransaction();
  await producer.Close();

  // The coordinator writes its markers after it has answered.
  await waitUntil(
    'the offset is committed',
    async () => (await committedOffset(consumer.GroupId, TopicName)) === 41,
  );
  expect(await readBack(TopicName)).toMatchObject([
    {
      offset: response.Offset,
      key: Buffer.from('k'),
      value: Buffer.from('kept'),
      headers: [{ name: 'h', value: Buffer.from('v') }],
    },
  ]);
  expect(texts(await readBack(TopicName, { isolation: 'read_uncommitted' }))).toEqual([
    'kept',
    'aborted',
  ]);
});
