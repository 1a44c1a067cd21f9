// What the program did with each message, and what it was told. Threads share the journal's memory,
// and a file carries it from a run to the test and to the next run.
const { readFileSync, writeFileSync } = require('node:fs');
const k = require('rdkafka-shim');

const Stage = {
  Unsent: 0,
  /** Given to the interface. */
  Sent: 1,
  /** The interface said that it is queued, so a spool must keep it through a kill. */
  Queued: 2,
  /** The queue was full, and the program did not try again. */
  Refused: 3,
};

const Outcome = {
  None: 0,
  Delivered: 1,
  NotPersisted: 2,
  PossiblyPersisted: 3,
  /** It belongs to a group of which the program only learnt that some part failed. */
  GroupFailed: 4,
  ReportedTwice: 5,
};

const FIELDS = ['stage', 'outcome', 'partition', 'offset', 'code'];
const [STAGE, OUTCOME] = FIELDS.keys();

class Journal {
  /** Set while a producer with a spool ends, as its rejections then mean "kept for the next run". */
  ignoresFailures = false;
  #numbers;

  constructor(memory) {
    this.memory = memory;
    this.#numbers = new Int32Array(memory);
  }

  static ofSize(messageCount) {
    return new Journal(new SharedArrayBuffer(4 * FIELDS.length * messageCount));
  }

  load(path) {
    new Uint8Array(this.memory).set(readFileSync(path));
  }

  save(path) {
    writeFileSync(path, new Uint8Array(this.memory));
  }

  /** `partition` and `offset` are -1 where the interface does not give them. */
  entry(id) {
    return Object.fromEntries(
      FIELDS.map((name, i) => [name, this.#numbers[FIELDS.length * id + i]]),
    );
  }

  sent(id) {
    this.#numbers[FIELDS.length * id + STAGE] ||= Stage.Sent;
  }

  queued(id) {
    this.#numbers[FIELDS.length * id + STAGE] = Stage.Queued;
  }

  refused(id) {
    this.#numbers[FIELDS.length * id + STAGE] = Stage.Refused;
  }

  delivered(id, partition = -1, offset = -1) {
    this.#settle(id, Outcome.Delivered, partition, offset, 0);
  }

  /** Takes an error with `code` and `status`. Without a status, the message may be in the log. */
  failed(id, { code, status }) {
    if (this.ignoresFailures) return;
    const isAbsent = status === k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED;
    this.#settle(id, isAbsent ? Outcome.NotPersisted : Outcome.PossiblyPersisted, -1, -1, code);
  }

  /** Records one answer for several messages: an error, or null if all were delivered. */
  settleGroup(ids, error) {
    for (const id of ids) {
      if (!error) this.delivered(id);
      else if (!this.ignoresFailures) this.#settle(id, Outcome.GroupFailed, -1, -1, error.code);
    }
  }

  #settle(id, outcome, partition, offset, code) {
    const at = FIELDS.length * id + OUTCOME;
    const isFirst = this.#numbers[at] === Outcome.None;
    this.#numbers.set([isFirst ? outcome : Outcome.ReportedTwice, partition, offset, code], at);
  }
}

module.exports = { Journal, Outcome, Stage };
