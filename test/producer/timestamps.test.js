const { finished } = require('node:stream/promises');
const k = require('rdkafka-shim');
const { KafkaProducer } = require('rdkafka-shim/kafka-python');
const { makeProducer } = require('../support/producer');

const timesOf = (p) => p.records().map(({ timestamp }) => timestamp);

test('0 means now, and a Date is that time, one by one and in a burst', () => {
  const p = makeProducer();
  const start = Date.now();
  const given = Array.from({ length: 3000 }, (_, at) => [0, new Date(0), new Date(7)][at % 3]);
  const sent = given.map((timestamp) => p.sendTo('events', 'a', { timestamp }));
  p.flush();
  const expected = given.map((timestamp) => (timestamp === 0 ? 'now' : timestamp.getTime()));
  expect(timesOf(p).map((time) => (time >= start ? 'now' : time))).toEqual(expected);
  expect(sent.map(({ reports }) => reports[0].timestamp)).toEqual(timesOf(p));
  expect(() => k.RD_KAFKA_V_TIMESTAMP(new Date(NaN))).toThrow(/timestamp/);
});

test('the epoch passes through a stream and an interceptor', async () => {
  const seen = [];
  const onSend = (_rk, message) => (seen.push(k.rd_kafka_message_timestamp(message)), 0);
  const onNew = (rk) => k.rd_kafka_interceptor_add_on_send(rk, 'test', onSend, null);
  const configure = (conf) => k.rd_kafka_conf_interceptor_add_on_new(conf, 'test', onNew, null);
  const p = makeProducer({}, { configure });
  await finished(k.rd_kafka_writable(p.rkt).end({ payload: 'a', timestamp: new Date(0) }));
  expect([seen, timesOf(p)]).toEqual([[0], [0]]);
});

test('kafka-python stores a timestamp_ms of 0', async () => {
  const p = makeProducer();
  const bootstrap_servers = k.rd_kafka_mock_cluster_bootstraps(p.cluster);
  const producer = new KafkaProducer({ bootstrap_servers });
  producer.send('events', { value: Buffer.from('a'), timestamp_ms: 0 });
  await producer.close();
  expect(timesOf(p)).toEqual([0]);
});
