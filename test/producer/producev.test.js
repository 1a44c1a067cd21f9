const k = require('rdkafka-shim');
const { makeProducer, textOf } = require('../support/producer');

const INVALID_ARG = k.RD_KAFKA_RESP_ERR__INVALID_ARG;
const QUEUE_FULL = k.RD_KAFKA_RESP_ERR__QUEUE_FULL;
const TOO_LARGE = k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
const TOPIC = k.RD_KAFKA_V_TOPIC('events');

describe('producev', () => {
  test('sends every field, and the last of a repeated one', () => {
    const p = makeProducer({}, { partitions: 3 });
    const value = Buffer.from('value!');
    const opaque = {};
    const result = k.rd_kafka_producev(
      p.rk,
      TOPIC,
      k.RD_KAFKA_V_PARTITION(1),
      k.RD_KAFKA_V_PARTITION(2),
      k.RD_KAFKA_V_MSGFLAGS(k.RD_KAFKA_MSG_F_COPY),
      k.RD_KAFKA_V_VALUE(value, 5),
      k.RD_KAFKA_V_KEY('key', 3),
      k.RD_KAFKA_V_OPAQUE(opaque),
      k.RD_KAFKA_V_TIMESTAMP(1234n),
      k.RD_KAFKA_V_HEADER('h', value, 1),
      k.RD_KAFKA_V_END,
    );
    value.fill(0);
    const [report] = p.flush();
    expect([result, textOf(report)]).toEqual([0, 'value']);
    expect(report._private).toBe(opaque);
    expect(report.rkt).toBe(p.rkt);
    expect(p.records(2)).toEqual([
      {
        offset: 0,
        key: Buffer.from('key'),
        payload: Buffer.from('value'),
        headers: [{ name: 'h', value: Buffer.from('v') }],
        timestamp: 1234,
      },
    ]);
  });

  test('sends a tombstone stamped now when given only a topic', () => {
    const p = makeProducer();
    k.rd_kafka_producev(p.rk, k.RD_KAFKA_V_RKT(p.rkt));
    expect(p.flush()[0]._private).toBeNull();
    const [{ key, payload, timestamp }] = p.records();
    expect([key, payload]).toEqual([null, null]);
    expect(Math.abs(timestamp - Date.now())).toBeLessThan(600_000);
  });

  test('keeps a topic that it names open after topic_destroy', () => {
    const p = makeProducer();
    k.rd_kafka_producev(p.rk, TOPIC);
    k.rd_kafka_topic_destroy(p.rkt);
    k.rd_kafka_producev(p.rk, TOPIC);
    expect(p.flush().map((m) => m.offset)).toEqual([0, 1]);
  });

  test('gives the code of a refusal, and sets errno', () => {
    const { rk } = makeProducer();
    const refusal = (...fields) => [k.rd_kafka_producev(rk, ...fields), k.errno()];
    const headers = k.RD_KAFKA_V_HEADERS(k.rd_kafka_headers_new(0));
    expect(refusal(k.RD_KAFKA_V_END)).toEqual([INVALID_ARG, k.EINVAL]);
    expect(refusal(TOPIC, k.RD_KAFKA_V_HEADER('h', Buffer.alloc(2e6), -1))).toEqual([
      TOO_LARGE,
      k.EMSGSIZE,
    ]);
    expect(refusal(k.RD_KAFKA_V_TOPIC('a'.repeat(513)))).toEqual([INVALID_ARG, k.EINVAL]);
    expect(refusal(TOPIC, headers, k.RD_KAFKA_V_HEADER('h', null, 0))[0]).toBe(
      k.RD_KAFKA_RESP_ERR__CONFLICT,
    );
    expect(k.rd_kafka_outq_len(rk)).toBe(0);
  });

  test('throws for misuse', () => {
    const [{ rk }, other] = [makeProducer(), makeProducer()];
    expect(() => k.rd_kafka_producev(rk, TOPIC, 'value')).toThrow(TypeError);
    expect(() => k.rd_kafka_producev(rk, TOPIC, k.RD_KAFKA_V_VALUE)).toThrow(TypeError);
    expect(() => k.rd_kafka_producev(rk, TOPIC, k.RD_KAFKA_V_HEADERS({}))).toThrow(TypeError);
    expect(() => k.rd_kafka_producev(rk, k.RD_KAFKA_V_RKT(other.rkt))).toThrow('a topic of rk');
    expect(() => k.RD_KAFKA_V_VALUE(undefined, 0)).toThrow(TypeError);
    expect(() => k.RD_KAFKA_V_TIMESTAMP(2n ** 53n)).toThrow(RangeError);
    expect(k.rd_kafka_outq_len(rk)).toBe(0);
  });

  test('refuses a field whose buffer was freed after the field was made', () => {
    const { rk } = makeProducer();
    const buffer = k.rd_kafka_mem_malloc(null, 8);
    const fields = [k.RD_KAFKA_V_VALUE(buffer, 8), k.RD_KAFKA_V_HEADER('h', buffer, 8)];
    k.rd_kafka_mem_free(null, buffer);
    for (const field of fields) expect(k.rd_kafka_producev(rk, TOPIC, field)).toBe(INVALID_ARG);
  });
});

test.each([8, 100])('a freed buffer of %d bytes is refused in a burst too', (size) => {
  const p = makeProducer();
  const buffer = k.rd_kafka_mem_malloc(null, size);
  const fields = [k.RD_KAFKA_V_VALUE(buffer, size), k.RD_KAFKA_V_KEY(buffer, size)];
  k.rd_kafka_mem_free(null, buffer);
  p.send('warm');
  p.flush();
  for (let round = 0; round < 20; round++) {
    for (let i = 0; i < 1000; i++) p.send('a', { opaque: i });
    expect(k.rd_kafka_producev(p.rk, TOPIC, fields[round % 2])).toBe(INVALID_ARG);
  }
});

test('produceva takes a counted array, and gives null or an error', () => {
  const p = makeProducer();
  const fields = [TOPIC, k.RD_KAFKA_V_VALUE('a', 1), k.RD_KAFKA_V_VALUE(Buffer.alloc(1e6), -1)];
  expect(k.rd_kafka_produceva(p.rk, fields, 2)).toBeNull();
  const error = k.rd_kafka_produceva(p.rk, fields, 3);
  expect(k.rd_kafka_error_code(error)).toBe(TOO_LARGE);
  expect(k.rd_kafka_error_string(error)).toContain(k.rd_kafka_err2str(TOO_LARGE));
  expect(() => k.rd_kafka_produceva(p.rk, fields, 4)).toThrow(RangeError);
  expect(p.flush().map(textOf)).toEqual(['a']);
});

describe('headers', () => {
  const HEADERS = [
    { name: 'same', value: Buffer.from('1') },
    { name: 'same', value: Buffer.from([0, 255, 0xc3]) },
    { name: 'null', value: null },
    { name: '', value: Buffer.alloc(0) },
    { name: 'né€😀', value: Buffer.alloc(5000, 7) },
    { name: 'n'.repeat(64), value: Buffer.alloc(49, 1) },
  ];

  function headersOf(message) {
    const [list, name, value, size] = [k.cell(), k.cell(), k.cell(), k.cell()];
    if (k.rd_kafka_message_headers(message, list) !== 0) return null;
    return Array.from({ length: k.rd_kafka_header_cnt(list.value) }, (_, index) => {
      k.rd_kafka_header_get_all(list.value, index, name, value, size);
      return { name: name.value, value: value.value };
    });
  }

  test.each([k.RD_KAFKA_MSG_F_COPY, 0])('reach the log and the report, flags %d', (flags) => {
    const p = makeProducer({ 'linger.ms': 1000 });
    const list = k.rd_kafka_headers_new(0);
    for (const { name, value } of HEADERS) k.rd_kafka_header_add(list, name, -1, value, -1);
    const common = [TOPIC, k.RD_KAFKA_V_MSGFLAGS(flags), k.RD_KAFKA_V_VALUE(Buffer.from('v'), 1)];
    const singles = HEADERS.map(({ name, value }) => k.RD_KAFKA_V_HEADER(name, value, -1));
    k.rd_kafka_producev(p.rk, ...common, ...singles);
    k.rd_kafka_producev(p.rk, ...common, k.RD_KAFKA_V_HEADERS(list));
    k.rd_kafka_producev(p.rk, ...common, k.RD_KAFKA_V_HEADERS(null));
    expect(k.rd_kafka_header_cnt(list)).toBe(HEADERS.length);
    k.rd_kafka_header_remove(list, 'same');
    expect(p.flush().map(headersOf)).toEqual([HEADERS, HEADERS, null]);
    expect(p.records().map(({ headers }) => headers)).toEqual([HEADERS, HEADERS, []]);
  });

  test('can be detached from a report, and set on it', () => {
    const p = makeProducer();
    k.rd_kafka_producev(p.rk, TOPIC, k.RD_KAFKA_V_HEADER('h', 'é', -1));
    const [report] = p.flush();
    const list = k.cell();
    expect(k.rd_kafka_message_detach_headers(report, list)).toBe(0);
    expect(k.rd_kafka_message_headers(report, k.cell())).toBe(k.RD_KAFKA_RESP_ERR__NOENT);
    k.rd_kafka_message_set_headers(report, list.value);
    expect(headersOf(report)).toEqual([{ name: 'h', value: Buffer.from('é') }]);
  });
});

test('timestamps stay exact in one batch, in any order', () => {
  const p = makeProducer({ 'linger.ms': 1000 });
  const times = [2 ** 41 + 1, 1, Number.MAX_SAFE_INTEGER, 2 ** 32, -1];
  for (const time of times) k.rd_kafka_producev(p.rk, TOPIC, k.RD_KAFKA_V_TIMESTAMP(time));
  expect(p.flush().map((m) => k.rd_kafka_message_timestamp(m, null))).toEqual(times);
  expect(p.records().map(({ timestamp }) => timestamp)).toEqual(times);
});

describe('produce_batch', () => {
  const batchOf = (texts) => [...texts].map((payload) => ({ payload }));
  const errorsOf = (messages) => messages.map(({ err }) => err);

  function warm(...setup) {
    const p = makeProducer(...setup);
    p.send('warm', { partition: 0 });
    p.flush().pop();
    return p;
  }

  test('queues the counted messages, and an oversized one fails alone', () => {
    const p = makeProducer({}, { partitions: 2 });
    const messages = [
      {
        payload: Buffer.from('abc'),
        len: 2,
        key: 'key',
        key_len: 3,
        _private: 'own',
      },
      { payload: Buffer.alloc(1e6) },
      {},
      { payload: 'not counted' },
    ];
    k.rd_kafka_topic_new(p.rk, null, null);
    expect(k.rd_kafka_produce_batch(p.rkt, 1, 0, messages, 3)).toBe(2);
    expect(k.rd_kafka_produce_batch(p.rkt, 1, 0, [], 0)).toBe(0);
    expect([errorsOf(messages), k.errno()]).toEqual([[0, TOO_LARGE, 0, undefined], k.EINVAL]);
    expect(p.flush().map((m) => [m.partition, textOf(m), m.key_len, m._private])).toEqual([
      [1, 'ab', 3, 'own'],
      [1, null, 0, null],
    ]);
  });

  test('refuses the rest once the queue is full, even those that would fit', () => {
    const p = makeProducer({ 'queue.buffering.max.kbytes': 1 });
    const messages = batchOf([Buffer.alloc(1000), Buffer.alloc(100), 'a']);
    expect(k.rd_kafka_produce_batch(p.rkt, -1, 0, messages, 3)).toBe(1);
    expect(errorsOf(messages)).toEqual([0, QUEUE_FULL, QUEUE_FULL]);
  });

  test("uses each message's partition with F_PARTITION", () => {
    const p = warm({}, { partitions: 2 });
    const missing = k.RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
    const messages = [1, 5, 0].map((partition) => ({ payload: `to ${partition}`, partition }));
    expect(k.rd_kafka_produce_batch(p.rkt, 5, k.RD_KAFKA_MSG_F_PARTITION, messages, 3)).toBe(2);
    expect(errorsOf(messages)).toEqual([0, missing, 0]);
    p.flush();
    expect([p.stored(0), p.stored(1)]).toEqual([['warm', 'to 0'], ['to 1']]);
  });

  test.each([
    [null],
    [{ payload: undefined }],
    [{ payload: 'abc', len: 2 }],
    [Object.freeze({ payload: 'a' })],
    [Object.seal({ payload: 'a' })],
  ])('queues nothing if it throws for an entry (%#)', (bad) => {
    const { rk, rkt } = makeProducer();
    expect(() => k.rd_kafka_produce_batch(rkt, 0, 0, [{ payload: 'a' }, bad], 2)).toThrow(
      'rd_kafka_produce_batch',
    );
    expect(k.rd_kafka_outq_len(rk)).toBe(0);
  });

  test('says what was queued when a callback throws while it blocks', () => {
    const onReport = jest.fn().mockImplementationOnce(() => {
      throw new Error('from the callback');
    });
    const p = makeProducer({ 'queue.buffering.max.messages': 2 }, { onReport });
    const messages = batchOf('abcd').map((message) => ({ ...message, err: 0 }));
    expect(() => k.rd_kafka_produce_batch(p.rkt, 0, k.RD_KAFKA_MSG_F_BLOCK, messages, 4)).toThrow(
      'from the callback',
    );
    expect(errorsOf(messages)).toEqual([0, 0, QUEUE_FULL, QUEUE_FULL]);
    expect(p.flush().map(textOf)).toEqual(['a', 'b']);
  });
});

test.each([8, 100])('a header of %i bytes that a partitioner frees is refused', (size) => {
  const { rk, send, flush } = makeProducer();
  const header = k.rd_kafka_mem_malloc(null, size);
  const tconf = k.rd_kafka_topic_conf_new();
  k.rd_kafka_topic_conf_set_partitioner_cb(tconf, () => {
    k.rd_kafka_mem_free(null, header);
    return 0;
  });
  const rkt = k.rd_kafka_topic_new(rk, 'partitioned', tconf);
  send('warm', { to: rkt, partition: 0 });
  flush();
  const fields = [k.RD_KAFKA_V_KEY('key', -1), k.RD_KAFKA_V_HEADER('name', header, size)];
  expect(k.rd_kafka_producev(rk, k.RD_KAFKA_V_RKT(rkt), ...fields)).toBe(
    k.RD_KAFKA_RESP_ERR__INVALID_ARG,
  );
  expect(flush()).toHaveLength(1);
});
