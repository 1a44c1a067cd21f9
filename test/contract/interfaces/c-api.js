// Drivers for the C calls, awaited sends and the stream. `sender.js` says what a driver has.
const assert = require('node:assert');
const { once } = require('node:events');
const { finished } = require('node:stream/promises');
const k = require('rdkafka-shim');
const { confWith, topicConfWith } = require('../../support/conf');
const { customPartition, idOf } = require('../messages');
const { MAIN_TOPIC } = require('../plan');

const { RD_KAFKA_MSG_F_BLOCK: BLOCK, RD_KAFKA_MSG_F_COPY: COPY, RD_KAFKA_MSG_F_FREE: FREE } = k;
const QUEUE_FULL = k.RD_KAFKA_RESP_ERR__QUEUE_FULL;
const NOT_PERSISTED = k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED;

const flagsOf = ({ call }) => (call % 3 === 0 ? 0 : COPY);
/** Only a buffer of over 8 KiB can go to the socket from the caller's memory. */
const isLarge = ({ isBinary, value }) => isBinary && value.length > 8192;

class HandleDriver {
  #topics = new Map();

  constructor({ plan, properties, journal, token }, onReport) {
    Object.assign(this, { journal, features: plan.features });
    const attached = { 'delivery.report.contents': !plan.features.noContents };
    const conf = confWith(token ? attached : properties);
    if (onReport) k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, report) => onReport(report));
    if (plan.features.partitioner) {
      const tconf = topicConfWith();
      const partitioner = (_rkt, key, _size, count) => (key ? customPartition(key, count) : 0);
      k.rd_kafka_topic_conf_set_partitioner_cb(tconf, partitioner);
      k.rd_kafka_conf_set_default_topic_conf(conf, tconf);
    }
    const errstr = k.cell('');
    this.rk = token
      ? k.rd_kafka_attach(token, conf, errstr)
      : k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr);
    assert(this.rk, errstr.value);
  }

  topic(name) {
    if (!this.#topics.has(name)) this.#topics.set(name, k.rd_kafka_topic_new(this.rk, name, null));
    return this.#topics.get(name);
  }

  /**
   * Gives a function that sends the message: with `rd_kafka_produce`'s arguments, or with fields if
   * it needs them. Calls are prepared ahead, as only a fast loop gets a lease on the ring.
   */
  prepare(message, [plainCall, fieldsCall], opaque, moreFlags = 0, signal = undefined) {
    const { topic, key, partition = -1, headers, timestamp = 0 } = message;
    let { value } = message;
    let flags = flagsOf(message);
    if (this.features.zeroCopy && isLarge(message) && !(this.features.borrow && flags === 0))
      [value, flags] = [k.rd_kafka_mem_malloc(this.rk, value.length).fill(value), FREE];
    message.flags = flags;
    flags |= moreFlags;
    const rkt = this.topic(topic);
    if (headers.length === 0)
      return () => plainCall(rkt, partition, flags, value, -1, key, -1, opaque, signal);
    const fields = [
      k.RD_KAFKA_V_TOPIC(topic),
      k.RD_KAFKA_V_PARTITION(partition),
      k.RD_KAFKA_V_MSGFLAGS(flags),
      k.RD_KAFKA_V_KEY(key, -1),
      k.RD_KAFKA_V_VALUE(value, -1),
      k.RD_KAFKA_V_TIMESTAMP(timestamp),
      k.RD_KAFKA_V_OPAQUE(opaque),
      ...headers.map(([name, text]) => k.RD_KAFKA_V_HEADER(name, text, -1)),
    ];
    return () => fieldsCall(this.rk, fields, fields.length, signal);
  }

  /** Does what a caller may do to a buffer after its send, so a late or wrong read shows in the log. */
  reuseBuffer(message) {
    const { id, value, isBinary, flags } = message;
    if (isBinary && flags === COPY) value.fill('?');
    if (this.features.borrow && flags === 0 && isLarge(message) && id % 2 === 0)
      structuredClone(value.buffer, { transfer: [value.buffer] });
  }

  recordReport(report, id) {
    this.#checkContents(report, id);
    const status = k.rd_kafka_message_status(report);
    if (report.err) this.journal.failed(id, { code: report.err, status });
    else this.journal.delivered(id, report.partition, report.offset);
  }

  #checkContents(report, id) {
    if (this.features.noContents && !report.err) {
      assert(report.len > String(id).length, 'A report has the wrong length');
      // An exception is slow, so only some of the reports are tried.
      if (id % 16 === 0) assert.throws(() => report.payload, /delivery\.report\.contents/);
      return;
    }
    // A message that stays in the spool is not read back for its report.
    const staysOnDisk = this.features.spool && report.err === k.RD_KAFKA_RESP_ERR__DESTROY;
    if (staysOnDisk && report.payload === null) return;
    // A buffer is empty once it is transferred, or freed ahead of a promise's handler.
    const { borrow, zeroCopy } = this.features;
    const isGone = (borrow || zeroCopy) && report.len > 8192 && report.payload.length === 0;
    if (!isGone) assert.equal(idOf(report.payload), id, "A report has another's payload");
  }

  share() {
    return k.rd_kafka_share(this.rk);
  }

  purge() {
    k.rd_kafka_purge(this.rk, k.RD_KAFKA_PURGE_F_QUEUE | k.RD_KAFKA_PURGE_F_INFLIGHT);
  }

  async flushWithin(limitMs) {
    return (await k.rd_kafka_flush_async(this.rk, limitMs)) !== k.RD_KAFKA_RESP_ERR__TIMED_OUT;
  }

  async close() {
    await this.flush();
    await k.rd_kafka_flush_async(this.rk, -1);
    this.destroy();
  }

  destroy() {
    k.rd_kafka_destroy(this.rk);
  }
}

// Gives the index of the first call that is refused, or the count of calls.
function callUntilRefused(calls, from) {
  while (from < calls.length && !calls[from]()) from++;
  return from;
}

const PLAIN_CALLS = [k.rd_kafka_produce, k.rd_kafka_produceva];

class CallsDriver extends HandleDriver {
  // Without a report callback: the messages that the next flush answers for.
  #unflushed = [];

  constructor(setup) {
    const onReport = (report) => this.recordReport(report, report._private?.id ?? report._private);
    super(setup, setup.plan.features.noReports ? null : onReport);
    k.rd_kafka_auto_poll(this.rk, true);
  }

  async send(messages, isLast) {
    const { journal, features } = this;
    // Nothing ends a fault while this thread blocks, and a run with a spool may end in an outage.
    const flags = isLast && !features.spool ? BLOCK : 0;
    // An object as the opaque would stay in memory, and so bound a spool's backlog by the queue's limits.
    const opaqueOf = (message) => (message.id % 4 === 0 && !features.spool ? message : message.id);
    const calls = messages.map((message) =>
      this.prepare(message, PLAIN_CALLS, opaqueOf(message), flags),
    );
    for (let from = 0; from < calls.length;) {
      const to = callUntilRefused(calls, from);
      const code = k.rd_kafka_last_error();
      for (; from < to; from++) this.#noteQueued(messages[from]);
      if (to === calls.length) return;
      if (code === QUEUE_FULL && !isLast) {
        await k.rd_kafka_poll_async(this.rk, 2);
      } else {
        const { id } = messages[from++];
        journal.failed(id, { code, status: NOT_PERSISTED });
        if (code === QUEUE_FULL && flags !== BLOCK) journal.refused(id);
      }
    }
  }

  purge() {
    super.purge();
    this.journal.settleGroup(this.#unflushed.splice(0), { code: k.RD_KAFKA_RESP_ERR__PURGE_QUEUE });
  }

  flushWithin(limitMs) {
    const code = k.rd_kafka_flush(this.rk, limitMs);
    if (code === k.RD_KAFKA_RESP_ERR__TIMED_OUT) return false;
    this.journal.settleGroup(this.#unflushed.splice(0), code ? { code } : null);
    return true;
  }

  flush() {
    this.flushWithin(-1);
  }

  #noteQueued(message) {
    this.reuseBuffer(message);
    this.journal.queued(message.id);
    if (this.features.noReports) this.#unflushed.push(message.id);
  }
}

const AWAITED_CALLS = [k.rd_kafka_produce_async, k.rd_kafka_produceva_async];

// The signal also ends the wait for a message that is queued, which must still have its outcome.
const resumed = (delivery) => delivery.catch((error) => error.resume?.() ?? Promise.reject(error));

function batchMessageOf({ id, value, key, partition = -1, headers, timestamp }) {
  return { payload: value, key, partition, headers, timestamp, _private: { id } };
}

function checkOpaque(report, id) {
  assert.equal(report._private.id, id, 'A send settled with the report of another message');
  return report;
}

class AwaitedDriver extends HandleDriver {
  #pending = [];

  constructor(setup) {
    super(setup, null);
  }

  async send(messages) {
    const withdrawal = new AbortController();
    const signalOf = (message) => (message.isAbortable ? withdrawal.signal : undefined);
    if (this.features.batch) this.#sendBatches(messages, signalOf);
    else this.#sendEach(messages, signalOf);
    for (const message of messages) this.reuseBuffer(message);
    withdrawal.abort({ code: k.RD_KAFKA_RESP_ERR__PURGE_QUEUE, status: NOT_PERSISTED });
    await k.rd_kafka_wait_queued_async(this.rk);
    for (const { id } of messages) this.journal.queued(id);
  }

  flushWithin(limitMs) {
    if (!this.features.signals) return super.flushWithin(limitMs);
    return k.rd_kafka_flush_async(this.rk, -1, AbortSignal.timeout(limitMs)).then(
      () => true,
      () => false,
    );
  }

  async flush() {
    await Promise.all(this.#pending.splice(0));
  }

  #sendEach(messages, signalOf) {
    const calls = messages.map((message) =>
      this.prepare(message, AWAITED_CALLS, { id: message.id }, 0, signalOf(message)),
    );
    for (const [index, delivery] of calls.map((call) => call()).entries())
      this.#pending.push(this.#awaitOne(messages[index].id, delivery));
  }

  #sendBatches(messages, signalOf) {
    const batches = new Map();
    for (const message of messages) {
      message.flags = flagsOf(message);
      const name = `${message.call} ${message.topic}`;
      if (!batches.has(name)) batches.set(name, []);
      batches.get(name).push(message);
    }
    const calls = Array.from(batches.values(), (batch) => {
      const [first] = batch;
      const flags = first.flags | k.RD_KAFKA_MSG_F_PARTITION;
      const args = [this.topic(first.topic), -1, flags, batch.map(batchMessageOf), batch.length];
      return [batch.map(({ id }) => id), [...args, signalOf(first)]];
    });
    for (const [ids, args] of calls)
      this.#pending.push(this.#awaitBatch(ids, k.rd_kafka_produce_batch_async(...args)));
  }

  #awaitOne(id, delivery) {
    return resumed(delivery).then(
      (report) => this.recordReport(checkOpaque(report, id), id),
      (error) => this.journal.failed(id, error),
    );
  }

  async #awaitBatch(ids, delivery) {
    let hasFailed = false;
    const reports = await resumed(delivery).catch((error) => {
      hasFailed = true;
      return error.reports;
    });
    assert.equal(
      reports.some(({ err }) => err !== 0),
      hasFailed,
      'A batch settled the wrong way',
    );
    for (const [index, id] of ids.entries()) this.recordReport(checkOpaque(reports[index], id), id);
  }
}

class StreamDriver extends HandleDriver {
  #current = null;

  constructor(setup) {
    super(setup, null);
  }

  async send(messages) {
    if (this.#current?.stream.destroyed) this.#current = null;
    const { stream, ids, ended } = (this.#current ??= this.#open());
    for (const { id, topic, key, value, partition, headers, timestamp } of messages) {
      ids.push(id);
      stream.write({ payload: value, key, topic, partition, headers, timestamp });
    }
    if (stream.writableNeedDrain)
      await Promise.race([once(stream, 'drain').catch(() => {}), ended]);
  }

  async flush() {
    const current = this.#current;
    this.#current = null;
    current?.stream.end();
    await current?.ended;
    // A stream that has failed no longer waits for the messages that it had queued.
    await k.rd_kafka_flush_async(this.rk, -1);
  }

  #open() {
    const stream = k.rd_kafka_writable(this.topic(MAIN_TOPIC));
    const ids = [];
    const settle = (error) => this.journal.settleGroup(ids, error);
    return { stream, ids, ended: finished(stream).then(settle, settle) };
  }
}

module.exports = { calls: CallsDriver, awaited: AwaitedDriver, stream: StreamDriver };
