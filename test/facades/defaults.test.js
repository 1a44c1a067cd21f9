// What every interface does with nothing set but the brokers.
const k = require('rdkafka-shim');
const { runProcess } = require('../support/elsewhere');
const { INTERFACES } = require('../support/interfaces');
const { mockCluster, numbers, TOPIC } = require('./fixture');

const interfaces = require.resolve('../support/interfaces');

describe.each(Object.keys(INTERFACES))('%s', (name) => {
  test('sends idempotent batches, and waits for every replica', async () => {
    const tap = await mockCluster().tap();
    const producer = await INTERFACES[name](TOPIC, tap.conf);
    await producer.send('key', 'value');
    await producer.close();
    expect(tap.batches()).toMatchObject([{ acks: -1, isIdempotent: true }]);
  });

  test('still delivers to a cluster that has no producer ids', async () => {
    const mock = mockCluster();
    k.rd_kafka_mock_set_apiversion(mock.cluster, k.RD_KAFKAP_InitProducerId, -1, -1);
    const producer = await INTERFACES[name](TOPIC, mock.conf);
    await producer.send('key', 'value');
    await producer.close();
    expect(mock.stored()).toEqual(['value']);
  });

  test.each(['at once', 'after a turn'])('loses nothing to process.exit %s', async (when) => {
    const mock = mockCluster();
    const result = await runProcess(
      async ({ interfaces, name, conf, when }) => {
        const producer = await require(interfaces).INTERFACES[name]('events', conf);
        for (let i = 0; i < 100; i++) producer.send('key', `${i}`);
        if (when !== 'at once') await new Promise(setImmediate);
        process.exit();
      },
      { interfaces, name, conf: { 'bootstrap.servers': mock.address }, when },
    );
    expect(result).toEqual({ status: 0, stdout: '', stderr: '' });
    expect(mock.stored()).toEqual(numbers(100));
  });
});

test.each([
  [
    "kafka-python's buffer_memory",
    ({ conf }) => {
      const { KafkaProducer } = require('rdkafka-shim/kafka-python');
      const producer = new KafkaProducer({ conf, buffer_memory: 2 });
      for (let i = 0; i < 20; i++) producer.send('events', { value: `${i}` });
      process.exit();
    },
  ],
  [
    "room in Talos's buffer",
    async ({ conf }) => {
      const { TalosProducer } = require('rdkafka-shim/talos');
      const properties = {
        'galaxy.talos.producer.max.buffered.message.number': 1,
        'galaxy.talos.producer.compression.type': 'NONE',
      };
      const callback = { onSuccess() {}, onError() {} };
      const producer = new TalosProducer({ topic: 'events', conf, properties, callback });
      await producer.ready();
      for (let i = 0; i < 20; i++) producer.addUserMessage([{ message: `${i}` }]);
      process.exit();
    },
  ],
  [
    'the partitions that a KafkaJS partitioner needs, or for a call with other acks',
    async ({ conf }) => {
      const { Kafka, logLevel } = require('rdkafka-shim/kafkajs');
      const kafka = new Kafka({ brokers: [conf['bootstrap.servers']], logLevel: logLevel.ERROR });
      const createPartitioner = () => (args) => args.partitionMetadata.length - 1;
      const producer = kafka.producer({ createPartitioner });
      await producer.connect();
      for (let i = 0; i < 20; i++)
        producer.send({ topic: 'events', acks: i % 2 ? -1 : 1, messages: [{ value: `${i}` }] });
      process.exit();
    },
  ],
])('messages that wait for %s are sent at exit', async (_, program) => {
  const mock = mockCluster();
  const result = await runProcess(program, { conf: mock.conf });
  expect(result).toEqual({ status: 0, stdout: '', stderr: '' });
  expect(mock.stored()).toEqual(numbers(20));
});
