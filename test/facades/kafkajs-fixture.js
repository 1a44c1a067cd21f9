// KafkaJS producers that end with their test.
const { Kafka, logLevel } = require('rdkafka-shim/kafkajs');
const { TOPIC } = require('./fixture');

const HASTY = { retries: 2, initialRetryTime: 1 };
const record = (...values) => ({ topic: TOPIC, messages: values.map((value) => ({ value })) });

const producers = [];
afterEach(() => Promise.all(producers.splice(0).map((producer) => producer.disconnect())));

function producerFor({ address }, producerConfig, clientConfig) {
  const config = { brokers: address.split(','), logLevel: logLevel.NOTHING, ...clientConfig };
  producers.push(new Kafka(config).producer(producerConfig));
  return producers.at(-1);
}

async function connected(...args) {
  const producer = producerFor(...args);
  await producer.connect();
  return producer;
}

module.exports = { connected, HASTY, producerFor, record };
