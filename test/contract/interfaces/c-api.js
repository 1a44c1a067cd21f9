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

class HandleDriver {
  #topics = new Map();

  constructor({ plan, properties, journal, token }, onReport) {
    Object.assign(this, { journal, features: plan.features });
    const conf = confWith(token ? {} : properties);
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
    let flags = message.id % 3 === 0 ? 0 : COPY;
    if (this.features.zeroCopy && message.isBinary && value.length > 8192)
      [value, flags] = [k.rd_kafka_mem_malloc(this.rk, value.length).fill(value), FREE];
    message.isCopied = flags === COPY;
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

// The caller may reuse a buffer that was copied, so a late copy would show in the log.
function reuseBuffer({ value, isBinary, isCopied }) {
  if (isBinary && isCopied) value.fill('?');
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
    super(setup, setup.plan.features.noReports ? null : (report) => this.#record(report));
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
    reuseBuffer(message);
    this.journal.queued(message.id);
    if (this.features.noReports) this.#unflushed.push(message.id);
  }

  #record(report) {
    const id = idOf(report.payload);
    const opaque = report._private;
    assert.equal(opaque?.id ?? opaque, id, 'A report has the opaque of another message');
    const status = k.rd_kafka_message_status(report);
    if (report.err) this.journal.failed(id, { code: report.err, status });
    else this.journal.delivered(id, report.partition, report.offset);
  }
}

const AWAITED_CALLS = [k.rd_kafka_produce_async, k.rd_kafka_produceva_async];

class AwaitedDriver extends HandleDriver {
  #pending = [];

  constructor(setup) {
    super(setup, null);
  }

  async send(messages) {
    const withdrawal = new AbortController();
    const calls = messages.map((message) => {
      const signal = message.isAbortable ? withdrawal.signal : undefined;
      return this.prepare(message, AWAITED_CALLS, { id: message.id }, 0, signal);
    });
    for (const [index, delivery] of calls.map((call) => call()).entries()) {
      // The signal also ends the wait for a message that is queued, which must still have its outcome.
      const outcome = delivery.catch((error) => error.resume?.() ?? Promise.reject(error));
      this.#pending.push(this.#record(messages[index].id, outcome));
      reuseBuffer(messages[index]);
    }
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

  #record(id, delivery) {
    const delivered = ({ _private, partition, offset }) => {
      assert.equal(_private.id, id, 'A send resolved with the report of another message');
      this.journal.delivered(id, partition, offset);
    };
    return delivery.then(delivered, (error) => this.journal.failed(id, error));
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
