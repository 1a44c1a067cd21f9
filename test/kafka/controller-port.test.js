const { readFileSync } = require('node:fs');
const k = require('rdkafka-shim');
const { dataFolder, testOnKafka } = require('../support/kafka');
const { makeProducer, until } = require('../support/producer');

testOnKafka('4.0')("a controller's port is called that", async () => {
  const [, address] = /CONTROLLER:\/\/([\d.]+:\d+)/.exec(readFileSync(`${dataFolder}.properties`));
  const p = makeProducer({ 'bootstrap.servers': address }, { topic: null });
  k.rd_kafka_auto_poll(p.rk, true);
  const { text } = await until(() => p.logs.find(({ fac }) => fac === 'FAIL'));
  expect(text).toContain("This port is a controller's");
});
