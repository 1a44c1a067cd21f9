// A field that would change where or what is sent is either used or refused.
const k = require('rdkafka-shim');
const { confWith, topicConfWith } = require('../support/conf');
const { makeProducer } = require('../support/producer');

test.each([
  [{ value: 'not a tombstone' }, /no field "value"/],
  [{ payload: 'a', headers: { a: 'b' } }, /no field "headers"/],
  [{ payload: 'a', timestamp: 5 }, /no field "timestamp"/],
  [{ payload: 'a', topic: 'other' }, /no field "topic"/],
  [{ payload: 'a', partition: 1 }, /unless RD_KAFKA_MSG_F_PARTITION/],
])('rd_kafka_produce_batch throws for %j, and queues nothing', (message, cause) => {
  const { rk, rkt } = makeProducer({}, { partitions: 2 });
  const messages = [{ payload: 'fine' }, message];
  expect(() => k.rd_kafka_produce_batch(rkt, -1, 0, messages, 2)).toThrow(cause);
  expect(k.rd_kafka_outq_len(rk)).toBe(0);
});

test("a batch entry may repeat the call's topic and partition, but not name another topic", () => {
  const { rkt, openTopic, flush, stored } = makeProducer({}, { partitions: 2 });
  const produce = (fields) => k.rd_kafka_produce_batch(rkt, 1, 0, [{ payload: 'a', ...fields }], 1);
  expect(produce({ rkt, partition: 1, offset: 0 })).toBe(1);
  expect(produce({ rkt: null, partition: -1, headers: undefined })).toBe(1);
  expect(() => produce({ rkt: openTopic('other') })).toThrow(/the topic of the call/);
  flush();
  expect(stored(1)).toEqual(['a', 'a']);
});

test('rd_kafka_producev refuses a field after the end, and a second list of headers', () => {
  const { rk, rkt, flush } = makeProducer();
  const list = k.rd_kafka_headers_new(1);
  k.rd_kafka_header_add(list, 'name', -1, 'value', -1);
  const produce = (...fields) => k.rd_kafka_producev(rk, k.RD_KAFKA_V_RKT(rkt), ...fields);
  const headers = k.RD_KAFKA_V_HEADERS(list);
  expect(produce(k.RD_KAFKA_V_END, headers)).toBe(k.RD_KAFKA_RESP_ERR__INVALID_ARG);
  expect(produce(headers, headers)).toBe(k.RD_KAFKA_RESP_ERR__CONFLICT);
  expect(produce(headers, k.RD_KAFKA_V_END, { vtype: k.RD_KAFKA_VTYPE_END })).toBe(0);
  expect(flush()).toHaveLength(1);
});

test("a handle cannot attach without a partitioner if its owner's conf has one", () => {
  const partitioned = (conf) => {
    const tconf = topicConfWith();
    k.rd_kafka_topic_conf_set_partitioner_cb(tconf, () => 0);
    k.rd_kafka_conf_set_default_topic_conf(conf, tconf);
    return conf;
  };
  const token = k.rd_kafka_share(makeProducer({}, { configure: partitioned }).rk);
  const errstr = k.cell('');
  expect(k.rd_kafka_attach(token, null, errstr)).toBeNull();
  expect([k.errno(), errstr.value]).toEqual([k.EINVAL, expect.stringMatching(/partitioner/)]);
  const attached = k.rd_kafka_attach(token, partitioned(confWith()), errstr);
  expect(attached).not.toBeNull();
  k.rd_kafka_destroy(attached);
});
