// Runs a function in another process or thread. It goes there as text, so all it can use is its
// argument, `require`, and the names in the prelude.
const { execFile } = require('node:child_process');
const { Worker } = require('node:worker_threads');
const { RUN_MS } = require('./patience');

const requireOf = (path) => `require(${JSON.stringify(require.resolve(path))})`;
const PRELUDE = `
  const k = ${requireOf('rdkafka-shim')};
  const { confWith } = ${requireOf('./conf')};
  const { blockUntil, makeProducer, until } = ${requireOf('./producer')};
  const { startWorker } = ${requireOf('./elsewhere')};`;

const workers = [];
globalThis.afterEach?.(() => Promise.all(workers.splice(0).map((worker) => worker.terminate())));

/** Runs `main(data)` in a new process. Gives its exit code or signal, and its output. */
function runProcess(main, data = null, timeout = RUN_MS, env = {}) {
  const args = ['--expose-gc', '-e', `{${PRELUDE} (${main})(${JSON.stringify(data)}); }`];
  const options = { timeout, killSignal: 'SIGKILL', env: { ...process.env, ...env } };
  return new Promise((resolve) => {
    execFile(process.execPath, args, options, (error, stdout, stderr) =>
      resolve({ status: error ? (error.signal ?? error.code) : 0, stdout, stderr }),
    );
  });
}

/** Runs `main(data, post)` in a worker thread, which ends with the current test at the latest. */
function startWorker(main, data = null) {
  const source = `{${PRELUDE}
    const { parentPort, workerData } = require('node:worker_threads');
    (${main})(workerData, (value) => parentPort.postMessage(value)); }`;
  const worker = new Worker(source, { eval: true, workerData: data, execArgv: [] });
  if (globalThis.afterEach) workers.push(worker);
  return worker;
}

module.exports = { runProcess, startWorker };
