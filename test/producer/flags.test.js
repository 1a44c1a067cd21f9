const k = require('rdkafka-shim');
const { makeProducer, textOf } = require('../support/producer');

const { RD_KAFKA_MSG_F_BLOCK: BLOCK, RD_KAFKA_MSG_F_COPY: COPY, RD_KAFKA_MSG_F_FREE: FREE } = k;

function allocated(text) {
  const buffer = k.rd_kafka_mem_malloc(null, text.length);
  buffer.write(text);
  return buffer;
}

describe('who owns the buffer', () => {
  test('with F_COPY it can be reused at once, and the report shows what was sent', () => {
    const p = makeProducer();
    const buffer = Buffer.alloc(1);
    for (const text of 'abc') p.send(buffer.fill(text), { key: buffer });
    buffer.fill('x');
    expect(p.flush().map((m) => `${m.key}${m.payload}`)).toEqual(['aa', 'bb', 'cc']);
    expect(p.stored()).toEqual(['a', 'b', 'c']);
  });

  test("without flags the report carries the caller's own memory", () => {
    const p = makeProducer();
    const buffer = Buffer.from('abcd');
    const array = new Uint8Array([1, 2, 3, 4]).subarray(1);
    p.send(buffer, { flags: 0 });
    k.rd_kafka_produce(p.rkt, 0, 0, array, 2, null, 0, null);
    const [whole, prefix] = p.flush();
    array[0] = 9;
    expect(whole.payload).toBe(buffer);
    expect([prefix.len, ...prefix.payload]).toEqual([2, 9, 3]);
    expect([...p.records()[1].payload]).toEqual([2, 3]);
  });

  test('held and copied payloads share a batch', () => {
    const p = makeProducer({ 'linger.ms': 1000 });
    const texts = ['held', 'copied', '', 'x'.repeat(300), 'last'];
    for (const [i, text] of texts.entries())
      p.send(Buffer.from(text), { flags: i % 2 ? COPY : 0, key: `key${i}` });
    expect(p.flush().map(textOf)).toEqual(texts);
    expect(p.reports.map((m) => `${m.key}`)).toEqual(texts.map((_, i) => `key${i}`));
  });

  test('a held buffer may be transferred before its report', () => {
    const p = makeProducer();
    const array = new Uint8Array([97, 98]);
    p.send(array, { flags: 0 });
    structuredClone(array.buffer, { transfer: [array.buffer] });
    expect(p.flush().map(textOf)).toEqual(['']);
    expect(p.stored()).toEqual(['ab']);
  });

  test('F_FREE frees an allocation after its callback', () => {
    const seen = [];
    const p = makeProducer({}, { onReport: (m) => seen.push(textOf(m)) });
    const buffer = allocated('abc');
    p.send(buffer, { flags: FREE });
    expect(buffer.length).toBe(3);
    p.flush();
    expect([seen, buffer.length, p.stored()]).toEqual([['abc'], 0, ['abc']]);
  });

  test.each([
    ['no report callback', {}, (conf) => k.rd_kafka_conf_set_dr_msg_cb(conf, null)],
    ['delivery.report.only.error', { 'delivery.report.only.error': true }, undefined],
  ])('F_FREE frees an allocation by the end of a flush with %s', (_, properties, configure) => {
    const p = makeProducer(properties, { configure });
    const buffer = allocated('abc');
    p.send(buffer, { flags: FREE });
    p.flush();
    expect([buffer.length, p.stored()]).toEqual([0, ['abc']]);
  });

  test('destroy frees what F_FREE handed over', () => {
    const p = makeProducer({ 'bootstrap.servers': '' });
    const buffer = allocated('abc');
    p.send(buffer, { flags: FREE });
    k.rd_kafka_destroy(p.rk);
    expect(buffer.length).toBe(0);
  });

  test('F_FREE leaves a pooled buffer and its neighbours intact', () => {
    const p = makeProducer();
    const pool = Buffer.from('abcd');
    p.send(pool.subarray(0, 2), { flags: FREE });
    p.flush();
    expect(pool.toString()).toBe('abcd');
  });

  test("a refused buffer stays the caller's", () => {
    const p = makeProducer({ 'queue.buffering.max.messages': 1 });
    const buffer = allocated('abc');
    expect([p.send(buffer, { flags: FREE | COPY }), k.errno()]).toEqual([-1, k.EINVAL]);
    p.send('first');
    expect([p.send(buffer, { flags: FREE }), k.errno()]).toEqual([-1, k.ENOBUFS]);
    p.flush();
    p.send(Buffer.from('next'), { flags: 0 });
    p.flush();
    expect(buffer.toString()).toBe('abc');
  });

  test('mem_free frees only allocations, and twice is harmless', () => {
    const [own, other] = [k.rd_kafka_mem_calloc(null, 2, 3), Buffer.from('ab')];
    expect([...own]).toEqual([0, 0, 0, 0, 0, 0]);
    for (const pointer of [own, own, other, 'text', null]) k.rd_kafka_mem_free(null, pointer);
    expect([own.length, other.length]).toEqual([0, 2]);
  });

  test('an unknown flag is ignored', () => {
    expect(makeProducer().send('a', { flags: 0x100 })).toBe(0);
  });
});

describe('F_BLOCK', () => {
  const TINY_QUEUE = { 'queue.buffering.max.messages': 2, 'linger.ms': 100_000 };
  const texts = Array.from({ length: 20 }, (_, i) => `m${i}`);

  test('serves reports while it waits, and cuts linger short', () => {
    const p = makeProducer(TINY_QUEUE);
    for (const text of texts) expect(p.send(text, { flags: BLOCK })).toBe(0);
    expect(p.reports.length).toBeGreaterThanOrEqual(18);
    expect(p.flush().map(textOf)).toEqual(texts);
  });

  test('needs no report callback', () => {
    const configure = (conf) => k.rd_kafka_conf_set_dr_msg_cb(conf, null);
    const p = makeProducer(TINY_QUEUE, { configure });
    for (const text of texts) expect(p.send(text, { flags: BLOCK })).toBe(0);
    p.flush();
    expect(p.stored()).toEqual(texts);
  });

  // A producer whose next blocked produce runs `action` in a report callback.
  function blockedWith(action) {
    const onReport = jest.fn().mockImplementationOnce((_, rk) => action(rk));
    const p = makeProducer(TINY_QUEUE, { onReport });
    p.send('a');
    p.send('b');
    return p;
  }

  test('gives ENOBUFS inside a callback', () => {
    let inner;
    const p = blockedWith(() => (inner = [p.send('inner', { flags: BLOCK }), k.errno()]));
    p.flush();
    expect(inner).toEqual([-1, k.ENOBUFS]);
  });

  test('has queued nothing if a callback throws', () => {
    const p = blockedWith(() => {
      throw new Error('from the callback');
    });
    expect(() => p.send('c', { flags: BLOCK })).toThrow('from the callback');
    expect(p.flush().map(textOf)).toEqual(['a', 'b']);
  });

  test.each([
    ['_FATAL', (rk) => k.rd_kafka_test_fatal_error(rk, k.RD_KAFKA_RESP_ERR__FAIL, 'a test')],
    ['_DESTROY', k.rd_kafka_destroy],
  ])('ends with %s', (name, action) => {
    expect(blockedWith(action).send('c', { flags: BLOCK })).toBe(-1);
    expect([k.errno(), k.rd_kafka_err2name(k.rd_kafka_last_error())]).toEqual([k.ECANCELED, name]);
  });

  test('gets room when messages time out', () => {
    const p = makeProducer({
      'bootstrap.servers': '',
      'queue.buffering.max.messages': 1,
      'message.timeout.ms': 20,
    });
    expect([p.send('a'), p.send('b', { flags: BLOCK })]).toEqual([0, 0]);
    expect(p.reports.map((m) => m.err)).toEqual([k.RD_KAFKA_RESP_ERR__MSG_TIMED_OUT]);
  });
});
