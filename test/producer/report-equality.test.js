const k = require('rdkafka-shim');
const { makeProducer } = require('../support/producer');

// The first report of a new producer, so that every number in it is the same.
function reportOf({ topic = 'events', value = 'v', key = 'k', header = 'h' }) {
  const { rk, flush } = makeProducer({}, { topic });
  k.rd_kafka_producev(
    rk,
    k.RD_KAFKA_V_TOPIC(topic),
    k.RD_KAFKA_V_VALUE(value, -1),
    k.RD_KAFKA_V_KEY(key, -1),
    k.RD_KAFKA_V_HEADER('name', header, -1),
  );
  return flush()[0];
}

test.each(['topic', 'value', 'key', 'header'])('reports with another %s are not equal', (field) => {
  expect(reportOf({ [field]: 'other' })).not.toEqual(reportOf({}));
});

test('reports of the same message are equal, and match their fields', () => {
  expect(reportOf({})).toEqual(reportOf({}));
  expect(reportOf({})).toMatchObject({ offset: 0, payload: Buffer.from('v') });
});
