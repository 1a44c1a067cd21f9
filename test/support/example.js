const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { join } = require('node:path');
const k = require('rdkafka-shim');
const { makeProducer } = require('./producer');
const { RUN_MS } = require('./patience');

/** Starts an example. `output` grows as it prints, and `ended` gives its status with that output. */
function startExample(name, args = []) {
  const file = join(__dirname, `../../out/examples/${name}.js`);
  const child = spawn(process.execPath, [file, ...args], {
    timeout: RUN_MS,
    killSignal: 'SIGKILL',
  });
  const output = { stdout: '', stderr: '' };
  for (const stream of Object.keys(output)) {
    child[stream].setEncoding('utf8').on('data', (text) => (output[stream] += text));
  }
  const ended = once(child, 'close').then(([status]) => ({ status, ...output }));
  return { child, output, ended };
}

/** A mock cluster in this process, with the arguments that point an example at its one partition. */
function hostCluster() {
  const host = makeProducer();
  return { ...host, args: [k.rd_kafka_mock_cluster_bootstraps(host.cluster), 'events'] };
}

module.exports = { hostCluster, startExample };
