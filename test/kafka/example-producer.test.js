const { execFile } = require('node:child_process');
const { readFileSync } = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
const { brokers, createTopic, readBack } = require('../support/kafka');

const ROOT = path.join(__dirname, '../..');
const REPORT = /^% Message (\d+) delivered \(\d+ bytes, partition (\d+), offset (\d+)\)$/gm;

test("the example sends a file's lines, and each is where its report says", async () => {
  const topic = await createTopic({ partitions: 3 });
  const file = path.join(ROOT, 'package-lock.json');
  const lines = readFileSync(file, 'utf8').split(/\r?\n/).filter(Boolean);

  const { stdout } = await promisify(execFile)(
    process.execPath,
    [path.join(ROOT, 'out/examples/producer.js'), brokers, topic, file],
    { timeout: 120_000, maxBuffer: 1 << 26 },
  );

  const records = await readBack(topic);
  const stored = new Map(records.map((r) => [`${r.partition}@${r.offset}`, String(r.value)]));
  const received = [];
  for (const [, number, partition, offset] of stdout.matchAll(REPORT)) {
    received[number - 1] = stored.get(`${partition}@${offset}`);
  }
  expect(received).toEqual(lines);
  expect(records).toHaveLength(lines.length);
});
