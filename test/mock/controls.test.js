const k = require('rdkafka-shim');
const { hasCodec } = require('../support/codecs');
const { makeProducer } = require('../support/producer');

const PRODUCE = k.RD_KAFKAP_Produce;
const NO_BROKERS = { 'bootstrap.servers': '' };
const code = (name) => k[`RD_KAFKA_RESP_ERR_${name}`];

// Sends a message and gives its report.
function deliver(p, options) {
  p.send('a', options);
  return p.flush().at(-1);
}

describe('a cluster', () => {
  test('is started on one handle and serves another', () => {
    const { rk } = makeProducer(NO_BROKERS);
    const cluster = k.rd_kafka_mock_cluster_new(rk, 3);
    const brokers = k.rd_kafka_mock_cluster_bootstraps(cluster);
    expect(brokers).toMatch(/^127\.0\.0\.1:\d+(,127\.0\.0\.1:\d+){2}$/);
    expect(k.rd_kafka_mock_cluster_handle(cluster)).toBe(rk);
    expect(k.rd_kafka_handle_mock_cluster(rk)).toBeNull();
    deliver(makeProducer({ 'bootstrap.servers': brokers }), { partition: 3 });
    expect(k.rd_kafka_mock_records(cluster, 'events', 3)).toHaveLength(1);
  });

  test.each([0, -1, 10_001])('cannot have %d brokers', (count) => {
    expect(k.rd_kafka_mock_cluster_new(makeProducer(NO_BROKERS).rk, count)).toBeNull();
  });

  test('ends with its own destroy, or with its handle', () => {
    const [one, other] = [makeProducer(), makeProducer()];
    k.rd_kafka_mock_cluster_destroy(one.cluster);
    k.rd_kafka_destroy(other.rk);
    expect(k.rd_kafka_handle_mock_cluster(one.rk)).toBeNull();
    for (const p of [one, other]) expect(p.records).toThrow('mcluster has been destroyed');
  });

  test('takes the place of bootstrap.servers, and says so', () => {
    const other = makeProducer();
    const p = makeProducer({
      'bootstrap.servers': k.rd_kafka_mock_cluster_bootstraps(other.cluster),
      'test.mock.num.brokers': 1,
    });
    deliver(p);
    expect([p.stored(), other.stored()]).toEqual([['a'], []]);
    expect(p.logs.map(({ fac }) => fac)).toEqual(['MOCK']);
  });
});

test('topic_create spreads leaders, and refuses what Kafka would', () => {
  const p = makeProducer({ 'test.mock.num.brokers': 3 }, { partitions: 4 });
  const leaderOf = (partition) => k.rd_kafka_message_broker_id(deliver(p, { partition }));
  expect([0, 1, 2, 3].map(leaderOf)).toEqual([1, 2, 3, 1]);
  const create = (...topic) =>
    k.rd_kafka_err2name(k.rd_kafka_mock_topic_create(p.cluster, ...topic));
  expect(create('events', 1, 1)).toBe('TOPIC_ALREADY_EXISTS');
  expect(create('a b', 1, 1)).toBe('TOPIC_EXCEPTION');
  expect(create('new', 0, 1)).toBe('INVALID_PARTITIONS');
  expect(create('new', 2 ** 31 - 1, 1)).toBe('INVALID_PARTITIONS');
  expect(create('new', 1, 0)).toBe('INVALID_REPLICATION_FACTOR');
});

test('partition_set_leader moves a leader', () => {
  const p = makeProducer({ 'test.mock.num.brokers': 2 });
  const move = (...to) => k.rd_kafka_mock_partition_set_leader(p.cluster, 'events', ...to);
  deliver(p);
  expect([move(0, 2), k.rd_kafka_message_broker_id(deliver(p))]).toEqual([0, 2]);
  expect([move(0, 3), move(1, 1)]).toEqual(
    ['BROKER_NOT_AVAILABLE', 'UNKNOWN_TOPIC_OR_PART'].map(code),
  );
});

test('a broker that is down stores nothing until it is up', () => {
  const p = makeProducer({ 'reconnect.backoff.ms': 1 });
  deliver(p);
  expect(k.rd_kafka_mock_broker_set_down(p.cluster, -1)).toBe(0);
  p.send('b');
  expect([k.rd_kafka_flush(p.rk, 20), p.stored()]).toEqual([code('_TIMED_OUT'), ['a']]);
  expect(k.rd_kafka_mock_broker_set_up(p.cluster, -1)).toBe(0);
  p.flush();
  expect(p.stored()).toEqual(['a', 'b']);
});

test('a reply can be lost after its batch is stored', () => {
  const p = makeProducer({ retries: 0 });
  deliver(p);
  k.rd_kafka_mock_broker_set_rtt(p.cluster, 1, 1_000_000);
  p.send('b');
  p.pollUntil(() => p.stored().length === 2);
  k.rd_kafka_mock_broker_set_down(p.cluster, 1);
  expect(k.rd_kafka_message_status(p.flush()[1])).toBe(k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED);
});

test('a control refuses a broker that does not exist', () => {
  const { cluster } = makeProducer();
  const results = [
    k.rd_kafka_mock_broker_set_down(cluster, 2),
    k.rd_kafka_mock_broker_set_up(cluster, 0),
    k.rd_kafka_mock_broker_set_rtt(cluster, 2, 1),
  ];
  expect(results).toEqual(Array(3).fill(code('BROKER_NOT_AVAILABLE')));
  expect(k.rd_kafka_mock_broker_push_request_error_rtts(cluster, 2, PRODUCE, 1, 0, 0)).toBe(
    code('_UNKNOWN_BROKER'),
  );
});

test('replies can be delayed by property, by broker and by request', () => {
  const latencyMs = (p) => k.rd_kafka_message_latency(deliver(p)) / 1000;
  expect(latencyMs(makeProducer({ 'test.mock.broker.rtt': 20 }))).toBeGreaterThan(19);
  const p = makeProducer();
  k.rd_kafka_mock_broker_push_request_error_rtts(p.cluster, 1, PRODUCE, 1, 0, 30);
  expect(latencyMs(p)).toBeGreaterThan(29);
  k.rd_kafka_mock_broker_set_rtt(p.cluster, 1, 40);
  expect(latencyMs(p)).toBeGreaterThan(39);
});

describe('pushed errors', () => {
  const ERRORS = ['INVALID_RECORD', 'INVALID_TIMESTAMP', 'POLICY_VIOLATION'].map(code);
  const nextErrors = (p, count) => Array.from({ length: count }, () => deliver(p).err);

  test("meet one request each, in order, a broker's own first", () => {
    const p = makeProducer();
    k.rd_kafka_mock_push_request_errors(p.cluster, PRODUCE, 2, ERRORS[1], 0, ERRORS[0]);
    k.rd_kafka_mock_push_request_errors_array(p.cluster, PRODUCE, 1, [ERRORS[2]]);
    k.rd_kafka_mock_broker_push_request_error_rtts(p.cluster, 1, PRODUCE, 1, ERRORS[0], 0);
    expect(nextErrors(p, 5)).toEqual([ERRORS[0], ERRORS[1], 0, ERRORS[2], 0]);
    expect(p.stored()).toHaveLength(2);
  });

  test('can be cleared', () => {
    const p = makeProducer();
    k.rd_kafka_mock_push_request_errors_array(p.cluster, PRODUCE, 3, ERRORS);
    k.rd_kafka_mock_clear_request_errors(p.cluster, PRODUCE);
    expect(nextErrors(p, 1)).toEqual([0]);
  });

  test('are not pushed by a call that throws', () => {
    const p = makeProducer();
    const push = (...rest) => k.rd_kafka_mock_push_request_errors(p.cluster, PRODUCE, ...rest);
    expect(() => push(2, ERRORS[0])).toThrow(RangeError);
    expect(() => push(2, ERRORS[0], 'bad')).toThrow(TypeError);
    expect(nextErrors(p, 1)).toEqual([0]);
  });
});

describe('set_apiversion', () => {
  function withProduceVersions(min, max) {
    const host = makeProducer();
    expect(k.rd_kafka_mock_set_apiversion(host.cluster, PRODUCE, min, max)).toBe(0);
    return makeProducer({ 'bootstrap.servers': k.rd_kafka_mock_cluster_bootstraps(host.cluster) });
  }

  test.each([3, 7, 8, 9, 10, 12])('offers only Produce version %d', (version) => {
    expect(deliver(withProduceVersions(version, version)).offset).toBe(0);
  });

  test.each([
    [0, 2],
    [-1, -1],
  ])('from %d to %d leaves no version to use', (min, max) => {
    expect(deliver(withProduceVersions(min, max)).err).toBe(code('_UNSUPPORTED_FEATURE'));
  });

  test('refuses an empty range', () => {
    const { cluster } = makeProducer();
    expect(k.rd_kafka_mock_set_apiversion(cluster, PRODUCE, 5, 4)).toBe(code('_INVALID_ARG'));
  });
});

test('coordinator_set chooses the broker that a transactional producer asks', () => {
  const host = makeProducer({ 'test.mock.num.brokers': 3 });
  const brokers = k.rd_kafka_mock_cluster_bootstraps(host.cluster);
  const set = (type, broker) => k.rd_kafka_mock_coordinator_set(host.cluster, type, 'id', broker);
  expect(set('other', 1)).toBe(code('_INVALID_ARG'));
  for (const broker of [2, 3]) {
    expect(set('transaction', broker)).toBe(0);
    const { rk } = makeProducer({ 'bootstrap.servers': brokers, 'transactional.id': 'id' });
    expect(k.rd_kafka_init_transactions(rk, 30_000)).toBeNull();
    expect(host.cluster.native.requestCount(broker, k.RD_KAFKAP_InitProducerId)).toBe(1);
  }
});

describe('mock_records', () => {
  test.each(['gzip', 'snappy', 'lz4', 'zstd'].filter(hasCodec))('reads %s batches', (codec) => {
    const p = makeProducer({ 'compression.codec': codec });
    const texts = ['a'.repeat(100_000), '', 'b'];
    for (const text of texts) p.send(text);
    p.flush();
    expect(p.stored()).toEqual(texts);
  });

  test('is empty for a partition or topic that does not exist', () => {
    const p = makeProducer();
    expect([p.records(1), p.records(-1), p.records(0, 'missing')]).toStrictEqual([[], [], []]);
  });

  test('keeps the newest 64 MiB', () => {
    const p = makeProducer({ 'delivery.report.only.error': true });
    const payload = Buffer.alloc(900_000);
    for (let i = 0; i < 80; i++) p.send(payload);
    p.flush();
    expect(p.records().map(({ offset }) => offset)).toEqual([...Array(80).keys()].slice(6));
  });
});

test('every control throws for anything but a cluster', () => {
  const controls = Object.keys(k).filter((name) =>
    /^rd_kafka_mock_(?!cluster_new|request_)/.test(name),
  );
  expect(controls.length).toBeGreaterThan(10);
  for (const name of controls) expect(() => k[name]({})).toThrow(`${name}: mcluster must be`);
});
