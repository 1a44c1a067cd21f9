const { once } = require('node:events');
const { Readable } = require('node:stream');
const { pipeline } = require('node:stream/promises');
const k = require('rdkafka-shim');
const { makeProducer, textOf } = require('../support/producer');

const sendAll = (rkt, chunks) => pipeline(Readable.from(chunks), k.rd_kafka_writable(rkt));

test('each write is one message, and the end neither lingers nor precedes delivery', async () => {
  const { rkt, records, stored, reports } = makeProducer({ 'linger.ms': 200_000 });
  await sendAll(rkt, [
    'é',
    '',
    Buffer.from('b'),
    { payload: null, key: 'k', partition: 0, _private: 7 },
  ]);
  expect(stored()).toEqual(['é', '', 'b', null]);
  expect(records()[3].key.toString()).toBe('k');
  expect(reports.map(({ _private }) => _private)).toEqual([null, null, null, 7]);
});

test('a full queue holds the source back, and order is kept', async () => {
  const { rkt, reports } = makeProducer({ 'queue.buffering.max.messages': 10 });
  const texts = Array.from({ length: 500 }, (_, index) => String(index));
  let leadMax = 0;
  await sendAll(
    rkt,
    (function* source() {
      for (const [index, text] of texts.entries()) {
        leadMax = Math.max(leadMax, index - reports.length);
        yield text;
      }
    })(),
  );
  expect(reports.map(textOf)).toEqual(texts);
  expect(leadMax).toBeLessThan(50);
});

test('a failed delivery, a refusal or a bad chunk fails the pipeline', async () => {
  const { rkt, cluster } = makeProducer({ 'message.max.bytes': 1000 });
  const code = k.RD_KAFKA_RESP_ERR_INVALID_RECORD;
  k.rd_kafka_mock_push_request_errors(cluster, k.RD_KAFKAP_Produce, 1, code);
  await expect(sendAll(rkt, ['a'])).rejects.toMatchObject({ code, status: 0 });
  await expect(sendAll(rkt, [Buffer.alloc(2000)])).rejects.toMatchObject({
    code: k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE,
  });
  await expect(sendAll(rkt, [{ value: 'a' }])).rejects.toThrow(/payload must be/);
  await expect(sendAll(rkt, [5])).rejects.toThrow(/payload must be/);
});

test('destroying the stream withdraws the write that waits for room', async () => {
  const { rk, rkt } = makeProducer({ 'bootstrap.servers': '', 'queue.buffering.max.messages': 1 });
  const stream = k.rd_kafka_writable(rkt);
  for (const text of 'abc') stream.write(text);
  expect(k.rd_kafka_outq_len(rk)).toBe(2);
  await once(stream.destroy(), 'close');
  expect(k.rd_kafka_outq_len(rk)).toBe(1);
});

test('destroying the producer fails the stream', async () => {
  const { rk, rkt } = makeProducer({ 'bootstrap.servers': '' });
  const stream = k.rd_kafka_writable(rkt).end('a');
  k.rd_kafka_destroy(rk);
  expect(await once(stream, 'error')).toMatchObject([{ code: k.RD_KAFKA_RESP_ERR__DESTROY }]);
});

test('a message carries its headers and timestamp, also after waiting for room', async () => {
  const { rkt, records } = makeProducer({ 'queue.buffering.max.messages': 1 });
  const list = k.rd_kafka_headers_new(1);
  k.rd_kafka_header_add(list, 'l', -1, 'listed', -1);
  const pairs = ['1', '2'].map((value) => ['a', value]);
  await sendAll(rkt, [
    { payload: 'a', headers: { text: 'é', bytes: Buffer.from('b'), none: null }, timestamp: 5 },
    { payload: 'b', headers: pairs, timestamp: 6n },
    { payload: 'c', headers: new Map([['m', '']]), timestamp: 7 },
    { payload: 'd', headers: list, timestamp: 8 },
    { payload: 'e', headers: null, timestamp: 9 },
  ]);
  const shown = ({ headers }) => headers.map(({ name, value }) => `${name}=${value}`).join();
  expect(records().map(shown)).toEqual([
    'text=é,bytes=b,none=null',
    'a=1,a=2',
    'm=',
    'l=listed',
    '',
  ]);
  expect(records().map(({ timestamp }) => timestamp)).toEqual([5, 6, 7, 8, 9]);
});

test.each([
  [{ headers: 'a=b' }, /headers must be/],
  [{ headers: ['ab'] }, /each header must be/],
  [{ headers: [[1, 'b']] }, /name must be/],
  [{ headers: { count: 1 } }, /header "count" must be/],
  [{ timestamp: 'today' }, /timestamp must be/],
  [{ topic: 5 }, /topic must be/],
  [{ topic: 'x'.repeat(513) }, /at most 512 bytes/],
  [{ Key: 'k' }, /no field "Key"/],
  [{ topicOptions: { acks: -1 } }, /no field "topicOptions"/],
])('%j fails the pipeline, and is not sent', async (fields, cause) => {
  const { rk, rkt } = makeProducer();
  await expect(sendAll(rkt, [{ payload: 'a', ...fields }])).rejects.toThrow(cause);
  expect(k.rd_kafka_outq_len(rk)).toBe(0);
});

test('a message goes to the topic that it names, and the next to the topic of the stream', async () => {
  const { rkt, cluster, stored } = makeProducer();
  k.rd_kafka_mock_topic_create(cluster, 'other', 1, 1);
  const named = ['other', 'events', null, undefined].map((topic) => ({
    topic,
    payload: `${topic}`,
  }));
  await sendAll(rkt, [...named, 'bare']);
  expect(stored(0, 'other')).toEqual(['other']);
  expect(stored()).toEqual(['events', 'null', 'undefined', 'bare']);
});

test('a string is decoded by the encoding of its write, or else of the stream', async () => {
  const { rkt, stored } = makeProducer();
  const stream = k.rd_kafka_writable(rkt);
  stream.write('6869', 'hex');
  stream.write('6869');
  stream.setDefaultEncoding('base64').write('eW8=');
  await once(stream.end('é', 'utf8'), 'finish');
  expect(stored()).toEqual(['hi', '6869', 'yo', 'é']);
});
