// Sends one thread's share of the messages, through the driver of the plan's interface.
//
// A driver records outcomes in the journal, and has:
// - `send(messages, isLast)`, which may give a promise that holds the sender back.
// - `flush()` and `close()`.
// - If its interface has them: `ready`, `flushWithin(ms)`, `purge()`, `share()` and `destroy()`.
const { setImmediate: nextTurn, setTimeout: sleep } = require('node:timers/promises');
const { addInstruments } = require('./instruments');
const { messageAt } = require('./messages');

const MESSAGES_PER_TURN = { mixed: 50, burst: 8000, bulk: 20, steady: 4 };
const WATCHED_EVERY = 7;

class Sender {
  #sending = Promise.resolve();
  #watched = [];

  /** `setup` has `plan`, `properties` and `journal`, and in a worker `token`. */
  constructor(setup) {
    Object.assign(this, { plan: setup.plan, journal: setup.journal });
    this.countUnacknowledged = addInstruments(setup.plan.features);
    const name = setup.plan.interface;
    const Driver = require('./interfaces/c-api')[name] ?? require('./interfaces/facades')[name];
    this.driver = new Driver(setup);
  }

  /** Starts to send, behind what was started before. A `thread` of null takes every message. */
  async start(range, thread) {
    this.#sending = this.#sending.then(async () => {
      const step = MESSAGES_PER_TURN[range.kind];
      for (let from = range.from; from < range.to; from += step) {
        await this.#send(range, from, Math.min(from + step, range.to), thread, false);
        await (range.kind === 'steady' ? sleep(1) : nextTurn());
      }
    });
    await nextTurn();
  }

  /** Hands all of a range to the interface before it returns. */
  sendLast(range) {
    return range.from === range.to
      ? undefined
      : this.#send(range, range.from, range.to, null, true);
  }

  /** Resolves once the interface has taken every message that was started. */
  whenSent() {
    return this.#sending;
  }

  async flush() {
    await this.#sending;
    await this.driver.flush();
  }

  /** What the producer still holds, of a sample of the messages and their buffers. */
  async countRetained(allowed) {
    const watched = this.#watched.splice(0);
    let retained = Infinity;
    // Work that is still under way can keep messages for a moment. A leak outlasts every round.
    for (let round = 0; round < 20 && retained > allowed; round++) {
      await new Promise((resolve) => setTimeout(resolve, 10 * round));
      globalThis.gc();
      retained = watched.filter((reference) => reference.deref()).length;
    }
    return {
      watched: watched.length,
      retained,
      unacknowledged: this.countUnacknowledged(),
    };
  }

  // Only a buffer that has its memory to itself can be transferred.
  #bytesOf(text) {
    return this.plan.features.borrow
      ? Buffer.alloc(Buffer.byteLength(text), text)
      : Buffer.from(text);
  }

  #send(range, from, to, thread, isLast) {
    const messages = [];
    for (let id = from; id < to; id++) {
      const message = messageAt(this.plan, range, id);
      if (thread !== null && message.thread !== thread) continue;
      message.value = message.isBinary ? this.#bytesOf(message.text) : message.text;
      if (id % WATCHED_EVERY === 0)
        this.#watched.push(new WeakRef(message.isBinary ? message.value : message));
      this.journal.sent(id);
      messages.push(message);
    }
    return this.driver.send(messages, isLast);
  }
}

module.exports = { Sender };
