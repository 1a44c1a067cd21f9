const k = require('rdkafka-shim');
const { makeProducer, textOf } = require('../support/producer');

const ONE_AT_A_TIME = { 'queue.buffering.max.messages': 1, 'linger.ms': 0 };
const STUCK = { 'bootstrap.servers': '', ...ONE_AT_A_TIME };
const TOPIC = k.RD_KAFKA_V_TOPIC('events');

const headersOf = ({ headers }) => headers.map(({ name, value }) => `${name}=${value}`);

describe.each([
  ['producev_async', (rk, fields) => k.rd_kafka_producev_async(rk, ...fields)],
  ['produceva_async', (rk, fields) => k.rd_kafka_produceva_async(rk, fields, fields.length)],
])('%s', (_, send) => {
  test('sends every field, and gives the report', async () => {
    const { rk, records } = makeProducer({}, { partitions: 2 });
    const opaque = {};
    const report = await send(rk, [
      TOPIC,
      k.RD_KAFKA_V_PARTITION(1),
      k.RD_KAFKA_V_KEY('key', -1),
      k.RD_KAFKA_V_VALUE('value', -1),
      k.RD_KAFKA_V_TIMESTAMP(1234),
      k.RD_KAFKA_V_OPAQUE(opaque),
      k.RD_KAFKA_V_HEADER('a', '1', -1),
      k.RD_KAFKA_V_HEADER('a', null, -1),
    ]);
    expect([report.partition, report.offset, report._private === opaque]).toEqual([1, 0, true]);
    const [record] = records(1);
    expect([String(record.key), textOf(record), record.timestamp]).toEqual(['key', 'value', 1234]);
    expect(headersOf(record)).toEqual(['a=1', 'a=null']);
  });

  test('waits for room with the headers that it was given', async () => {
    const { rk, records } = makeProducer(ONE_AT_A_TIME);
    const reused = Buffer.alloc(1);
    const list = k.rd_kafka_headers_new(1);
    const sent = [...'abc'].flatMap((letter) => {
      k.rd_kafka_header_remove(list, 'listed');
      k.rd_kafka_header_add(list, 'listed', -1, letter, -1);
      const fields = [
        k.RD_KAFKA_V_HEADER('one', reused.fill(letter), -1),
        k.RD_KAFKA_V_HEADERS(list),
      ];
      return fields.map((field) => send(rk, [TOPIC, field]));
    });
    await Promise.all(sent);
    expect(records().flatMap(headersOf)).toEqual(
      [...'abc'].flatMap((letter) => [`one=${letter}`, `listed=${letter}`]),
    );
  });

  test('rejects a refusal, and fields that make no message', async () => {
    const { rk } = makeProducer({ 'message.max.bytes': 1000 });
    const header = k.RD_KAFKA_V_HEADER('a', Buffer.alloc(2000), -1);
    const list = k.RD_KAFKA_V_HEADERS(k.rd_kafka_headers_new(0));
    for (const [fields, code, text] of [
      [[TOPIC, header], k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, /large/],
      [[header], k.RD_KAFKA_RESP_ERR__INVALID_ARG, /name a topic/],
      [[TOPIC, header, list], k.RD_KAFKA_RESP_ERR__CONFLICT, /mixed/],
    ]) {
      const message = expect.stringMatching(text);
      await expect(send(rk, fields)).rejects.toMatchObject({ code, status: 0, message });
    }
    expect(() => send(rk, [TOPIC, 'value'])).toThrow(/each field must be/);
  });
});

test('a signal withdraws a send that waits', async () => {
  const { rk, send } = makeProducer(STUCK);
  send('fills the queue');
  const controller = new AbortController();
  const sent = k.rd_kafka_produceva_async(rk, [TOPIC], 1, controller.signal);
  controller.abort('withdrawn');
  await expect(sent).rejects.toBe('withdrawn');
  expect(() => k.rd_kafka_produceva_async(rk, [TOPIC], 1, {})).toThrow(/signal/);
});

describe('wait_queued_async', () => {
  test('waits for room, and not for delivery or for later sends', async () => {
    const { rk, sendAsync, reports } = makeProducer(ONE_AT_A_TIME);
    const sent = [];
    const reportsByThen = [...'abcd'].map((text) => {
      sent.push(sendAsync(text));
      return k.rd_kafka_wait_queued_async(rk).then(() => reports.length);
    });
    expect(await Promise.all(reportsByThen)).toEqual([0, 1, 2, 3]);
    await Promise.all(sent);
  });

  test.each([
    ['a purge', (rk) => k.rd_kafka_purge(rk, k.RD_KAFKA_PURGE_F_QUEUE)],
    ['a destroy', k.rd_kafka_destroy],
  ])('outlasts a withdrawal, and ends after the rejections of %s', async (_, end) => {
    const { rk, send, sendAsync } = makeProducer({ ...STUCK, 'queue.drain.timeout.ms': 0 });
    const controller = new AbortController();
    const seen = [];
    send('fills the queue');
    sendAsync('a').catch(() => seen.push('a'));
    const last = sendAsync('b', { signal: controller.signal }).catch(() => seen.push('b'));
    const queued = k.rd_kafka_wait_queued_async(rk).then(() => seen.push('queued'));
    controller.abort();
    await last;
    end(rk);
    await queued;
    expect(seen).toEqual(['b', 'a', 'queued']);
  });
});
