// version-2/ is a spool that a killed producer left. Every release must drain it: never write it again.
const fs = require('node:fs');
const path = require('node:path');
const k = require('rdkafka-shim');
const { logOf, makeSpool } = require('./fixture');

// The topic had three partitions, and the producer used gzip. Of messages 0 to 299, every tenth was
// for partition 1, which had no leader, so their segments were packed. The others had settled, but
// for message 1, which had failed. Messages 300 to 309 were in flight to partition 2.
const recordOf = (number) => ({
  key: number % 20 === 0 ? null : Buffer.from(`key ${number}`),
  payload: Buffer.from(`value ${number} é`.padEnd(100, '.')),
  headers: number % 4 === 0 ? [{ name: 'trace', value: Buffer.from([number % 256]) }] : [],
  timestamp: 1_700_000_000_000 + number,
});
const recordsOf = (length, numberAt) =>
  Array.from({ length }, (_, offset) => ({ offset, ...recordOf(numberAt(offset)) }));

test('a spool of version 2 is drained whole', async () => {
  const spool = makeSpool({}, { partitions: 3 });
  k.rd_kafka_mock_topic_create(spool.mock.cluster, 'keyed', 7, 1);
  fs.cpSync(path.join(__dirname, 'version-2'), spool.directory, { recursive: true });
  const tap = await spool.mock.tap();
  const p = spool.open({ 'bootstrap.servers': tap.address });
  await p.flushAsync();

  expect(p.errors).toEqual([]);
  expect(logOf(p)).toMatch(/Sending 41 message.*10 were in flight.*\n1 failed message/);
  expect([0, 1, 2].map((partition) => spool.mock.records(partition))).toEqual([
    [],
    recordsOf(30, (offset) => 10 * offset),
    recordsOf(10, (offset) => 300 + offset),
  ]);
  expect(tap.batches().find(({ partition }) => partition === 2).codec).toBe('gzip');
  expect(p.reports.map((m) => m._private)).toEqual(expect.arrayContaining([0, 290, 309]));
  // The last had no partition yet, and murmur2 for its partitioner.
  expect(spool.mock.stored(5, 'keyed')).toEqual(['unplaced']);
});
