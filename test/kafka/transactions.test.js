// Transactions as a `read_committed` reader sees them. faults.test.js has those that need a crash.
const { randomUUID } = require('node:crypto');
const k = require('rdkafka-shim');
const { waitUntil } = require('../../out/test/support/real-kafka/wait');
const { audit } = require('../support/audit');
const { committedOffsets, withMember } = require('../support/groups');
const {
  admin,
  brokers,
  createTopic,
  readBack,
  readSettled,
  release,
  testIf,
  testOnKafka,
} = require('../support/kafka');
const { noise } = require('../support/noise');
const { producersWith } = require('../support/producer');
const calls = require('../support/transactions');

const { abort, begin, beginWith, commit, init, PROTOCOLS, sendOffset } = calls;

const newProducer = producersWith({ 'bootstrap.servers': brokers, debug: 'eos' });
const valuesOf = (records) => records.map(({ value }) => String(value)).sort();
let topic, id;

async function readyProducer(properties) {
  const producer = newProducer({ 'transactional.id': id, ...properties });
  expect(await init(producer)).toBe('ok');
  return producer;
}

// A producer that has not yet heard that the broker has aborted its transaction.
async function timedOutProducer() {
  let producer;
  // A slow machine can use up the second before the record is stored.
  await waitUntil('a record is stored in time', async () => {
    producer = await readyProducer({ 'transaction.timeout.ms': 1000, 'message.timeout.ms': 0 });
    beginWith(producer, topic, 'early');
    await producer.flushAsync();
    return producer.messages[0].reports[0].err === 0;
  });
  await admin.waitForMarkers(topic);
  return producer;
}

async function expectCommitted(...values) {
  expect(valuesOf(await readSettled(topic))).toEqual(values.sort());
}

async function expectOffset(group, offset) {
  const isThere = async () => (await committedOffsets(group, topic))[0] === offset;
  await waitUntil(`the group's offset is ${offset}`, isThere);
}

beforeEach(async () => {
  topic = await createTopic({ partitions: 3, config: { 'max.message.bytes': 20_000 } });
  id = randomUUID();
});
afterAll(() => admin.setTransactionVersion(PROTOCOLS.at(-1)[1]));

describe.each(PROTOCOLS)('%s', (_, level) => {
  beforeAll(() => admin.setTransactionVersion(level));
  // In version 2, kfake refuses a fenced producer with other codes than Kafka does.
  const testExactCodes = testIf(level === 1 || !release.isKfake);

  test('a commit shows all, and nothing shows before it', async () => {
    const producer = await readyProducer();
    const other = await createTopic();
    beginWith(producer, topic, 'a', 'b', 'c');
    producer.sendTo(other, 'd');
    await producer.flushAsync();
    expect(await admin.endOffsets(topic)).toEqual([1, 1, 1]);
    expect(await admin.endOffsets(topic, 'read_committed')).toEqual([0, 0, 0]);

    expect(await commit(producer)).toBe('ok');

    await expectCommitted('a', 'b', 'c');
    expect(valuesOf(await readSettled(other))).toEqual(['d']);
    expect(producer.logs.some(({ text }) => text.includes('AddPartitionsToTxn'))).toBe(level === 1);
  });

  test('an abort shows nothing, though the records are in the log', async () => {
    const producer = await readyProducer();
    beginWith(producer, topic, 'a', 'b', 'c');
    await producer.flushAsync();

    expect(await abort(producer)).toBe('ok');

    await expectCommitted();
    expect(await readBack(topic, { isolation: 'read_uncommitted' })).toHaveLength(3);
  });

  test('commits, aborts and empty transactions follow each other, by the blocking calls', async () => {
    const producer = await readyProducer({ 'compression.type': 'gzip', 'linger.ms': 0 });
    const committed = [];
    for (const [round, dice] of noise(40, level).entries()) {
      expect(begin(producer)).toBe('ok');
      const values = Array.from({ length: (dice % 4) ** 4 }, (_, i) => `${round}.${i}`);
      for (const value of values) producer.sendTo(topic, value, { key: value });
      // The abort then finds records unsent, in flight or stored.
      k.rd_kafka_poll(producer.rk, dice % 3);
      const end = dice < 160 ? k.rd_kafka_commit_transaction : k.rd_kafka_abort_transaction;
      expect(calls.verdict(end(producer.rk, -1))).toBe('ok');
      if (dice < 160) committed.push(...values);
    }

    await expectCommitted(...committed);
    const log = await readBack(topic, { isolation: 'read_uncommitted' });
    expect(audit(producer, topic, log)).toEqual({});
  });

  testExactCodes.each([
    ['commits', () => undefined],
    ['produces', (first) => first.sendTo(topic, 'zombie', { partition: 0 })],
    ['produces to a new partition', (first) => first.sendTo(topic, 'zombie', { partition: 2 })],
    ['sends offsets', (first) => sendOffset(first, id, topic, 1)],
  ])('a second producer fences the first, which then %s', async (_, act) => {
    const first = await readyProducer();
    beginWith(first, topic, 'first');
    await first.flushAsync();
    const second = await readyProducer();

    await act(first);
    expect(await commit(first)).toBe('_FENCED fatal');
    expect(await abort(first)).toBe('_FENCED fatal');
    expect(k.rd_kafka_fatal_error(first.rk, null)).toBe(k.RD_KAFKA_RESP_ERR__FENCED);
    expect(() => first.sendTo(topic, 'refused')).toThrow('_FATAL');

    beginWith(second, topic, 'second');
    expect(await commit(second)).toBe('ok');
    await expectCommitted('second');
  });

  testOnKafka()("init aborts a predecessor's open transaction", async () => {
    const predecessor = await readyProducer({ 'transaction.timeout.ms': 900_000 });
    beginWith(predecessor, topic, 'a', 'b', 'c');
    expect(await sendOffset(predecessor, id, topic, 5)).toBe('ok');
    await predecessor.flushAsync();
    k.rd_kafka_destroy(predecessor.rk);

    await readyProducer();

    await expectCommitted();
    await expectOffset(id, -1);
  });

  test('one failed record forces an abort, and from Kafka 2.5 the producer goes on', async () => {
    const producer = await readyProducer();
    beginWith(producer, topic, 'a', 'b');
    await producer.flushAsync();
    producer.sendTo(topic, noise(30_000, 'too large'), { partition: 0 });

    if (!release.isAtLeast('2.5')) {
      // The producer aborts by itself, and may already have found that it cannot go on.
      expect(await commit(producer)).toMatch(/TOO_LARGE abortable|_UNSUPPORTED_FEATURE fatal/);
      expect(await abort(producer)).toBe('_UNSUPPORTED_FEATURE fatal');
      return expectCommitted();
    }
    expect(await commit(producer)).toBe('MSG_SIZE_TOO_LARGE abortable');
    expect(await commit(producer)).toBe('MSG_SIZE_TOO_LARGE abortable');
    expect(await abort(producer)).toBe('ok');

    beginWith(producer, topic, 'c', 'd');
    expect(await commit(producer)).toBe('ok');
    await expectCommitted('c', 'd');
  });

  test('a batch that is only too large as a whole is split, and commits', async () => {
    const producer = await readyProducer({ 'linger.ms': 1000 });
    const values = Array.from({ length: 100 }, (_, i) => noise(500, i).toString('hex'));
    expect(begin(producer)).toBe('ok');
    for (const value of values) producer.sendTo(topic, value, { partition: 0 });

    expect(await commit(producer)).toBe('ok');
    await expectCommitted(...values);
  });

  test('a transaction that outlives its timeout cannot commit', async () => {
    const producer = await timedOutProducer();

    const error = await k.rd_kafka_commit_transaction_async(producer.rk, -1);
    expect(calls.verdict(error)).toBe(level === 1 ? '_FENCED fatal' : 'INVALID_TXN_STATE fatal');
    expect(k.rd_kafka_error_string(error)).toMatch(/timed out|transaction\.timeout\.ms/);
    await expectCommitted();
  });

  testExactCodes('a record after the timeout starts no transaction of its own', async () => {
    const producer = await timedOutProducer();
    producer.sendTo(topic, 'late', { partition: 1 });

    expect(await commit(producer)).toBe(
      level === 1 ? '_FENCED fatal' : 'INVALID_PRODUCER_EPOCH abortable',
    );
    expect(await abort(producer)).toBe(level === 1 ? '_FENCED fatal' : 'ok');
    await expectCommitted();
  });

  test("a timeout above the broker's limit is fatal", async () => {
    const producer = newProducer({ 'transactional.id': id, 'transaction.timeout.ms': 900_001 });
    expect(await init(producer)).toBe('INVALID_TRANSACTION_TIMEOUT fatal');
  });

  test("a group's offsets are committed and aborted with the transaction", async () => {
    const producer = await readyProducer();
    for (const [offset, end, before] of [
      [2 ** 40, commit, -1],
      [7, abort, 2 ** 40],
      [9, commit, 2 ** 40],
    ]) {
      expect(begin(producer)).toBe('ok');
      // This succeeds only once the previous transaction's markers are written.
      expect(await sendOffset(producer, id, topic, offset)).toBe('ok');
      expect((await committedOffsets(id, topic))[0]).toBe(before);
      expect(await end(producer)).toBe('ok');
    }
    await expectOffset(id, 9);
  });

  testIf(release.isAtLeast('1.0'))(
    'transactions go on after their records are deleted',
    async () => {
      const producer = await readyProducer({ 'batch.num.messages': 1 });
      for (const round of ['a', 'b', 'c']) {
        await admin.waitForMarkers(topic);
        await admin.deleteRecords(topic, 0);
        expect(begin(producer)).toBe('ok');
        for (let i = 0; i < 3; i++) producer.sendTo(topic, `${round}${i}`, { partition: 0 });
        expect(await commit(producer)).toBe('ok');
      }
      await expectCommitted('c0', 'c1', 'c2');
    },
  );

  testIf(!release.isAtLeast('2.5'))('offsets that a broker cannot fence are refused', async () => {
    const producer = await readyProducer();
    const member = k.rd_kafka_consumer_group_metadata_new_with_genid(id, 1, 'zombie', null);
    expect(begin(producer)).toBe('ok');
    expect(await sendOffset(producer, member, topic, 3)).toBe('_UNSUPPORTED_FEATURE fatal');
  });

  testIf(release.isAtLeast('2.5'))(
    "another client's member commits its offsets only while it is current",
    async () => {
      const producer = await readyProducer();
      await withMember(id, topic, async (memberId) => {
        for (const [generation, member, expected] of [
          [0, memberId, 'ILLEGAL_GENERATION abortable'],
          [1, 'gone', 'UNKNOWN_MEMBER_ID abortable'],
          [1, memberId, 'ok'],
        ]) {
          const group = k.rd_kafka_consumer_group_metadata_new_with_genid(
            id,
            generation,
            member,
            null,
          );
          beginWith(producer, topic, expected);
          expect(await sendOffset(producer, group, topic, 3)).toBe(expected);
          expect(await commit(producer)).toBe(expected);
          if (expected !== 'ok') expect(await abort(producer)).toBe('ok');
        }
      });

      await expectCommitted('ok');
      await expectOffset(id, 3);
    },
  );
});

testIf(PROTOCOLS.length > 1).each([
  [1, 2],
  [2, 1],
])('a producer goes on while the cluster changes from protocol %i to %i', async (from, to) => {
  await admin.setTransactionVersion(from);
  const producer = await readyProducer();
  beginWith(producer, topic, 'a');
  await producer.flushAsync();

  await admin.setTransactionVersion(to);
  producer.sendTo(topic, 'b', { partition: 1 });
  expect(await commit(producer)).toBe('ok');
  beginWith(producer, topic, 'c', 'd', 'e');
  expect(await commit(producer)).toBe('ok');

  await expectCommitted('a', 'b', 'c', 'd', 'e');
});
