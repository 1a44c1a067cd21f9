// version-1/ is a spool that a killed producer left. Every release must drain it: never write it again.
const fs = require('node:fs');
const path = require('node:path');
const k = require('rdkafka-shim');
const { makeSpool } = require('./fixture');

// Of 120 messages to three partitions, the first 30 had settled, and the next 30 were in flight.
const recordOf = (number) => ({
  key: number % 5 === 0 ? null : Buffer.from(`key ${number}`),
  payload: number % 7 === 0 ? null : Buffer.from(`value ${number} é`.padEnd(number, '.')),
  headers:
    number % 4 === 0
      ? [
          { name: 'trace', value: Buffer.from([number]) },
          { name: 'none', value: null },
        ]
      : [],
  timestamp: 1_700_000_000_000 + number,
});
const LEFT = Array.from({ length: 90 }, (_, index) => 30 + index);

test('a spool of version 1 is drained whole', () => {
  const spool = makeSpool({ 'enable.idempotence': true }, { partitions: 3 });
  k.rd_kafka_mock_topic_create(spool.mock.cluster, 'keyed', 7, 1);
  fs.cpSync(path.join(__dirname, 'version-1'), spool.directory, { recursive: true });
  const { errors, logs, reports } = spool.drain();

  expect(errors).toEqual([]);
  expect(logs[0].text).toMatch(/Sending 91 message.*30 were in flight/);
  for (const partition of [0, 1, 2]) {
    const expected = LEFT.filter((number) => number % 3 === partition);
    expect(spool.mock.records(partition)).toEqual(
      expected.map((number, offset) => ({ offset, ...recordOf(number) })),
    );
  }
  const opaques = reports.map((m) => m._private).filter((opaque) => opaque !== null);
  expect(opaques.sort((a, b) => a - b)).toEqual(LEFT.filter((number) => number % 2 === 0));
  // The last had no partition yet, and murmur2 for its partitioner.
  expect(spool.mock.stored(5, 'keyed')).toEqual(['unplaced']);
});
