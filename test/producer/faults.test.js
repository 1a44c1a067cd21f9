const k = require('rdkafka-shim');
const { hasCodec } = require('../support/codecs');
const { blockUntil, makeProducer, textOf } = require('../support/producer');

const PRODUCE = k.RD_KAFKAP_Produce;
const ANY_BROKER = -1;
const QUICK = {
  'linger.ms': 0,
  'retry.backoff.ms': 1,
  'retry.backoff.max.ms': 5,
  'reconnect.backoff.ms': 1,
  'reconnect.backoff.max.ms': 5,
  'topic.metadata.refresh.fast.interval.ms': 1,
};
const IDEMPOTENT = { ...QUICK, 'enable.idempotence': true, 'batch.num.messages': 2 };
const TEXTS = Array.from({ length: 20 }, (_, i) => `m${i}`);

const code = (name) => k[`RD_KAFKA_RESP_ERR_${name}`];
const outcome = (m) => `${k.rd_kafka_err2name(m.err)} ${k.rd_kafka_message_status(m)}`;

// A producer that has had one message, "warm", acknowledged, and has forgotten its report.
function warm(properties, options) {
  const p = makeProducer(properties, options);
  p.send('warm', { partition: 0 });
  p.flush().pop();
  p.failNext = (name, { afterStoring = false, delayMs = 0 } = {}) =>
    p.cluster.native.pushFault(ANY_BROKER, PRODUCE, code(name), delayMs, afterStoring);
  return p;
}

function expectExactlyOnce(p) {
  for (const text of TEXTS) p.send(text, { partition: 0 });
  // A batch is reported when its own fate is known, which a retry puts off.
  const reports = p.flush().toSorted((a, b) => a.offset - b.offset);
  expect(reports.map((m) => [textOf(m), outcome(m), m.offset])).toEqual(
    TEXTS.map((text, i) => [text, 'NO_ERROR 2', i + 1]),
  );
  expect(p.stored()).toEqual(['warm', ...TEXTS]);
}

describe('an idempotent producer stores each message once and in order', () => {
  test.each([
    ['_TRANSPORT', false],
    ['_TRANSPORT', true],
    ['REQUEST_TIMED_OUT', true],
    ['NOT_ENOUGH_REPLICAS', false],
    ['NOT_ENOUGH_REPLICAS_AFTER_APPEND', true],
    ['NOT_LEADER_FOR_PARTITION', false],
    ['NOT_LEADER_FOR_PARTITION', true],
    ['KAFKA_STORAGE_ERROR', false],
    ['UNKNOWN_TOPIC_OR_PART', false],
    ['UNKNOWN_PRODUCER_ID', false],
    ['OUT_OF_ORDER_SEQUENCE_NUMBER', false],
  ])('after %s, stored first: %p', (name, afterStoring) => {
    const p = warm(IDEMPOTENT);
    p.failNext(name, { afterStoring, delayMs: 5 });
    expectExactlyOnce(p);
  });

  test('when the leader moves with batches in flight', () => {
    const onReport = (m) =>
      m.offset % 5 === 1 &&
      k.rd_kafka_mock_partition_set_leader(p.cluster, 'events', 0, (m.offset % 3) + 1);
    const p = warm({ ...IDEMPOTENT, 'test.mock.num.brokers': 3 }, { onReport });
    k.rd_kafka_mock_broker_set_rtt(p.cluster, ANY_BROKER, 3);
    k.rd_kafka_mock_partition_set_leader(p.cluster, 'events', 0, 2);
    expectExactlyOnce(p);
  });

  test('when the leader dies', () => {
    const p = warm({ ...IDEMPOTENT, 'test.mock.num.brokers': 2 });
    k.rd_kafka_mock_broker_set_down(p.cluster, 1);
    k.rd_kafka_mock_partition_set_leader(p.cluster, 'events', 0, 2);
    expectExactlyOnce(p);
  });

  test('when the broker has forgotten it', () => {
    const p = warm(IDEMPOTENT);
    p.cluster.native.forgetProducers();
    expectExactlyOnce(p);
  });

  test('when a connection goes silent', () => {
    const p = warm({ ...IDEMPOTENT, 'socket.timeout.ms': 200 });
    p.failNext('NO_ERROR', { delayMs: 1_000_000 });
    expectExactlyOnce(p);
  });

  test('while it is throttled', () => {
    const throttle_cb = jest.fn();
    const configure = (conf) => k.rd_kafka_conf_set_throttle_cb(conf, throttle_cb);
    const p = warm(IDEMPOTENT, { configure });
    p.cluster.native.setThrottle(1, 3);
    expectExactlyOnce(p);
    expect(throttle_cb.mock.calls[0].slice(2, 4)).toEqual([1, 3]);
  });

  test('with at most five batches in flight', () => {
    const p = warm(IDEMPOTENT);
    k.rd_kafka_mock_broker_set_rtt(p.cluster, 1, 1_000_000);
    for (const text of TEXTS) p.send(text);
    const requests = () => p.cluster.native.requestCount(1, PRODUCE) - 1;
    blockUntil(() => requests() >= 5);
    k.rd_kafka_poll(p.rk, 20);
    expect(requests()).toBe(5);
  });

  test('after a batch has failed for good, also at the last epoch', () => {
    const host = makeProducer();
    host.cluster.native.setFirstEpoch(32766);
    const brokers = k.rd_kafka_mock_cluster_bootstraps(host.cluster);
    const p = makeProducer({ ...IDEMPOTENT, 'bootstrap.servers': brokers });
    for (const text of 'abc') {
      k.rd_kafka_mock_push_request_errors(host.cluster, PRODUCE, 1, code('INVALID_RECORD'));
      p.send('refused');
      p.flush();
      p.send(text);
      expect(p.flush().splice(0).map(outcome)).toEqual(['INVALID_RECORD 0', 'NO_ERROR 2']);
    }
    expect(host.stored()).toEqual([...'abc']);
  });
});

test('with the defaults, neither a lost reply nor a refusal duplicates or reorders', () => {
  const p = warm({ ...QUICK, 'batch.num.messages': 1 });
  p.failNext('_TRANSPORT', { afterStoring: true });
  p.failNext('NOT_ENOUGH_REPLICAS');
  for (const text of 'abcdefg') p.send(text);
  expect(p.flush().map(outcome)).toEqual(Array(7).fill('NO_ERROR 2'));
  expect(p.stored()).toEqual(['warm', ...'abcdefg']);
});

test('without idempotence, a lost reply duplicates the message', () => {
  const p = warm({ ...QUICK, 'enable.idempotence': false });
  p.failNext('_TRANSPORT', { afterStoring: true });
  p.send('a');
  expect(p.flush().map((m) => [outcome(m), m.offset])).toEqual([['NO_ERROR 2', 2]]);
  expect(p.stored()).toEqual(['warm', 'a', 'a']);
});

describe('the status of a failure', () => {
  test.each([
    ['INVALID_RECORD', false, 0],
    ['NOT_ENOUGH_REPLICAS', false, 0],
    ['REQUEST_TIMED_OUT', true, 1],
    ['NOT_ENOUGH_REPLICAS_AFTER_APPEND', true, 1],
    ['NOT_LEADER_FOR_PARTITION', true, 1],
    ['UNKNOWN', true, 1],
    ['_TRANSPORT', true, 1],
  ])('%s, stored first: %p, is %d', (name, afterStoring, status) => {
    const p = warm({ ...QUICK, retries: 0 });
    p.failNext(name, { afterStoring });
    p.send('a');
    expect(p.flush().map((m) => [outcome(m), m.offset])).toEqual([[`${name} ${status}`, -1001]]);
    expect(p.stored().includes('a')).toBe(afterStoring);
  });

  test('remembers an earlier attempt that may have been stored', () => {
    const p = warm(QUICK);
    p.failNext('REQUEST_TIMED_OUT', { afterStoring: true });
    p.failNext('INVALID_RECORD');
    p.send('a');
    expect(p.flush().map(outcome)).toEqual(['INVALID_RECORD 1']);
  });

  test('a timeout in flight never denies a stored message', () => {
    const p = warm(QUICK);
    const to = p.openTopic('hasty', { 'message.timeout.ms': 200 });
    blockUntil(() => k.rd_kafka_topic_partition_available(to, 0));
    p.failNext('NO_ERROR', { delayMs: 1_000_000 });
    p.send('a', { to, partition: 0 });
    const [report] = p.flush();
    expect(report.err).toBe(code('_MSG_TIMED_OUT'));
    expect(k.rd_kafka_message_status(report)).toBeGreaterThanOrEqual(p.stored(0, 'hasty').length);
  });
});

test.each([false, true])('a batch that is too large is halved, idempotent: %p', (idempotent) => {
  const p = warm({ ...QUICK, 'linger.ms': 100_000, 'enable.idempotence': idempotent });
  p.cluster.native.setBatchBytesMax(500);
  const texts = TEXTS.map((text, i) => text.padEnd(i === 7 ? 600 : 50));
  for (const text of texts) p.send(text);
  const failed = p.flush().filter((m) => m.err !== 0);
  expect(failed.map((m) => [textOf(m), outcome(m)])).toEqual([[texts[7], 'MSG_SIZE_TOO_LARGE 0']]);
  expect(p.stored()).toEqual(['warm', ...texts.toSpliced(7, 1)]);
});

describe('a fatal error', () => {
  test.each([
    ['CLUSTER_AUTHORIZATION_FAILED', {}, 'CLUSTER_AUTHORIZATION_FAILED'],
    ['INVALID_RECORD', { 'enable.gapless.guarantee': true }, '_GAPLESS_GUARANTEE'],
  ])('follows %s with %j', (name, properties, cause) => {
    const p = warm({ ...IDEMPOTENT, ...properties, 'batch.num.messages': 1, 'max.in.flight': 1 });
    expect(k.rd_kafka_fatal_error(p.rk, null)).toBe(0);
    p.failNext(name);
    p.send('a');
    const isSecondQueued = p.send('b') === 0;
    expect(p.flush().map(outcome).sort()).toEqual(
      isSecondQueued ? [`${name} 0`, '_PURGE_QUEUE 0'] : [`${name} 0`],
    );
    const errstr = k.cell('');
    expect(k.rd_kafka_fatal_error(p.rk, errstr)).toBe(code(cause));
    expect(errstr.value).toContain('events [0]');
    expect(p.errors.map(({ err }) => err)).toEqual([code('_FATAL')]);
    expect([p.send('c'), k.errno(), p.stored()]).toEqual([-1, k.ECANCELED, ['warm']]);
  });

  test('can be raised by a test, once', () => {
    const p = makeProducer({ 'linger.ms': 100_000 });
    p.send('a');
    expect(k.rd_kafka_test_fatal_error(p.rk, code('_FAIL'), 'the first')).toBe(0);
    expect(k.rd_kafka_test_fatal_error(p.rk, 1, 'the second')).toBe(code('_PREV_IN_PROGRESS'));
    const errstr = k.cell('');
    expect(k.rd_kafka_fatal_error(p.rk, errstr)).toBe(code('_FAIL'));
    expect(errstr.value).toContain('the first');
    expect(p.flush().map(outcome)).toEqual(['_PURGE_QUEUE 0']);
  });
});

describe('the cluster changes', () => {
  test('added partitions become usable', () => {
    const p = warm({ ...QUICK, 'topic.metadata.refresh.interval.ms': 10 });
    p.cluster.native.addPartitions('events', 1);
    blockUntil(() => p.send('a', { partition: 1 }) === 0);
    p.flush();
    expect(p.stored(1)).toEqual(['a']);
  });

  test('a topic that is created again is followed', () => {
    const p = warm({ ...IDEMPOTENT, 'test.mock.num.brokers': 2 });
    k.rd_kafka_mock_partition_set_leader(p.cluster, 'events', 0, 2);
    p.send('old');
    p.flush();
    p.cluster.native.deleteTopic('events');
    k.rd_kafka_mock_topic_create(p.cluster, 'events', 1, 1);
    p.send('new');
    expect([outcome(p.flush().at(-1)), p.stored()]).toEqual(['NO_ERROR 2', ['new']]);
  });

  test('a topic that is briefly denied keeps its messages', () => {
    const p = warm(IDEMPOTENT);
    const asked = () => p.cluster.native.requestCount(1, k.RD_KAFKAP_Metadata);
    k.rd_kafka_mock_topic_set_error(p.cluster, 'events', code('UNKNOWN_TOPIC_OR_PART'));
    const askedBefore = asked();
    p.failNext('UNKNOWN_TOPIC_OR_PART');
    p.send('a');
    blockUntil(() => asked() > askedBefore + 1);
    k.rd_kafka_mock_topic_set_error(p.cluster, 'events', 0);
    expect([p.flush().map(outcome), p.stored()]).toEqual([['NO_ERROR 2'], ['warm', 'a']]);
  });

  test('a silent broker does not hold up the others', () => {
    const p = warm({ ...QUICK, 'test.mock.num.brokers': 2 }, { partitions: 2 });
    k.rd_kafka_mock_broker_set_rtt(p.cluster, 1, 1_000_000);
    for (const partition of [0, 1]) p.send('a', { partition });
    p.pollUntil(() => p.reports.length > 0);
    expect(p.reports.map((m) => [m.partition, m.err])).toEqual([[1, 0]]);
  });
});

test('a message without a sequence number is not taken for a duplicate', () => {
  const p = warm({ ...QUICK, 'enable.idempotence': false });
  p.failNext('DUPLICATE_SEQUENCE_NUMBER');
  p.send('lost');
  expect([p.flush().map(outcome), p.stored()]).toEqual([['DUPLICATE_SEQUENCE_NUMBER 1'], ['warm']]);
});

const testWithZstd = hasCodec('zstd') ? test : test.skip;

testWithZstd('a broker without zstd gets plain batches', () => {
  // The versions are set before the producer can ask for them.
  const host = makeProducer();
  k.rd_kafka_mock_set_apiversion(host.cluster, PRODUCE, 3, 6);
  const brokers = k.rd_kafka_mock_cluster_bootstraps(host.cluster);
  const p = makeProducer({
    ...IDEMPOTENT,
    'bootstrap.servers': brokers,
    'compression.codec': 'zstd',
  });
  const texts = TEXTS.map((text) => text.repeat(500));
  for (const text of texts) p.send(text);
  expect(p.flush().map(outcome)).toEqual(texts.map(() => 'NO_ERROR 2'));
  expect(host.stored()).toEqual(texts);
  expect(p.logs.filter(({ fac }) => fac === 'COMPRESSION')).toHaveLength(1);
});

testWithZstd('a batch that was sent with zstd is retried plain on a broker without it', () => {
  const p = warm({ ...IDEMPOTENT, 'compression.codec': 'zstd' });
  k.rd_kafka_mock_set_apiversion(p.cluster, PRODUCE, 3, 6);
  p.failNext('_TRANSPORT');
  const text = 'a'.repeat(500);
  p.send(text);
  expect([p.flush().map(outcome), p.stored()]).toEqual([['NO_ERROR 2'], ['warm', text]]);
  expect(p.logs.filter(({ fac }) => fac === 'COMPRESSION')).toHaveLength(1);
});
