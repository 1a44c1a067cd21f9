// The program under test. It runs in a process of its own, so that it can exit or be killed, and
// takes its steps from the test. Its worker threads run this file too.
const { once } = require('node:events');
const { setTimeout: sleep } = require('node:timers/promises');
const { isMainThread, parentPort, Worker, workerData } = require('node:worker_threads');
const { Journal } = require('./journal');
const { THREADS } = require('./messages');
const { Sender } = require('./sender');

const PAUSE_MS = 50;
/** What the ending `throw` throws. */
const PLANNED_EXCEPTION = 'The exception that the plan asks for';

function runWorker({ setup, memory, thread }) {
  const sender = new Sender({ ...setup, journal: new Journal(memory) });
  const steps = {
    send: (range) => sender.start(range, thread),
    flush: () => sender.flush(),
    close: () => sender.driver.close(),
  };
  parentPort.on('message', async ([step, argument]) => {
    await steps[step](argument);
    parentPort.postMessage(null);
    // Deno's port has no `close`.
    if (step === 'close') (parentPort.close ?? parentPort.unref).call(parentPort);
  });
  parentPort.postMessage(null);
}

/** Each public method is a step that the test can ask for. */
class Program {
  #workers = [];

  async open({ plan, properties, journalPath, usesWorkers }) {
    const journal = Journal.ofSize(plan.messageCount);
    journal.load(journalPath);
    this.saveJournal = () => journal.save(journalPath);
    process.on('exit', this.saveJournal);
    // Deno has no `exit` event after an unhandled rejection.
    if (process.versions.deno) process.on('uncaughtExceptionMonitor', this.saveJournal);
    Object.assign(this, { plan, journal, sender: new Sender({ plan, properties, journal }) });
    const { driver } = this.sender;
    // A run that starts with a faulty topic may never become ready, and does not wait for that.
    driver.ready?.catch(() => {});
    for (let thread = 1; usesWorkers && thread < THREADS; thread++) {
      const setup = { plan, properties, token: driver.share() };
      this.#workers.push(
        new Worker(__filename, { workerData: { setup, memory: journal.memory, thread } }),
      );
    }
    await Promise.all(this.#workers.map((worker) => once(worker, 'message')));
  }

  async ready() {
    await this.sender.driver.ready;
  }

  async send(range) {
    const thread = this.#workers.length > 0 ? 0 : null;
    await Promise.all([this.#askWorkers('send', range), this.sender.start(range, thread)]);
  }

  async flush() {
    await Promise.all([this.#askWorkers('flush'), this.sender.flush()]);
  }

  /** Null if the interface has no wait with a limit. */
  async flushWithin(limitMs) {
    const { driver } = this.sender;
    if (!driver.flushWithin) return null;
    const started = performance.now();
    const isFlushed = await driver.flushWithin(limitMs);
    return { isFlushed, waitedMs: performance.now() - started };
  }

  purge() {
    this.sender.driver.purge();
  }

  /** The bytes that JavaScript holds, once the sender has finished or has been held back a while. */
  async measureMemory() {
    await Promise.race([this.sender.whenSent(), sleep(10 * PAUSE_MS, null, { ref: false })]);
    // The memory of a collected ArrayBuffer is only counted as free after the next collection.
    for (let round = 0; round < 2; round++) await sleep(1).then(() => globalThis.gc());
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return heapUsed + arrayBuffers;
  }

  countRetained(allowed) {
    return this.sender.countRetained(allowed);
  }

  async closeWorkers() {
    const exits = this.#workers.map((worker) => once(worker, 'exit'));
    await Promise.all([this.#askWorkers('close'), ...exits]);
    this.#workers = [];
  }

  /** Sends the last messages and ends the process. The test gets no answer but the exit. */
  async end({ last, ending, pausesBeforeEnd }) {
    const { sender, journal } = this;
    process.disconnect();
    const room = sender.sendLast(last);
    if (pausesBeforeEnd) await Promise.race([room, sleep(PAUSE_MS)]);
    if (ending === 'close') await sender.driver.close();
    if (ending === 'exit') process.exit();
    if (ending === 'throw') throw new Error(PLANNED_EXCEPTION);
    if (ending === 'destroy') {
      journal.ignoresFailures = Boolean(this.plan.features.spool);
      sender.driver.destroy();
    }
    if (ending === 'kill') {
      this.saveJournal();
      process.kill(process.pid, 'SIGKILL');
    }
  }

  #askWorkers(step, argument) {
    for (const worker of this.#workers) worker.postMessage([step, argument]);
    return Promise.all(this.#workers.map((worker) => once(worker, 'message')));
  }
}

if (!isMainThread) {
  runWorker(workerData);
} else if (require.main === module) {
  const program = new Program();
  process.on('message', async ([step, argument]) => {
    const answer = await program[step](argument);
    if (process.connected) process.send({ answer });
  });
}

module.exports = { PLANNED_EXCEPTION };
