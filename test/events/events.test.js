const { closeSync, mkdtempSync, openSync, readFileSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const k = require('rdkafka-shim');
const { confWith } = require('../support/conf');
const { blockUntil, makeProducer, textOf, until, WAIT_MS } = require('../support/producer');

const { RD_KAFKA_EVENT_DR: DR, RD_KAFKA_EVENT_ERROR: ERROR, RD_KAFKA_EVENT_LOG: LOG } = k;

/** A producer with events in place of callbacks, and its main queue. */
function withEvents(events, properties = {}) {
  const producer = makeProducer(
    { 'linger.ms': 60_000, 'batch.num.messages': 3, ...properties },
    {
      configure(conf) {
        k.rd_kafka_conf_set_dr_msg_cb(conf, null);
        k.rd_kafka_conf_set_error_cb(conf, null);
        k.rd_kafka_conf_set_log_cb(conf, null);
        k.rd_kafka_conf_set_events(conf, events);
      },
    },
  );
  const queue = k.rd_kafka_queue_get_main(producer.rk);
  const sendBatch = () => ['a', 'b', 'c'].forEach((text) => producer.send(text, { opaque: text }));
  const next = (from = queue) => k.rd_kafka_queue_poll(from, WAIT_MS);
  return { ...producer, queue, sendBatch, next };
}

describe('a delivery report event', () => {
  test('gives its messages in order, singly or as an array', () => {
    const { sendBatch, next, rkt } = withEvents(DR);
    sendBatch();
    const event = next();
    expect([k.rd_kafka_event_type(event), k.rd_kafka_event_name(event)]).toEqual([
      DR,
      'DeliveryReport',
    ]);
    expect(k.rd_kafka_event_error(event)).toBe(0);
    expect(k.rd_kafka_event_message_count(event)).toBe(3);
    expect(k.rd_kafka_event_message_next(event)).toMatchObject({ offset: 0, _private: 'a', rkt });
    const rest = [];
    expect(k.rd_kafka_event_message_array(event, rest, 10)).toBe(2);
    expect(rest.map(textOf)).toEqual(['b', 'c']);
    expect(k.rd_kafka_event_message_count(event)).toBe(0);
    expect(k.rd_kafka_event_message_next(event)).toBeNull();
    expect(k.rd_kafka_event_log(event, null, null, null)).toBe(-1);
    expect(k.rd_kafka_event_stats(event)).toBeNull();
  });

  test('holds queue room and F_FREE payloads until it is destroyed, once', () => {
    const { rk, send, next, queue } = withEvents(DR, { 'queue.buffering.max.messages': 3 });
    const payloads = [1, 2, 3].map(() => k.rd_kafka_mem_malloc(null, 8));
    for (const payload of payloads) send(payload, { flags: k.RD_KAFKA_MSG_F_FREE });
    blockUntil(() => k.rd_kafka_queue_length(queue) === 1);
    expect(k.rd_kafka_outq_len(rk)).toBe(4);
    const event = next();
    expect([k.rd_kafka_queue_length(queue), k.rd_kafka_outq_len(rk)]).toEqual([0, 3]);
    expect([send('x'), k.errno()]).toEqual([-1, k.ENOBUFS]);
    expect(k.rd_kafka_flush(rk, -1)).toBe(k.RD_KAFKA_RESP_ERR__TIMED_OUT);
    expect(payloads[0]).toHaveLength(8);

    k.rd_kafka_event_destroy(event);
    k.rd_kafka_event_destroy(event);
    expect(payloads.map(({ length }) => length)).toEqual([0, 0, 0]);
    expect([k.rd_kafka_outq_len(rk), k.rd_kafka_flush(rk, 0), send('x')]).toEqual([0, 0, 0]);
    expect(() => k.rd_kafka_event_message_next(event)).toThrow(/rkev has been destroyed/);
  });

  test('ends a pending flush when it is destroyed', async () => {
    const { rk, send, queue } = withEvents(DR);
    send('a');
    const flushed = k.rd_kafka_flush_async(rk, WAIT_MS);
    k.rd_kafka_event_destroy(await k.rd_kafka_queue_poll_async(queue, WAIT_MS));
    expect(await flushed).toBe(0);
  });

  test("carries its batch's error, and outlives its producer", () => {
    const { rk, send, next } = withEvents(DR);
    send('a');
    k.rd_kafka_purge(rk, k.RD_KAFKA_PURGE_F_QUEUE);
    const event = next();
    k.rd_kafka_destroy(rk);
    const purged = k.RD_KAFKA_RESP_ERR__PURGE_QUEUE;
    expect(k.rd_kafka_event_error(event)).toBe(purged);
    expect(k.rd_kafka_event_error_string(event)).toBe(k.rd_kafka_err2str(purged));
    expect(textOf(k.rd_kafka_event_message_next(event))).toBe('a');
    k.rd_kafka_event_destroy(event);
  });
});

test('a fatal error event gives its cause, and an ordinary one is not fatal', () => {
  const ordinary = withEvents(ERROR);
  k.rd_kafka_clusterid(ordinary.rk, WAIT_MS);
  k.rd_kafka_mock_broker_set_down(ordinary.cluster, 1);
  const lost = ordinary.next();
  expect(k.rd_kafka_event_error(lost)).toBe(k.RD_KAFKA_RESP_ERR__TRANSPORT);
  expect(k.rd_kafka_event_error_is_fatal(lost)).toBe(0);

  const { rk, next } = withEvents(ERROR);
  k.rd_kafka_test_fatal_error(rk, k.RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH, 'on purpose');
  const fatal = next();
  expect(k.rd_kafka_event_error(fatal)).toBe(k.RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH);
  expect(k.rd_kafka_event_error_string(fatal)).toContain('on purpose');
  expect(k.rd_kafka_event_error_is_fatal(fatal)).toBe(1);
});

test('log events can have a queue of their own', () => {
  const { rk, sendBatch, next } = withEvents(DR | LOG, { 'log.queue': true, debug: 'msg' });
  const logs = k.rd_kafka_queue_new(rk);
  expect(k.rd_kafka_set_log_queue(rk, logs)).toBe(0);
  sendBatch();
  expect(k.rd_kafka_event_type(next())).toBe(DR);
  const [fac, text, level, context] = [k.cell(), k.cell(), k.cell(), k.cell()];
  let event;
  while (fac.value !== 'PRODUCE') k.rd_kafka_event_log((event = next(logs)), fac, text, level);
  expect(k.rd_kafka_event_debug_contexts(event, context)).toBe(0);
  expect([level.value, context.value]).toEqual([7, 'msg']);
  expect(text.value).toContain('events [0]: Sending 3 message(s)');
  expect(k.rd_kafka_set_log_queue(withEvents(LOG).rk, null)).toBe(
    k.RD_KAFKA_RESP_ERR__NOT_CONFIGURED,
  );
});

describe('log.queue without an event mask', () => {
  function warnedProducer() {
    const conf = confWith({ 'log.queue': true });
    return k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, null);
  }

  test.each([k.rd_kafka_queue_get_main, k.rd_kafka_queue_new])('gives events on %p', (queueOf) => {
    const rk = warnedProducer();
    const queue = queueOf(rk);
    k.rd_kafka_set_log_queue(rk, queue);
    const facility = k.cell();
    k.rd_kafka_event_log(k.rd_kafka_queue_poll(queue, WAIT_MS), facility, null, null);
    k.rd_kafka_destroy(rk);
    expect(facility.value).toBe('CONFWARN');
  });

  test('prints the lines of a program that only polls', () => {
    const write = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
    const rk = warnedProducer();
    k.rd_kafka_set_log_queue(rk, null);
    k.rd_kafka_poll(rk, 0);
    const lines = write.mock.calls.flat();
    write.mockRestore();
    k.rd_kafka_destroy(rk);
    expect(lines).toEqual([expect.stringMatching(/^%5\|.*CONFWARN.*bootstrap.servers/)]);
  });
});

test('token refresh events go to the SASL queue, and are announced there', async () => {
  const { rk } = makeProducer(
    {
      'bootstrap.servers': '',
      'security.protocol': 'sasl_plaintext',
      'sasl.mechanism': 'OAUTHBEARER',
      'sasl.oauthbearer.config': 'principal=me',
    },
    {
      configure(conf) {
        k.rd_kafka_conf_set_events(conf, k.RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH);
        k.rd_kafka_conf_enable_sasl_queue(conf, 1);
      },
    },
  );
  const queue = k.rd_kafka_queue_get_sasl(rk);
  const announce = jest.fn();
  k.rd_kafka_queue_cb_event_enable(queue, announce, null);
  await until(() => announce.mock.calls.length > 0);
  const event = k.rd_kafka_queue_poll(queue, 0);
  expect(k.rd_kafka_event_type(event)).toBe(k.RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH);
  expect(k.rd_kafka_event_config_string(event)).toBe('principal=me');
  expect(k.rd_kafka_queue_get_sasl(withEvents(DR).rk)).toBeNull();
});

describe('a queue', () => {
  test('gives null when it is empty, which reads as no event', () => {
    const event = k.rd_kafka_queue_poll(withEvents(DR).queue, 1);
    expect([event, k.rd_kafka_event_type(event), k.rd_kafka_event_name(event)]).toEqual([
      null,
      0,
      '(NONE)',
    ]);
    k.rd_kafka_event_destroy(event);
  });

  test('runs the callbacks that the conf has', () => {
    const { rk, send, reports } = makeProducer();
    const queue = k.rd_kafka_queue_get_main(rk);
    send('a');
    blockUntil(
      () => reports.length === 1,
      () => expect(k.rd_kafka_queue_poll(queue, 5)).toBeNull(),
    );
    send('b');
    expect(k.rd_kafka_queue_poll_callback(queue, WAIT_MS)).toBe(1);
  });

  test('is forwarded, and gets its events back when their new queue is destroyed', () => {
    const { rk, queue, sendBatch, next } = withEvents(DR);
    const other = k.rd_kafka_queue_new(rk);
    k.rd_kafka_queue_forward(queue, other);
    expect(() => k.rd_kafka_queue_forward(other, queue)).toThrow(RangeError);
    expect(() => k.rd_kafka_queue_forward(other, withEvents(DR).queue)).toThrow(/another handle/);
    sendBatch();
    expect(k.rd_kafka_event_message_next(next(other)).offset).toBe(0);
    sendBatch();
    k.rd_kafka_poll(rk, WAIT_MS);
    expect(k.rd_kafka_queue_length(other)).toBe(1);
    k.rd_kafka_queue_destroy(other);
    k.rd_kafka_queue_destroy(other);
    k.rd_kafka_queue_forward(k.rd_kafka_queue_new(rk), queue);
    expect(k.rd_kafka_event_message_next(next()).offset).toBe(3);
    expect(() => next(other)).toThrow(/rkqu has been destroyed/);
  });

  test.each([
    ['a yield', ({ queue }) => k.rd_kafka_queue_yield(queue)],
    ['its destroy', ({ queue }) => k.rd_kafka_queue_destroy(queue)],
    ["its producer's destroy", ({ rk }) => k.rd_kafka_destroy(rk)],
  ])('gives null to a pending poll after %s', async (_name, end) => {
    const producer = withEvents(DR);
    const pending = k.rd_kafka_queue_poll_async(producer.queue, -1);
    await new Promise(setImmediate);
    end(producer);
    expect(await pending).toBeNull();
  });

  test('loses no event to an aborted poll', async () => {
    const { queue, sendBatch, next } = withEvents(DR);
    const controller = new AbortController();
    const pending = k.rd_kafka_queue_poll_async(queue, -1, controller.signal);
    sendBatch();
    controller.abort('enough');
    await expect(pending).rejects.toBe('enough');
    expect(k.rd_kafka_event_message_count(next())).toBe(3);
  });

  test('announces its events to a callback, which may poll', async () => {
    const { rk, queue, sendBatch } = withEvents(DR);
    const seen = [];
    const take = (handle, opaque) =>
      seen.push([handle, opaque, k.rd_kafka_event_type(k.rd_kafka_queue_poll(queue, 0))]);
    k.rd_kafka_queue_cb_event_enable(queue, take, 'mine');
    sendBatch();
    await until(() => seen.length > 0);
    expect(seen).toEqual([[rk, 'mine', DR]]);
  });

  test('announces its events on a descriptor', async () => {
    const { queue, sendBatch } = withEvents(DR);
    const folder = mkdtempSync(join(tmpdir(), 'events-'));
    const path = join(folder, 'wakes');
    const fd = openSync(path, 'w');
    try {
      k.rd_kafka_queue_io_event_enable(queue, fd, '!', 1);
      sendBatch();
      await until(() => readFileSync(path).length > 0);
      expect(readFileSync(path, 'utf8')).toMatch(/^!+$/);
    } finally {
      k.rd_kafka_queue_io_event_enable(queue, -1, null, 0);
      closeSync(fd);
      rmSync(folder, { recursive: true });
    }
  });
});
