const k = require('rdkafka-shim');
const { blockUntil, makeProducer, textOf } = require('../support/producer');

const NO_BROKERS = { 'bootstrap.servers': '' };
const NO_AUTO_CREATE = { 'allow.auto.create.topics': false };

function expectRefusal(result, errno, code) {
  expect([result, k.errno(), k.rd_kafka_err2name(k.rd_kafka_last_error())]).toEqual([
    -1,
    errno,
    code,
  ]);
}

const outcome = (m) => [
  k.rd_kafka_err2name(m.err),
  m.partition,
  m.offset,
  k.rd_kafka_message_status(m),
];

test('an accepted message resets the last error and leaves errno alone', () => {
  const p = makeProducer();
  expectRefusal(p.send(Buffer.alloc(1e6)), k.EMSGSIZE, 'MSG_SIZE_TOO_LARGE');
  expect([p.send('a'), k.rd_kafka_last_error(), k.errno()]).toEqual([0, 0, k.EMSGSIZE]);
  expect(p.flush().map(outcome)).toEqual([['NO_ERROR', 0, 0, 2]]);
});

describe('a full queue', () => {
  test('takes exactly queue.buffering.max.messages, and a refusal gets no report', () => {
    const p = makeProducer({ 'queue.buffering.max.messages': 3 });
    expect(['a', 'b', 'c'].map((text) => p.send(text))).toEqual([0, 0, 0]);
    expectRefusal(p.send('d'), k.ENOBUFS, '_QUEUE_FULL');
    expect(k.rd_kafka_errno2err(k.errno())).toBe(k.RD_KAFKA_RESP_ERR__QUEUE_FULL);
    expect(p.flush().map(textOf)).toEqual(['a', 'b', 'c']);
    expect(p.send('e')).toBe(0);
  });

  test('has no count limit at 0', () => {
    const p = makeProducer({ ...NO_BROKERS, 'queue.buffering.max.messages': 0 });
    for (let i = 0; i < 100_001; i++) p.send(null);
    expect(k.rd_kafka_outq_len(p.rk)).toBe(100_001);
  });

  test.each([k.RD_KAFKA_MSG_F_COPY, 0])('counts payload bytes only, with flags %d', (flags) => {
    const p = makeProducer({ 'queue.buffering.max.kbytes': 1 });
    expect(p.send(Buffer.alloc(1022), { flags, key: Buffer.alloc(5000) })).toBe(0);
    expect(p.send('é', { flags })).toBe(0);
    expectRefusal(p.send('a', { flags }), k.ENOBUFS, '_QUEUE_FULL');
    expect(p.send(null, { flags })).toBe(0);
    p.flush();
    expect(p.send(Buffer.alloc(1024), { flags })).toBe(0);
  });

  test('holds an acknowledged message until it is polled', () => {
    const p = makeProducer({ 'queue.buffering.max.messages': 1 });
    p.send('a');
    blockUntil(() => k.rd_kafka_outq_len(p.rk) === 2);
    expectRefusal(p.send('b'), k.ENOBUFS, '_QUEUE_FULL');
    expect(k.rd_kafka_poll(p.rk, 0)).toBe(1);
    expect(p.send('b')).toBe(0);
  });

  test.each([
    ['no report callback', {}, (conf) => k.rd_kafka_conf_set_dr_msg_cb(conf, null)],
    ['delivery.report.only.error', { 'delivery.report.only.error': true }, undefined],
  ])('empties without a poll with %s', (_, properties, configure) => {
    const p = makeProducer({ 'queue.buffering.max.messages': 1, ...properties }, { configure });
    for (const text of ['a', 'b', 'c']) blockUntil(() => p.send(text, { opaque: {} }) === 0);
    blockUntil(() => k.rd_kafka_outq_len(p.rk) === 0);
    expect([k.rd_kafka_poll(p.rk, 0), p.reports, p.stored()]).toEqual([0, [], ['a', 'b', 'c']]);
  });

  test('is checked after the size and before the partition', () => {
    const p = makeProducer({ 'queue.buffering.max.messages': 1 });
    p.send('warm');
    p.flush();
    p.send('a');
    expectRefusal(p.send(Buffer.alloc(1e6), { partition: 9 }), k.EMSGSIZE, 'MSG_SIZE_TOO_LARGE');
    expectRefusal(p.send('b', { partition: 9 }), k.ENOBUFS, '_QUEUE_FULL');
  });
});

describe('size', () => {
  test('payload, key and 36 bytes must fit message.max.bytes', () => {
    const p = makeProducer({ 'compression.codec': 'gzip' });
    expectRefusal(p.send(Buffer.alloc(999_965)), k.EMSGSIZE, 'MSG_SIZE_TOO_LARGE');
    expectRefusal(p.send(Buffer.alloc(999_964), { key: 'k' }), k.EMSGSIZE, 'MSG_SIZE_TOO_LARGE');
    expect(p.send(Buffer.alloc(999_964))).toBe(0);
    expect(p.flush().map(outcome)).toEqual([['NO_ERROR', 0, 0, 2]]);
  });

  test('text counts in UTF-8 bytes', () => {
    const p = makeProducer({ 'message.max.bytes': 1000 });
    expect(p.send('é'.repeat(482))).toBe(0);
    for (const text of ['é'.repeat(483), 'a'.repeat(1e7)])
      expectRefusal(p.send(text), k.EMSGSIZE, 'MSG_SIZE_TOO_LARGE');
  });

  test.each([
    [null, 5],
    [Buffer.alloc(5), 10],
    [Buffer.alloc(63), 68],
    [Buffer.alloc(64), 70],
  ])('a header counts with its lengths (%#)', (value, bytes) => {
    const { rk, rkt } = makeProducer({ 'message.max.bytes': 1000 });
    const produce = (size) =>
      k.rd_kafka_producev(
        rk,
        k.RD_KAFKA_V_RKT(rkt),
        k.RD_KAFKA_V_VALUE(Buffer.alloc(size), size),
        k.RD_KAFKA_V_HEADER('abc', value, -1),
      );
    expect(produce(964 - bytes)).toBe(0);
    expect(produce(965 - bytes)).toBe(k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE);
  });

  test.each([0, k.RD_KAFKA_MSG_F_BLOCK])('larger than the queue is final, flags %d', (flags) => {
    const p = makeProducer({ 'queue.buffering.max.kbytes': 1 });
    expectRefusal(p.send(Buffer.alloc(1025), { flags }), k.EMSGSIZE, 'MSG_SIZE_TOO_LARGE');
  });
});

describe('partitions and topics', () => {
  test.each([2, -2])('partition %d is reported while cold and refused when warm', (partition) => {
    const host = makeProducer({}, { partitions: 2 });
    const p = makeProducer(NO_BROKERS);
    expect(p.send('a', { partition })).toBe(0);
    k.rd_kafka_brokers_add(p.rk, k.rd_kafka_mock_cluster_bootstraps(host.cluster));
    expect(p.flush().map(outcome)).toEqual([['_UNKNOWN_PARTITION', partition, -1001, 0]]);
    expectRefusal(p.send('b', { partition }), k.ESRCH, '_UNKNOWN_PARTITION');
  });

  test('a missing topic is waited for, then refused, and works once it appears', () => {
    const p = makeProducer({ ...NO_AUTO_CREATE, 'topic.metadata.propagation.max.ms': 0 });
    k.rd_kafka_mock_broker_set_down(p.cluster, 1);
    const to = p.openTopic('missing');
    expect([p.send('a', { to }), p.send('b', { to, partition: 1 })]).toEqual([0, 0]);
    k.rd_kafka_mock_broker_set_up(p.cluster, 1);
    expect(p.flush().map(outcome)).toEqual([
      ['UNKNOWN_TOPIC_OR_PART', -1, -1001, 0],
      ['UNKNOWN_TOPIC_OR_PART', 1, -1001, 0],
    ]);
    expectRefusal(p.send('c', { to }), k.ENOENT, '_UNKNOWN_TOPIC');
    k.rd_kafka_mock_topic_create(p.cluster, 'missing', 1, 1);
    blockUntil(() => p.send('d', { to }) === 0);
    p.flush();
    expect(p.stored(0, 'missing')).toEqual(['d']);
  });

  test('a missing topic times messages out within the propagation window', () => {
    const p = makeProducer({ ...NO_AUTO_CREATE, 'message.timeout.ms': 50 }, { partitions: 0 });
    p.send('a');
    expect(p.flush().map(outcome)).toEqual([['_MSG_TIMED_OUT', -1, -1001, 0]]);
  });

  test.each([
    ['TOPIC_AUTHORIZATION_FAILED', k.EINVAL, 'TOPIC_AUTHORIZATION_FAILED'],
    ['TOPIC_EXCEPTION', k.ENOENT, '_UNKNOWN_TOPIC'],
  ])('%s is reported while cold, then refused', (name, errno, refusal) => {
    const host = makeProducer();
    k.rd_kafka_mock_topic_set_error(host.cluster, 'events', k[`RD_KAFKA_RESP_ERR_${name}`]);
    const p = makeProducer(NO_BROKERS);
    expect(p.send('a')).toBe(0);
    k.rd_kafka_brokers_add(p.rk, k.rd_kafka_mock_cluster_bootstraps(host.cluster));
    expect(p.flush().map(outcome)).toEqual([[name, -1, -1001, 0]]);
    expectRefusal(p.send('b'), errno, refusal);
  });
});

test('a fatal error refuses with ECANCELED', () => {
  const p = makeProducer({ 'enable.idempotence': true });
  k.rd_kafka_test_fatal_error(p.rk, k.RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER, 'a test');
  expectRefusal(p.send('a'), k.ECANCELED, '_FATAL');
});

test('a transactional producer refuses with ENOEXEC outside a transaction', () => {
  expectRefusal(makeProducer({ 'transactional.id': 'id' }).send('a'), k.ENOEXEC, '_STATE');
});
