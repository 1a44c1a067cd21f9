const k = require('rdkafka-shim');

const NOENT = k.RD_KAFKA_RESP_ERR__NOENT;

function sample() {
  const hdrs = k.rd_kafka_headers_new(0);
  k.rd_kafka_header_add(hdrs, 'a', -1, 'one', -1);
  k.rd_kafka_header_add(hdrs, 'b', 1, null, 0);
  k.rd_kafka_header_add(hdrs, 'a', -1, Buffer.from('second'), 3);
  k.rd_kafka_header_add(hdrs, 'c', -1, '', 0);
  return hdrs;
}

function all(hdrs) {
  const [name, value, size, found] = [k.cell(), k.cell(), k.cell(), []];
  while (!k.rd_kafka_header_get_all(hdrs, found.length, name, value, size))
    found.push([name.value, value.value?.toString() ?? null, size.value]);
  return found;
}

test('order, duplicates, null and empty values are kept', () => {
  expect(all(sample())).toEqual([
    ['a', 'one', 3],
    ['b', null, 0],
    ['a', 'sec', 3],
    ['c', '', 0],
  ]);
});

test('look-up by name', () => {
  const [hdrs, value] = [sample(), k.cell()];
  const text = (err) => err || value.value.toString();
  expect([0, 1, 2].map((idx) => text(k.rd_kafka_header_get(hdrs, idx, 'a', value)))).toEqual([
    'one',
    'sec',
    NOENT,
  ]);
  expect(['a', 'z'].map((name) => text(k.rd_kafka_header_get_last(hdrs, name, value)))).toEqual([
    'sec',
    NOENT,
  ]);
});

test('remove drops every duplicate, and not from a copy', () => {
  const hdrs = sample();
  const copy = k.rd_kafka_headers_copy(hdrs);
  expect([k.rd_kafka_header_remove(hdrs, 'a'), k.rd_kafka_header_remove(hdrs, 'a')]).toEqual([
    0,
    NOENT,
  ]);
  expect([k.rd_kafka_header_cnt(hdrs), k.rd_kafka_header_cnt(copy)]).toEqual([2, 4]);
});

test('a value is copied when added', () => {
  const [hdrs, bytes] = [k.rd_kafka_headers_new(1), Buffer.from('x')];
  k.rd_kafka_header_add(hdrs, 'h', -1, bytes, -1);
  bytes.fill(0);
  expect(all(hdrs)).toEqual([['h', 'x', 1]]);
});

test('misuse throws', () => {
  const hdrs = sample();
  expect(() => k.rd_kafka_header_add(hdrs, 'name', 2, null, 0)).toThrow(RangeError);
  expect(() => k.rd_kafka_header_add(hdrs, 'name', -1, undefined, 0)).toThrow(TypeError);
  k.rd_kafka_headers_destroy(hdrs);
  k.rd_kafka_headers_destroy(hdrs);
  expect(() => k.rd_kafka_header_cnt(hdrs)).toThrow('rd_kafka_header_cnt: hdrs has been destroyed');
});
