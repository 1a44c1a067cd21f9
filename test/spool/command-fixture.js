// What the tests of `rdkafka-shim spool` share.
const fs = require('node:fs');
const path = require('node:path');
const k = require('rdkafka-shim');
const { run } = require('../cli/command');
const { makeSpool } = require('./fixture');

const verb = (name, directory, ...flags) => run(['spool', name, directory, ...flags]);

const statOf = async (directory) => JSON.parse((await verb('stat', directory, '--json')).stdout);

const linesOf = (stdout) =>
  stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

const dumpOf = async (directory, ...flags) =>
  linesOf((await verb('dump', directory, ...flags)).stdout);

/** A copy of `version-1` or `version-2`, with a cluster that has its topics. */
function sampleSpool(name) {
  const spool = makeSpool({}, { partitions: 3 });
  k.rd_kafka_mock_topic_create(spool.mock.cluster, 'keyed', 7, 1);
  fs.cpSync(path.join(__dirname, name), spool.directory, { recursive: true });
  return spool;
}

/** Leaves the values in a further part of the spool, and gives that part's directory. */
function leaveInPart(spool, index, values) {
  const directory = path.join(spool.directory, `part-${index}`);
  spool.leave(values, { 'queue.spool.directory': directory });
  return directory;
}

/** Changes a byte of the message with this value. */
function damageMessage(spool, value) {
  const [file, bytes] = spool.snapshot().find(([, content]) => content.includes(value));
  bytes[bytes.indexOf(value)] ^= 1;
  fs.writeFileSync(file, bytes);
}

module.exports = { damageMessage, dumpOf, leaveInPart, linesOf, sampleSpool, statOf, verb };
