const k = require('rdkafka-shim');
const { makeProducer } = require('../support/producer');

const NO_BROKERS = { 'bootstrap.servers': '' };
const POSITIONS = { rkt: 0, partition: 1, msgflags: 2, payload: 3, len: 4, key: 5, keylen: 6 };

function freed() {
  const buffer = k.rd_kafka_mem_malloc(null, 2);
  k.rd_kafka_mem_free(null, buffer);
  return buffer;
}

describe.each(['rd_kafka_produce', 'rd_kafka_produce_async'])('%s', (call) => {
  test.each([
    ['rkt', null, TypeError, 'rkt'],
    ['rkt', 'events', TypeError, 'rkt'],
    ['partition', undefined, TypeError, 'partition'],
    ['partition', '0', TypeError, 'partition'],
    ['partition', 0.5, RangeError, 'partition'],
    ['partition', NaN, RangeError, 'partition'],
    ['partition', 2 ** 32, RangeError, 'partition'],
    ['msgflags', null, TypeError, 'msgflags'],
    ['payload', undefined, TypeError, 'payload'],
    ['payload', 5, TypeError, 'payload'],
    ['payload', [1], TypeError, 'payload'],
    ['payload', new Uint16Array(2), TypeError, 'payload'],
    ['payload', new DataView(new ArrayBuffer(2)), TypeError, 'payload'],
    ['payload', new ArrayBuffer(2), TypeError, 'payload'],
    ['payload', freed(), TypeError, 'payload has been freed'],
    ['len', 4, RangeError, 'the length of payload'],
    ['len', -2, RangeError, 'the length of payload'],
    ['len', undefined, TypeError, 'the length of payload'],
    ['key', undefined, TypeError, 'key'],
    ['keylen', 1, RangeError, 'the length of key'],
  ])('throws for a bad %s, and queues nothing (%#)', (name, value, type, text) => {
    const { rk, rkt } = makeProducer(NO_BROKERS);
    const given = [rkt, 0, 0, Buffer.from('abc'), -1, 'key', -1, null].with(POSITIONS[name], value);
    expect(() => k[call](...given)).toThrow(type);
    expect(() => k[call](...given)).toThrow(`${call}: ${text}`);
    expect(k.rd_kafka_outq_len(rk)).toBe(0);
  });
});

test('an array that overstates its length is refused', () => {
  class Liar extends Uint8Array {
    get length() {
      return 100_000;
    }
  }
  expect([makeProducer(NO_BROKERS).send(new Liar(1)), k.errno()]).toEqual([-1, k.EINVAL]);
});

const HANDLE_CALLS = [
  ['rd_kafka_poll', 0],
  ['rd_kafka_poll_async', 0],
  ['rd_kafka_flush', 0],
  ['rd_kafka_flush_async', 0],
  ['rd_kafka_auto_poll', true],
  ['rd_kafka_outq_len'],
  ['rd_kafka_yield'],
  ['rd_kafka_purge', 1],
  ['rd_kafka_topic_new', 'events', null],
  ['rd_kafka_producev', k.RD_KAFKA_V_TOPIC('events')],
  ['rd_kafka_produceva', [], 0],
  ['rd_kafka_brokers_add', ''],
  ['rd_kafka_fatal_error', null],
  ['rd_kafka_test_fatal_error', 1, 'reason'],
  ['rd_kafka_share'],
  ['rd_kafka_mock_cluster_new', 1],
  ['rd_kafka_handle_mock_cluster'],
].map(([call, ...rest]) => ({ call, rest }));

test.each(HANDLE_CALLS)('$call throws for a wrong or destroyed handle', ({ call, rest }) => {
  const { rk, rkt } = makeProducer(NO_BROKERS);
  for (const wrong of [null, undefined, {}, rkt, Object.create(rk)])
    expect(() => k[call](wrong, ...rest)).toThrow(`${call}: rk must be an rd_kafka_t`);
  k.rd_kafka_destroy(rk);
  expect(() => k[call](rk, ...rest)).toThrow(new TypeError(`${call}: rk has been destroyed`));
});

test.each(['rd_kafka_poll', 'rd_kafka_flush', 'rd_kafka_poll_async', 'rd_kafka_flush_async'])(
  '%s throws for a bad timeout',
  (call) => {
    const { rk } = makeProducer(NO_BROKERS);
    for (const timeout of [undefined, '0', 0.5, Infinity])
      expect(() => k[call](rk, timeout)).toThrow(`${call}: timeout_ms`);
  },
);

test('a destroyed topic throws, and keeps its name', () => {
  const p = makeProducer(NO_BROKERS);
  const other = p.openTopic('other');
  k.rd_kafka_topic_destroy(p.rkt);
  expect(() => p.send('a')).toThrow('rd_kafka_produce: rkt has been destroyed');
  k.rd_kafka_destroy(p.rk);
  expect(() => p.send('a', { to: other })).toThrow("rkt's producer has been destroyed");
  expect([p.rkt, other].map(k.rd_kafka_topic_name)).toEqual(['events', 'other']);
});

test("a second destroy, or a child's after its parent's, does nothing", () => {
  const { rk, rkt, cluster } = makeProducer();
  const threads = k.rd_kafka_thread_cnt();
  for (let round = 0; round < 2; round++) {
    k.rd_kafka_destroy(rk);
    k.rd_kafka_destroy_flags(rk, 0);
    k.rd_kafka_topic_destroy(rkt);
    k.rd_kafka_mock_cluster_destroy(cluster);
  }
  expect(k.rd_kafka_thread_cnt()).toBe(threads - 1);
});

test('a consumer is refused with the reason', () => {
  const errstr = k.cell('');
  expect(k.rd_kafka_new(k.RD_KAFKA_CONSUMER, null, errstr)).toBeNull();
  expect([k.errno(), errstr.value]).toEqual([k.EINVAL, expect.stringContaining('producers only')]);
});
