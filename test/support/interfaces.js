// Each way to send, behind one shape. It works in a test and in a process that a test starts.
const python = require('rdkafka-shim/kafka-python');
const { Kafka } = require('rdkafka-shim/kafkajs');
const openedge = require('rdkafka-shim/openedge');
const samza = require('rdkafka-shim/samza');
const { TalosProducer } = require('rdkafka-shim/talos');
const { hasCodec } = require('./codecs');

/**
 * Each takes `(topic, conf)` and gives `{ send(key, value), sync(timeoutMs), close() }`, with every option of its own
 * left at the default. `send` gives the promise that a careful sender awaits before the next.
 */
const INTERFACES = {
  async 'kafka-python'(topic, conf) {
    const producer = new python.KafkaProducer({ conf });
    return {
      send: (key, value) => producer.send(topic, { key, value }),
      sync: (timeoutMs) => producer.sync_spool(timeoutMs && timeoutMs / 1000),
      close: () => producer.close(),
    };
  },

  async KafkaJS(topic, { 'bootstrap.servers': brokers, ...conf }) {
    const producer = new Kafka({ brokers: brokers.split(',') }).producer({ conf });
    await producer.connect();
    return {
      send: (key, value) => producer.send({ topic, messages: [{ key, value }] }),
      sync: (timeoutMs) => producer.syncSpool(timeoutMs),
      close: () => producer.disconnect(),
    };
  },

  async OpenEdge(TopicName, conf) {
    const producer = new openedge.KafkaProducer({ conf });
    return {
      send: (Key, Body) => producer.Send({ TopicName, Key, Body }),
      sync: (timeoutMs) => producer.SyncSpool(timeoutMs),
      close: () => producer.Close(),
    };
  },

  async Samza(topic, conf) {
    const producer = new samza.KafkaSystemProducer({ conf });
    const stream = new samza.SystemStream('kafka', topic);
    producer.register('task');
    producer.start();
    return {
      send: (...parts) =>
        producer.send('task', new samza.OutgoingMessageEnvelope(stream, ...parts)),
      sync: (timeoutMs) => producer.syncSpool(timeoutMs),
      close: () => producer.stop(),
    };
  },

  async Talos(topic, conf) {
    const callback = { onSuccess() {}, onError: ({ cause }) => console.error(cause) };
    const canUseSnappy = hasCodec('snappy');
    const properties = canUseSnappy ? {} : { 'galaxy.talos.producer.compression.type': 'NONE' };
    const producer = new TalosProducer({ topic, conf, callback, properties });
    await producer.ready();
    return {
      send: (partitionKey, message) => producer.addUserMessage([{ partitionKey, message }]),
      sync: (timeoutMs) => producer.syncSpool(timeoutMs),
      close: () => producer.shutdown(),
    };
  },
};

module.exports = { INTERFACES };
