const { once } = require('node:events');
const k = require('rdkafka-shim');
const { makeIntercepted } = require('../interceptors/fixture');
const { startWorker } = require('../support/elsewhere');
const { makeProducer, textOf } = require('../support/producer');

const { RD_KAFKA_MSG_F_COPY: COPY, RD_KAFKA_MSG_F_PARTITION: OWN_PARTITION } = k;
const HELD_BACK = { 'linger.ms': 100_000 };

const messagesOf = (...payloads) => payloads.map((payload) => ({ payload }));
const outcomesOf = (reports) => reports.map(({ err }) => k.rd_kafka_err2name(err));
const rejectionOf = (promise) => promise.then(() => 'resolved').catch((reason) => reason);

function send({ rkt }, messages, { flags = COPY, signal } = {}) {
  return k.rd_kafka_produce_batch_async(rkt, -1, flags, messages, messages.length, signal);
}

test('gives the reports in the order of the messages, with no poll', async () => {
  const p = makeProducer({}, { partitions: 3 });
  const messages = Array.from({ length: 300 }, (_, i) =>
    Object.freeze({ payload: `m${i}`, partition: i % 3, _private: { i } }),
  );
  const reports = await send(p, messages, { flags: COPY | OWN_PARTITION });
  expect(reports.map((m) => [textOf(m), m.partition, m.offset, m._private])).toEqual(
    messages.map(({ payload, partition, _private }, i) => [
      payload,
      partition,
      Math.floor(i / 3),
      _private,
    ]),
  );
  expect(p.reports).toHaveLength(300);
});

test('sends keys, headers and timestamps, and only the first message_cnt', async () => {
  const p = makeProducer();
  const messages = [
    { payload: Buffer.from('abc'), len: 2, key: 'key', headers: { h: 'v' }, timestamp: 1234 },
    { headers: [['h', null]], timestamp: new Date(0) },
    { payload: 'left out' },
  ];
  await k.rd_kafka_produce_batch_async(p.rkt, 0, 0, messages, 2);
  expect(p.records()).toMatchObject([
    {
      payload: Buffer.from('ab'),
      key: Buffer.from('key'),
      headers: [{ name: 'h' }],
      timestamp: 1234,
    },
    { payload: null, key: null, headers: [{ name: 'h', value: null }], timestamp: 0 },
  ]);
});

test('resolves for no messages', async () => {
  expect(await send(makeProducer(), [])).toEqual([]);
});

test.each([
  [{ value: 'misnamed' }, /no field "value"/],
  [{ payload: undefined }, /payload must be/],
  [{ payload: 'a', partition: 2 }, /RD_KAFKA_MSG_F_PARTITION/],
  [{ payload: 'a', headers: 5 }, /headers must be/],
  [null, /each message must be an object/],
])('throws for %j, and queues nothing', (message, cause) => {
  const p = makeProducer();
  expect(() => send(p, [{ payload: 'sound' }, message])).toThrow(cause);
  expect(k.rd_kafka_outq_len(p.rk)).toBe(0);
});

test('rejects with the first failure, once every message has its outcome', async () => {
  const p = makeProducer({ 'message.max.bytes': 1000 });
  const error = await rejectionOf(send(p, messagesOf('a', 'x'.repeat(1000), 'c')));
  expect(error).toBeInstanceOf(Error);
  expect([error.code, error.status]).toEqual([k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, 0]);
  expect(error.rkmessage).toBe(error.reports[1]);
  expect(outcomesOf(error.reports)).toEqual(['NO_ERROR', 'MSG_SIZE_TOO_LARGE', 'NO_ERROR']);
  expect(p.stored()).toEqual(['a', 'c']);
});

test('waits for room in call order, with copies of the bytes', async () => {
  const p = makeProducer({ 'queue.buffering.max.messages': 3 });
  const texts = Array.from({ length: 20 }, (_, i) => `m${i}`);
  const buffers = texts.map((text) => Buffer.from(text));
  const sent = [send(p, messagesOf(...buffers)), p.sendAsync('last')];
  for (const buffer of buffers) buffer.fill('x');
  await Promise.all(sent);
  expect(p.stored()).toEqual([...texts, 'last']);
});

test('rejects truthfully at destroy', async () => {
  const limits = { 'queue.buffering.max.messages': 1, 'queue.drain.timeout.ms': 0 };
  const p = makeProducer({ 'bootstrap.servers': '', ...limits });
  const sent = rejectionOf(send(p, messagesOf('queued', 'waiting')));
  k.rd_kafka_destroy(p.rk);
  const { reports } = await sent;
  expect(outcomesOf(reports)).toEqual(['_DESTROY', '_DESTROY']);
  expect(reports.map(textOf)).toEqual(['queued', 'waiting']);
});

describe('a signal', () => {
  test('that has aborted sends nothing', async () => {
    const p = makeProducer();
    const signal = AbortSignal.abort('why');
    expect(await rejectionOf(send(p, messagesOf('a'), { signal }))).toBe('why');
    expect(k.rd_kafka_outq_len(p.rk)).toBe(0);
  });

  test('withdraws what waits for room, and ends the wait for the rest', async () => {
    const p = makeProducer({ ...HELD_BACK, 'queue.buffering.max.messages': 1 });
    const controller = new AbortController();
    const sent = send(p, messagesOf('queued', 'waiting'), { signal: controller.signal });
    controller.abort('why');
    const error = await rejectionOf(sent);
    expect([error.name, error.cause]).toEqual(['AbortError', 'why']);
    const { reports } = await rejectionOf(error.resume());
    expect(outcomesOf(reports)).toEqual(['NO_ERROR', '_PURGE_QUEUE']);
    expect(p.stored()).toEqual(['queued']);
  });

  test('that an interceptor aborts stops the messages after it', async () => {
    const controller = new AbortController();
    const on_send = (_rk, message) => void (textOf(message) === 'b' && controller.abort());
    const p = makeIntercepted({}, { methods: { on_send } });
    const error = await rejectionOf(
      send(p, messagesOf('a', 'b', 'c'), { signal: controller.signal }),
    );
    const { reports } = await rejectionOf(error.resume());
    expect(outcomesOf(reports)).toEqual(['NO_ERROR', '_PURGE_QUEUE', '_PURGE_QUEUE']);
    expect(p.stored()).toEqual(['a']);
  });
});

test('interceptors see each message', async () => {
  const p = makeIntercepted({});
  await send(p, messagesOf('a', 'b'));
  expect(p.calls).toEqual(['send a', 'send b', 'ack a NO_ERROR', 'ack b NO_ERROR']);
});

test('an attached handle that ends first says that its messages may be stored', async () => {
  const p = makeProducer(HELD_BACK);
  const work = (token, post) => {
    const rk = k.rd_kafka_attach(token, null);
    const rkt = k.rd_kafka_topic_new(rk, 'events', null);
    k.rd_kafka_produce_batch_async(rkt, 0, 0, [{ payload: 'a' }, { payload: 'b' }], 2).catch(
      ({ reports }) => post(reports.map((m) => `${m.payload} ${k.rd_kafka_message_status(m)}`)),
    );
    k.rd_kafka_destroy(rk);
  };
  expect(await once(startWorker(work, k.rd_kafka_share(p.rk)), 'message')).toEqual([
    ['a 1', 'b 1'],
  ]);
  p.flush();
  expect(p.stored()).toEqual(['a', 'b']);
});

describe('options', () => {
  function sendWith({ rkt }, messages, options) {
    const { length } = messages;
    return k.rd_kafka_produce_batch_async(rkt, -1, COPY, messages, length, undefined, options);
  }

  test.each([
    ['a plain producer', makeProducer],
    ['a producer with interceptors', makeIntercepted],
  ])('with failFast, the full queue of %s refuses the rest at once', async (_, make) => {
    const p = make({ 'queue.buffering.max.messages': 2 });
    const firstFailure = k.cell(null);
    const sent = sendWith(p, messagesOf('a', 'b', 'c', 'd'), { failFast: true, firstFailure });
    expect(textOf(firstFailure.value)).toBe('c');
    const { reports } = await rejectionOf(sent);
    expect(outcomesOf(reports)).toEqual(['NO_ERROR', 'NO_ERROR', '_QUEUE_FULL', '_QUEUE_FULL']);
    expect(p.stored()).toEqual(['a', 'b']);
  });

  test.each([
    [true, ['a']],
    [false, ['a', 'c']],
  ])('with failFast %s, a message that is too large leaves %j', async (failFast, stored) => {
    const p = makeProducer({ 'message.max.bytes': 1000 });
    const firstFailure = k.cell(null);
    const sent = sendWith(p, messagesOf('a', 'b'.repeat(2000), 'c'), { failFast, firstFailure });
    expect(firstFailure.value.err).toBe(k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE);
    expect((await rejectionOf(sent)).rkmessage).toBe(firstFailure.value);
    expect(p.stored()).toEqual(stored);
  });

  test.each([
    [null, /options must be an object/],
    [{ failFast: 1 }, /failFast must be a boolean/],
    [{ firstFailure: 1 }, /firstFailure must be a cell/],
    [{ failfast: true }, /no option "failfast"/],
  ])('%j is refused', (options, text) => {
    expect(() => sendWith(makeProducer(), messagesOf('a'), options)).toThrow(text);
  });
});
