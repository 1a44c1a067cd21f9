// Runs the command against a mock cluster in the test's own process.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const k = require('rdkafka-shim');
const { OFFLINE_ENV } = require('../support/offline');
const { makeProducer } = require('../support/producer');
const { SANITIZER_ENV } = require('../support/sanitizer');

const COMMAND = [
  process.execPath,
  require.resolve(`../../${require('../../package.json').bin['rdkafka-shim']}`),
];

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'cli-'));
const children = [];
afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));
afterAll(() => fs.rmSync(folder, { recursive: true }));

const pathOf = (name) => path.join(folder, name);

/** Writes a file where the command runs, and gives its name. */
function file(name, content) {
  fs.writeFileSync(pathOf(name), content);
  return name;
}

/** Gives the child, with its `output` so far and `ended`, a promise of the status and output. */
function start(args, [program, ...first] = COMMAND) {
  // Without a home folder, kcat reads no settings of the user's.
  const env = { ...SANITIZER_ENV, ...OFFLINE_ENV, PATH: process.env.PATH, HOME: folder };
  const child = spawn(program, [...first, ...args], { cwd: folder, env });
  children.push(child);
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output))
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  // The command may rightly end without reading.
  child.stdin.on('error', () => {});
  const ended = once(child, 'close').then(([status]) => ({ status, ...output }));
  return Object.assign(child, { output, ended });
}

/** Runs to the end, and gives `{ status, stdout, stderr }`. */
function run(args, input = '', program = undefined) {
  const child = start(args, program);
  child.stdin.end(input);
  return child.ended;
}

/** As `makeProducer`, with `brokers`, and `target`: the flags that send to its topic. */
function makeCluster(properties, options) {
  const made = makeProducer(properties, options);
  const brokers = k.rd_kafka_mock_cluster_bootstraps(made.cluster);
  return { ...made, brokers, target: ['-P', '-b', brokers, '-t', 'events'] };
}

module.exports = { COMMAND, file, makeCluster, pathOf, run, start };
