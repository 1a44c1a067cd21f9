const k = require('rdkafka-shim');
const { makeProducer } = require('../support/producer');

function logsOfOneMessage(properties) {
  const { rk, send, flush, logs } = makeProducer({ 'enable.idempotence': true, ...properties });
  send('the payload');
  flush();
  k.rd_kafka_purge(rk, k.RD_KAFKA_PURGE_F_QUEUE);
  k.rd_kafka_destroy(rk);
  return logs;
}

const facilitiesOf = (logs) => new Set(logs.map(({ fac }) => fac));

test.each([
  ['generic', []],
  ['broker', ['CONNECT', 'UP']],
  ['feature', ['APIVERSION']],
  ['metadata', ['METADATA']],
  ['topic', ['TOPIC']],
  ['msg', ['PRODUCE', 'MSGSET']],
  ['queue', ['PURGE']],
  ['protocol', ['SEND', 'RECV']],
  ['conf', ['CONF']],
])('debug=%s logs its own lines only', (debug, facilities) => {
  expect(k.rd_kafka_get_debug_contexts().split(',')).toContain(debug);
  expect(facilitiesOf(logsOfOneMessage({ debug }))).toEqual(new Set(['INIT', ...facilities]));
});

test('a healthy producer logs nothing unasked', () => {
  expect(logsOfOneMessage({})).toEqual([]);
});

test('debug=all shows properties, but no secret and no payload', () => {
  const logs = logsOfOneMessage({
    debug: 'all',
    'security.protocol': 'plaintext',
    'sasl.password': 'hunter2',
    acks: 'all',
  });
  const texts = logs.map(({ text }) => text);
  expect(texts).toEqual(
    expect.arrayContaining(['sasl.password = [redacted]', 'request.required.acks = -1']),
  );
  expect(texts.join('\n')).not.toMatch(/hunter2|the payload/);
});
