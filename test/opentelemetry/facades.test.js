// Each interface sends 'a', 'b' and 'c' under spans of those names, and some of them must wait.
const python = require('rdkafka-shim/kafka-python');
const { Kafka, logLevel } = require('rdkafka-shim/kafkajs');
const openedge = require('rdkafka-shim/openedge');
const samza = require('rdkafka-shim/samza');
const { TalosProducer } = require('rdkafka-shim/talos');
const { mockCluster, TOPIC } = require('../facades/fixture');
const { startTelemetry } = require('../support/telemetry');

const PROGRAMS = {
  async 'kafka-python'(conf, sendEach) {
    const bootstrap_servers = conf['bootstrap.servers'];
    const producer = new python.KafkaProducer({ bootstrap_servers, buffer_memory: 1 });
    await sendEach((value) => producer.send(TOPIC, { value }));
    await producer.close();
  },

  async KafkaJS(conf, sendEach) {
    const brokers = [conf['bootstrap.servers']];
    const producer = new Kafka({ brokers, logLevel: logLevel.NOTHING }).producer();
    await producer.connect();
    await sendEach((value) => producer.send({ topic: TOPIC, messages: [{ value }] }));
    await producer.disconnect();
  },

  async OpenEdge(conf, sendEach) {
    const producer = new openedge.KafkaProducer({ conf });
    await sendEach((Body) => producer.Send({ TopicName: TOPIC, Body }));
    await producer[Symbol.asyncDispose]();
  },

  async Samza(conf, sendEach) {
    const producer = new samza.KafkaSystemProducer({ conf });
    const stream = new samza.SystemStream('kafka', TOPIC);
    producer.register('task');
    producer.start();
    await sendEach((value) =>
      producer.send('task', new samza.OutgoingMessageEnvelope(stream, 'key', value)),
    );
    await producer.stop();
  },

  async Talos(conf, sendEach) {
    const callback = { onSuccess() {}, onError() {} };
    const properties = { 'galaxy.talos.producer.compression.type': 'GZIP' };
    const producer = new TalosProducer({ topic: TOPIC, conf, properties, callback });
    await producer.ready();
    await sendEach((message) => producer.addUserMessage([{ message }]));
    await producer.shutdown();
  },
};

test.each(Object.keys(PROGRAMS))("%s puts each message under its sender's span", async (name) => {
  const mock = mockCluster();
  const t = startTelemetry();
  t.instrumentAll();
  const sendEach = (send) => Promise.all([...'abc'].map((one) => t.under(one, () => send(one))));
  const conf = { ...mock.conf, 'queue.buffering.max.messages': 1 };
  await t.under('the maker', () => PROGRAMS[name](conf, sendEach));
  expect(mock.stored()).toEqual([...'abc']);
  expect(mock.records().map((record) => t.traceOf(record).parent)).toEqual([...'abc']);
  expect(t.sends()).toHaveLength(3);
});
