// Real Kafka for the tests in test/kafka/. A `cluster` is the shared node unless a test passes one
// from `startCluster`, which it must also stop.
const { spawn } = require('node:child_process');
const { randomUUID } = require('node:crypto');
const { once } = require('node:events');
const { createInterface } = require('node:readline');
const { text } = require('node:stream/consumers');
const { Admin } = require('../../out/test/support/real-kafka/admin');
const { startCluster } = require('../../out/test/support/real-kafka/cluster');
const { chosenRelease } = require('../../out/test/support/real-kafka/releases');

const READ_TIMEOUT_MS = 150_000;

/** The shared node's `bootstrap.servers`. */
const brokers = process.env.RDKAFKA_SHIM_TEST_BROKERS;
if (!brokers) throw new Error('This test needs real Kafka: run it with `npm run test:kafka`');

/** Which broker this run is on: see test/support/real-kafka/releases.ts. */
const release = chosenRelease();

/** `test`, or `test.skip` on a broker that lacks what the test needs. */
const testIf = (isPossible) => (isPossible ? test : test.skip);

/** `test` on Apache Kafka from this release on. kfake leaves out many of its checks and features. */
const testOnKafka = (least = '0.11') => testIf(!release.isKfake && release.isAtLeast(least));

/** Where the shared node keeps its partitions. */
const dataFolder = process.env.RDKAFKA_SHIM_TEST_DATA;

/** Creates, grows, deletes and describes topics on the shared node. */
const admin = new Admin(() => [brokers]);

/**
 * Creates a topic that is ready for records, and returns its name.
 * Options: `name` (a new one by default), `partitions`, `replicas`, `config`, `cluster`.
 */
async function createTopic({ name = `test-${randomUUID()}`, cluster, ...options } = {}) {
  await (cluster?.admin ?? admin).createTopic(name, options);
  return name;
}

// kcat's JSON escapes control characters and leaves other bytes alone, so read as Latin-1 it is
// exact for any bytes. Its other output formats cannot delimit headers.
const toBytes = (latin1) => (latin1 === null ? null : Buffer.from(latin1, 'latin1'));

function parseRecord(line) {
  const { partition, offset, key, payload, ts, tstype, headers: flat = [] } = JSON.parse(line);
  const headers = [];
  for (let i = 0; i < flat.length; i += 2) {
    headers.push({ name: toBytes(flat[i]).toString(), value: toBytes(flat[i + 1]) });
  }
  return {
    partition,
    offset,
    key: toBytes(key),
    value: toBytes(payload),
    timestamp: ts,
    timestampType: tstype,
    headers,
  };
}

/**
 * Reads a whole topic with kcat, checking CRCs. Returns, by partition and then offset,
 * `{ partition, offset, key, value, timestamp, timestampType, headers: [{ name, value }] }`, where
 * keys and values are Buffers or null and `timestampType` is 'create' or 'logappend'.
 * Options: `partition` (all by default), `isolation` ('read_committed' by default), `cluster`.
 */
async function readBack(topic, { partition, isolation = 'read_committed', cluster } = {}) {
  const properties = ['check.crcs=true', 'fetch.wait.max.ms=10', `isolation.level=${isolation}`];
  const args = [
    ...['-C', '-J', '-e', '-q', '-o', 'beginning', '-b', cluster?.brokers ?? brokers, '-t', topic],
    ...(partition === undefined ? [] : ['-p', String(partition)]),
    // kcat stops fetching for a second whenever its queue is full.
    ...[
      ...properties,
      'queued.min.messages=10000000',
      'queued.max.messages.kbytes=1000000',
    ].flatMap((property) => ['-X', property]),
  ];
  const kcat = spawn('kcat', args, {
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: READ_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  const lines = [];
  createInterface(kcat.stdout.setEncoding('latin1')).on('line', (line) => lines.push(line));
  const [[code, signal], errors] = await Promise.all([once(kcat, 'close'), text(kcat.stderr)]);
  if (code !== 0) throw new Error(`kcat could not read "${topic}" (${signal ?? code}): ${errors}`);
  return lines.map(parseRecord).sort((a, b) => a.partition - b.partition || a.offset - b.offset);
}

/** As `readBack`, once the topic has no open transaction. A commit's markers follow its reply. */
async function readSettled(topic, options = {}) {
  await (options.cluster?.admin ?? admin).waitForMarkers(topic);
  return readBack(topic, options);
}

module.exports = {
  admin,
  brokers,
  createTopic,
  dataFolder,
  readBack,
  readSettled,
  release,
  startCluster,
  testIf,
  testOnKafka,
};
