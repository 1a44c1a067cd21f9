// A user's tests, which run in jest's jsdom environment. That lacks many of Node's globals.
const k = require('rdkafka-shim');
const { INTERFACES } = require('./interfaces');

let rk, cluster;

beforeEach(() => {
  const conf = k.rd_kafka_conf_new();
  k.rd_kafka_conf_set(conf, 'test.mock.num.brokers', '1', {});
  k.rd_kafka_conf_set(conf, 'enable.zero.copy', 'true', {});
  rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, {});
  cluster = k.rd_kafka_handle_mock_cluster(rk);
  k.rd_kafka_mock_topic_create(cluster, 'events', 1, 1);
});
afterEach(() => k.rd_kafka_destroy(rk));

test('a buffer is handed over, with a signal', async () => {
  const rkt = k.rd_kafka_topic_new(rk, 'events', null);
  await k.rd_kafka_produce_async(rkt, 0, 0, 'first', -1, null, 0, null);
  const value = k.rd_kafka_mem_malloc(rk, 20_000);
  const { signal } = new AbortController();
  const flags = k.RD_KAFKA_MSG_F_FREE;
  const report = await k.rd_kafka_produce_async(rkt, 0, flags, value, -1, null, 0, null, signal);
  expect([report.offset, value.length]).toEqual([1, 0]);
});

test('an error text is cut to its size', () => {
  const errstr = {};
  k.rd_kafka_conf_set(k.rd_kafka_conf_new(), 'no.such.property', '', errstr, 8);
  expect(errstr.value).toHaveLength(7);
});

test.each(Object.keys(INTERFACES))('%s sends', async (name) => {
  const brokers = k.rd_kafka_mock_cluster_bootstraps(cluster);
  const producer = await INTERFACES[name]('events', { 'bootstrap.servers': brokers });
  await producer.send('key', Buffer.from('value'));
  await producer.close();
  const values = k.rd_kafka_mock_records(cluster, 'events', 0).map(({ payload }) => `${payload}`);
  expect(values).toEqual(['value']);
});
