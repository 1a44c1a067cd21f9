const k = require('rdkafka-shim');
const { makeProducer, textOf } = require('../support/producer');

const struct = (name, u) => ({ vtype: k[`RD_KAFKA_VTYPE_${name}`], u });
const produce = (rk, ...vus) => k.rd_kafka_error_name(k.rd_kafka_produceva(rk, vus, vus.length));

test('every field can be given as a struct', () => {
  const { rk, rkt, flush, records } = makeProducer({}, { partitions: 2 });
  const opaque = {};
  const payload = Buffer.from('value and more');
  const result = produce(
    rk,
    struct('RKT', { rkt }),
    struct('PARTITION', { i32: 1 }),
    struct('MSGFLAGS', { i: k.RD_KAFKA_MSG_F_COPY }),
    struct('VALUE', { mem: { ptr: payload, size: 5 } }),
    struct('KEY', { mem: { ptr: 'key' } }),
    struct('OPAQUE', { ptr: opaque }),
    struct('TIMESTAMP', { i64: 1234n }),
    struct('HEADER', { header: { name: 'a', val: 'one', size: -1 } }),
    k.RD_KAFKA_V_HEADER('b', null, 0),
    struct('END'),
  );
  payload.fill(0);
  const [report] = flush();
  expect([result, textOf(report)]).toEqual(['', 'value']);
  expect(report._private).toBe(opaque);
  expect(records(1)).toMatchObject([
    {
      payload: Buffer.from('value'),
      key: Buffer.from('key'),
      timestamp: 1234,
      headers: [
        { name: 'a', value: Buffer.from('one') },
        { name: 'b', value: null },
      ],
    },
  ]);
});

test('a topic by name, and a list of headers', () => {
  const { rk, flush, records } = makeProducer();
  const headers = k.rd_kafka_headers_new(1);
  k.rd_kafka_header_add(headers, 'a', -1, 'one', -1);
  expect(produce(rk, struct('TOPIC', { cstr: 'events' }), struct('HEADERS', { headers }))).toBe('');
  flush();
  expect(records()).toMatchObject([{ payload: null, headers: [{ name: 'a' }] }]);
});

test('an unknown vtype is refused', () => {
  const { rk, rkt } = makeProducer();
  expect(produce(rk, struct('RKT', { rkt }), { vtype: 99, u: {} })).toBe('_INVALID_ARG');
});

test.each([
  [{}, /each field must be an object with `vtype`/],
  [struct('VALUE'), /u must be an object with `mem`/],
  [struct('VALUE', { ptr: 'v' }), /u must be an object with `mem`/],
  [struct('VALUE', { mem: { size: 1 } }), /u.mem must be an object with `ptr`/],
  [struct('VALUE', { mem: { ptr: Buffer.alloc(1), size: 2 } }), /u.mem.ptr/],
  [struct('PARTITION', { i32: '0' }), /u.i32/],
  [struct('HEADER', { header: { name: 1, val: null } }), /u.header.name/],
  [struct('RKT', { rkt: 'events' }), /rkt must be/],
])('%j throws, and queues nothing', (field, text) => {
  const { rk, rkt } = makeProducer();
  expect(() => produce(rk, struct('RKT', { rkt }), field)).toThrow(text);
  expect(k.rd_kafka_outq_len(rk)).toBe(0);
});
