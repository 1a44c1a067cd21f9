const k = require('rdkafka-shim');
const { blockUntil, makeProducer, textOf } = require('../support/producer');

const { RD_KAFKA_PURGE_F_INFLIGHT: INFLIGHT, RD_KAFKA_PURGE_F_QUEUE: QUEUE } = k;
const TIMED_OUT = k.RD_KAFKA_RESP_ERR__TIMED_OUT;
const LINGERING = { 'linger.ms': 100_000 };

const outcome = (m) => [
  textOf(m),
  k.rd_kafka_err2name(m.err),
  m.partition,
  m.offset,
  k.rd_kafka_message_status(m),
];

describe('poll', () => {
  test('counts events, and outq_len counts messages and events', () => {
    const p = makeProducer({ ...LINGERING, 'batch.num.messages': 3 }, { partitions: 4 });
    for (let i = 0; i < 8; i++) p.send('a', { partition: i % 4 });
    expect(k.rd_kafka_outq_len(p.rk)).toBe(8);
    for (let partition = 0; partition < 4; partition++) p.send('a', { partition });
    blockUntil(() => k.rd_kafka_outq_len(p.rk) === 16);
    expect(p.reports).toEqual([]);
    expect(k.rd_kafka_poll(p.rk, 0)).toBe(4);
    expect([p.reports.length, k.rd_kafka_outq_len(p.rk)]).toEqual([12, 0]);
  });

  test('waits out its timeout when idle, and with -1 waits for an event', () => {
    const p = makeProducer();
    const started = performance.now();
    expect(k.rd_kafka_poll(p.rk, 60)).toBe(0);
    expect(performance.now() - started).toBeGreaterThanOrEqual(59);
    expect(k.rd_kafka_poll(p.rk, -5)).toBe(0);
    p.send('a');
    expect([k.rd_kafka_poll(p.rk, -1), p.reports.length]).toEqual([1, 1]);
  });

  test('gives errors to error_cb while produce still accepts', () => {
    const p = makeProducer();
    k.rd_kafka_mock_broker_set_down(p.cluster, 1);
    expect(p.send('a')).toBe(0);
    const has = (code) => p.errors.some(({ err }) => err === code);
    p.pollUntil(
      () => has(k.RD_KAFKA_RESP_ERR__TRANSPORT) && has(k.RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN),
    );
    k.rd_kafka_mock_broker_set_up(p.cluster, 1);
    expect(p.flush().map((m) => m.err)).toEqual([0]);
  });
});

describe('flush', () => {
  test('overrides linger, once', () => {
    const p = makeProducer(LINGERING);
    p.send('a');
    expect(k.rd_kafka_flush(p.rk, -1)).toBe(0);
    k.rd_kafka_poll(p.rk, 2);
    p.send('b');
    expect([k.rd_kafka_poll(p.rk, 30), p.stored()]).toEqual([0, ['a']]);
  });

  test('keeps the messages and the last error when it times out', () => {
    const p = makeProducer({ 'bootstrap.servers': '' });
    expect(k.rd_kafka_flush(p.rk, 0)).toBe(0);
    p.send('a');
    expect([k.rd_kafka_flush(p.rk, 0), k.rd_kafka_flush(p.rk, 10)]).toEqual([TIMED_OUT, TIMED_OUT]);
    expect([k.rd_kafka_outq_len(p.rk), k.rd_kafka_last_error()]).toEqual([1, 0]);
  });
});

describe('yield', () => {
  test('stops a poll or flush after that report, and keeps the order', () => {
    const p = makeProducer(
      { ...LINGERING, 'batch.num.messages': 3 },
      { onReport: (m, rk) => m.offset < 2 && k.rd_kafka_yield(rk) },
    );
    for (const text of 'abcdef') p.send(text);
    blockUntil(() => k.rd_kafka_outq_len(p.rk) === 8);
    expect([k.rd_kafka_poll(p.rk, -1), p.reports.length]).toEqual([1, 1]);
    expect(k.rd_kafka_outq_len(p.rk)).toBe(7);
    expect([k.rd_kafka_flush(p.rk, -1), p.reports.length]).toEqual([TIMED_OUT, 2]);
    expect(p.flush().map(textOf)).toEqual([...'abcdef']);
  });

  test('does nothing outside a callback', () => {
    const p = makeProducer();
    p.send('a');
    p.send('b');
    k.rd_kafka_yield(p.rk);
    expect(p.flush()).toHaveLength(2);
  });
});

describe('purge', () => {
  // One message awaits an answer that never comes, and one lingers.
  function withOneOfEach() {
    const p = makeProducer(LINGERING);
    p.send('warm');
    p.flush().pop();
    k.rd_kafka_mock_broker_set_rtt(p.cluster, 1, 100_000);
    p.send('sent');
    k.rd_kafka_flush(p.rk, 0);
    blockUntil(() => p.stored().includes('sent'));
    p.send('queued');
    return p;
  }
  const SENT = ['sent', '_PURGE_INFLIGHT', 0, -1001, k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED];
  const QUEUED = ['queued', '_PURGE_QUEUE', 0, -1001, k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED];

  test.each([
    [0, []],
    [QUEUE, [QUEUED]],
    [INFLIGHT, [SENT]],
    [QUEUE | INFLIGHT | k.RD_KAFKA_PURGE_F_NON_BLOCKING, [SENT, QUEUED]],
  ])('with flags %d reports only what they select, at the next poll', (flags, expected) => {
    const p = withOneOfEach();
    expect(k.rd_kafka_purge(p.rk, flags)).toBe(0);
    expect([p.reports, k.rd_kafka_outq_len(p.rk)]).toEqual([[], 2 + expected.length]);
    k.rd_kafka_poll(p.rk, 0);
    expect(p.reports.map(outcome)).toEqual(expected);
    expect(k.rd_kafka_outq_len(p.rk)).toBe(2 - expected.length);
  });

  test('reports no partition for a message that never had one', () => {
    const p = makeProducer({ 'bootstrap.servers': '' });
    p.send('a');
    k.rd_kafka_purge(p.rk, QUEUE);
    expect(p.flush().map(outcome)).toEqual([['a', '_PURGE_QUEUE', -1, -1001, 0]]);
  });

  test('refuses unknown flags', () => {
    const { rk } = makeProducer();
    for (const flags of [8, 16, 0x200, -1])
      expect(k.rd_kafka_purge(rk, flags)).toBe(k.RD_KAFKA_RESP_ERR__INVALID_ARG);
    expect(k.rd_kafka_purge(rk, 0x100)).toBe(0);
  });
});

describe('destroy', () => {
  test('reports nothing, and logs one warning that counts the undelivered before it returns', () => {
    const p = makeProducer({ ...LINGERING, 'batch.num.messages': 2, 'queue.drain.timeout.ms': 0 });
    for (const text of ['a', 'b', 'lingering']) p.send(text);
    blockUntil(() => k.rd_kafka_outq_len(p.rk) === 4);
    k.rd_kafka_destroy(p.rk);
    expect(p.reports).toEqual([]);
    expect(p.logs).toEqual([
      { level: 4, fac: 'TERMINATE', text: expect.stringContaining('1 message(s) (9 bytes)') },
    ]);
  });

  test('is silent after a flush', () => {
    const p = makeProducer();
    p.send('a');
    p.flush();
    k.rd_kafka_destroy(p.rk);
    expect(p.logs).toEqual([]);
  });

  test.each([
    ['a handshake', k.RD_KAFKAP_ApiVersion],
    ['metadata', k.RD_KAFKAP_Metadata],
    ['a producer id', k.RD_KAFKAP_InitProducerId],
    ['an acknowledgement', k.RD_KAFKAP_Produce],
  ])('stops waiting for %s when its drain times out', (_, key) => {
    const host = makeProducer({ 'bootstrap.servers': '' }).rk;
    const own = k.rd_kafka_mock_cluster_new(host, 1);
    k.rd_kafka_mock_broker_push_request_error_rtts(own, 1, key, 1, 0, 1_000_000);
    const p = makeProducer({
      'bootstrap.servers': k.rd_kafka_mock_cluster_bootstraps(own),
      'enable.idempotence': true,
      'queue.drain.timeout.ms': 10,
    });
    p.send('a');
    blockUntil(() => own.native.requestCount(1, key) > 0);
    const threads = k.rd_kafka_thread_cnt();
    k.rd_kafka_destroy(p.rk);
    expect(k.rd_kafka_thread_cnt()).toBe(threads - 1);
    expect([k.rd_kafka_wait_destroyed(0), k.errno()]).toEqual([-1, k.ETIMEDOUT]);
  });
});

test('a huge batch is served one report at a time when each yields', () => {
  const count = 100_000;
  const p = makeProducer(
    { 'batch.num.messages': count, 'linger.ms': 60_000 },
    { onReport: (_message, rk) => k.rd_kafka_yield(rk) },
  );
  for (let i = 0; i < count; i++) p.send('', { opaque: i });
  let flushes = 1;
  while (k.rd_kafka_flush(p.rk, -1) !== 0) flushes++;
  expect(flushes).toBe(count);
  expect(p.reports.findIndex((message, i) => message._private !== i)).toBe(-1);
});
