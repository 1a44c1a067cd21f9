const { inspect } = require('node:util');
const k = require('rdkafka-shim');
const { makeProducer, textOf } = require('../support/producer');

test('bytes survive, and null stays distinct from empty', () => {
  const p = makeProducer();
  const every = Uint8Array.from({ length: 256 }, (_, byte) => byte);
  const shared = new Uint8Array(new SharedArrayBuffer(3)).fill(5);
  const texts = ['', 'a\0é€😀', '\ud800', `${'a'.repeat(4093)}😀`, '€'.repeat(70_000)];
  const sent = [null, Buffer.alloc(0), new Uint8Array(0), every, every.subarray(9, 20), shared];
  sent.push(...texts);
  for (const data of sent) expect(p.send(data, { key: data })).toBe(0);
  const hex = (data) => (data === null ? null : Buffer.from(data).toString('hex'));
  const expected = sent.map((data) => [hex(data), hex(data)]);
  for (const copies of [p.flush(), p.records()])
    expect(copies.map((m) => [hex(m.key), hex(m.payload)])).toEqual(expected);
  expect(p.reports.map((m) => [m.len, m.key_len])).toEqual(
    expected.map((pair) => pair.map((digits) => (digits?.length ?? 0) / 2)),
  );
});

test('null with a length is null, and either length of a string means all of it', () => {
  const p = makeProducer();
  k.rd_kafka_produce(p.rkt, 0, 0, null, 5, null, 5, null);
  k.rd_kafka_produce(p.rkt, 0, 0, 'é€', 2, 'é€', 5, null);
  expect(p.flush().map((m) => [textOf(m), m.len, m.key_len])).toEqual([
    [null, 0, 0],
    ['é€', 5, 5],
  ]);
});

test.each([k.RD_KAFKA_MSG_F_COPY, 0])('any opaque comes back as itself, flags %d', (flags) => {
  const p = makeProducer();
  const opaques = [
    undefined,
    null,
    0,
    -0,
    NaN,
    0.1,
    2 ** 60,
    1n,
    '',
    false,
    Symbol(),
    {},
    () => {},
  ];
  for (const opaque of opaques) p.send(Buffer.from('a'), { flags, opaque });
  expect(p.flush().map((m, i) => Object.is(m._private, opaques[i]))).toEqual(
    opaques.map(() => true),
  );
});

test('a kept report can be read after later batches and destroy', () => {
  const p = makeProducer();
  const texts = Array.from({ length: 30 }, (_, i) => `message ${i}`);
  for (const text of texts) {
    p.send(text, { key: text });
    p.flush();
  }
  k.rd_kafka_destroy(p.rk);
  p.reports.forEach(k.rd_kafka_message_destroy);
  expect(p.reports.map(textOf)).toEqual(texts);
  expect(p.reports.map((m) => `${m.key}`)).toEqual(texts);
  expect(k.rd_kafka_topic_name(p.reports[0].rkt)).toBe('events');
});

test('inspection and JSON show every field', () => {
  const p = makeProducer();
  p.send('a', { key: 'k', opaque: 7 });
  const [report] = p.flush();
  const json = JSON.parse(JSON.stringify(report));
  expect(json).toEqual({
    err: 0,
    rkt: 'events',
    partition: 0,
    payload: { type: 'Buffer', data: [97] },
    len: 1,
    key: { type: 'Buffer', data: [107] },
    key_len: 1,
    offset: 0,
    _private: 7,
  });
  for (const field of Object.keys(json)) expect(inspect(report)).toContain(`${field}: `);
});

test('a report can be inspected when its opaque refers back to it', () => {
  const p = makeProducer({}, { onReport: (m) => (m._private.report = m) });
  p.send('a', { opaque: {} });
  for (const depth of [2, null]) expect(inspect(p.flush()[0], { depth }).length).toBeLessThan(2000);
});

function details(message) {
  const type = k.cell();
  return {
    errstr: k.rd_kafka_message_errstr(message),
    status: k.rd_kafka_message_status(message),
    broker: k.rd_kafka_message_broker_id(message),
    timestamp: k.rd_kafka_message_timestamp(message, type),
    type: type.value,
    offset: message.offset,
  };
}

test('the accessors of a delivered message', () => {
  const p = makeProducer({ 'test.mock.num.brokers': 2, 'linger.ms': 20 }, { partitions: 2 });
  const started = performance.now();
  p.send('a', { partition: 1 });
  p.pollUntil(() => p.reports.length > 0);
  const [report] = p.reports;
  expect(details(report)).toEqual({
    errstr: null,
    status: k.RD_KAFKA_MSG_STATUS_PERSISTED,
    broker: 2,
    timestamp: p.records(1)[0].timestamp,
    type: k.RD_KAFKA_TIMESTAMP_CREATE_TIME,
    offset: 0,
  });
  expect(k.rd_kafka_message_latency(report)).toBeGreaterThanOrEqual(20_000);
  expect(k.rd_kafka_message_latency(report)).toBeLessThan((performance.now() - started) * 1000);
  expect(k.rd_kafka_message_leader_epoch(report)).toBe(-1);
});

test("a broker's append time replaces the timestamp", () => {
  const p = makeProducer();
  p.cluster.native.setLogAppendTime('events', true);
  k.rd_kafka_producev(p.rk, k.RD_KAFKA_V_RKT(p.rkt), k.RD_KAFKA_V_TIMESTAMP(5));
  const { timestamp, type } = details(p.flush()[0]);
  expect([timestamp, type]).toEqual([
    p.records()[0].timestamp,
    k.RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME,
  ]);
  expect(timestamp).not.toBe(5);
});

test('the accessors of a message that was never sent', () => {
  const p = makeProducer({ 'bootstrap.servers': '', 'message.timeout.ms': 10 });
  p.send('payload');
  expect(details(p.flush()[0])).toEqual({
    errstr: `${k.rd_kafka_err2str(k.RD_KAFKA_RESP_ERR__MSG_TIMED_OUT)}: No broker is configured: set bootstrap.servers`,
    status: k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED,
    broker: -1,
    timestamp: -1,
    type: k.RD_KAFKA_TIMESTAMP_NOT_AVAILABLE,
    offset: -1001,
  });
  expect(textOf(p.reports[0])).toBe('payload');
});

test('acks=0 claims no offset and no persistence', () => {
  const p = makeProducer({ acks: 0 });
  for (const text of 'ab') p.send(text);
  const expected = [0, -1001, k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED];
  expect(p.flush().map((m) => [m.err, m.offset, k.rd_kafka_message_status(m)])).toEqual([
    expected,
    expected,
  ]);
});

test.each(['errstr', 'status', 'timestamp', 'latency', 'broker_id', 'headers', 'destroy'])(
  'message_%s throws for anything but a report',
  (name) => {
    const call = `rd_kafka_message_${name}`;
    for (const wrong of [null, { err: 0 }])
      expect(() => k[call](wrong, k.cell())).toThrow(`${call}: rkmessage`);
  },
);
