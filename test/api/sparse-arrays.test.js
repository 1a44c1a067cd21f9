// Copying such an array takes minutes, which would end each test by its timeout.
const k = require('rdkafka-shim');
const { KafkaProducer } = require('rdkafka-shim/kafka-python');
const { checkArray } = require('../../dist/internals');
const { makeProducer } = require('../support/producer');

const SIZE = 1e9;
const CALLS = {
  produce_batch: ({ rkt }, array) => k.rd_kafka_produce_batch(rkt, 0, 2, array, SIZE),
  produceva: ({ rk }, array) => k.rd_kafka_produceva(rk, array, SIZE),
  conf_dup_filter: (_, array) => k.rd_kafka_conf_dup_filter(k.rd_kafka_conf_new(), SIZE, array),
  pause_partitions: ({ rk }, elems) => k.rd_kafka_pause_partitions(rk, { cnt: SIZE, elems }),
  oauthbearer_set_token: ({ rk }, array) =>
    k.rd_kafka_oauthbearer_set_token(rk, 'token', 1, 'me', array, SIZE, null),
  bootstrap_servers: (_, array) => new KafkaProducer({ bootstrap_servers: array }),
  "another interface's list": (_, array) => checkArray('list', array),
};

test.each(Object.keys(CALLS))('%s refuses a huge empty array', (name) => {
  expect(() => CALLS[name](makeProducer(), new Array(SIZE))).toThrow(/undefined|no element/);
});

test('holes after RD_KAFKA_V_END are ignored', () => {
  const { rk, flush } = makeProducer();
  const fields = Object.assign(new Array(SIZE), [k.RD_KAFKA_V_TOPIC('events'), k.RD_KAFKA_V_END]);
  expect(k.rd_kafka_produceva(rk, fields, SIZE)).toBeNull();
  expect(flush()).toMatchObject([{ err: 0 }]);
});
