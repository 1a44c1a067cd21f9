// All or nothing, and errors that say truthfully what to do next.
const k = require('rdkafka-shim');
const { waitUntil } = require('../../out/test/support/real-kafka/wait');
const { ID, TOPIC, useTransactionalCluster } = require('../support/mock-transactions');
const calls = require('../support/transactions');

const { abort, begin, beginWith, commit, init, PROTOCOLS, sendOffset } = calls;

describe.each(PROTOCOLS)('%s', (_, level) => {
  const mock = useTransactionalCluster(level);
  const offsetOf = (group) => mock.native.committedOffset(group, TOPIC, 0);

  async function expectRecovery(producer) {
    expect(await abort(producer)).toBe('ok');
    beginWith(producer, TOPIC, 'x', 'y', 'z');
    expect(await commit(producer)).toBe('ok');
    expect(mock.committed()).toEqual(['x', 'y', 'z']);
  }

  test('a commit shows records and offsets together, and an abort neither', async () => {
    const producer = await mock.readyProducer();
    beginWith(producer, TOPIC, 'a', 'b', 'c');
    expect(await sendOffset(producer, 'one', TOPIC, 10)).toBe('ok');
    expect(await sendOffset(producer, 'two', TOPIC, 20)).toBe('ok');
    await producer.flushAsync();
    expect([mock.committed(), offsetOf('one')]).toEqual([[], -1]);
    expect(await commit(producer)).toBe('ok');

    beginWith(producer, TOPIC, 'd', 'e', 'f');
    expect(await sendOffset(producer, 'one', TOPIC, 11)).toBe('ok');
    await producer.flushAsync();
    expect(await abort(producer)).toBe('ok');

    expect(mock.committed()).toEqual(['a', 'b', 'c']);
    expect([offsetOf('one'), offsetOf('two')]).toEqual([10, 20]);
    expect(mock.requests('AddPartitionsToTxn') > 0).toBe(level === 1);
    expect(mock.requests('AddOffsetsToTxn')).toBe(level === 1 ? 3 : 0);
  });

  test('an empty transaction ends without a request', async () => {
    const producer = await mock.readyProducer();
    for (const end of [commit, abort]) {
      expect(begin(producer)).toBe('ok');
      expect(await end(producer)).toBe('ok');
    }
    expect(mock.requests('EndTxn')).toBe(0);
  });

  test.each([
    ['INVALID_RECORD', 'refuse'],
    ['OUT_OF_ORDER_SEQUENCE_NUMBER', 'refuse'],
    ['UNKNOWN_PRODUCER_ID', 'refuse'],
    ['INVALID_PRODUCER_EPOCH', 'refuse'],
    ['INVALID_TXN_STATE', 'refuse'],
    ['TOPIC_AUTHORIZATION_FAILED', 'refuse'],
    ['UNKNOWN', 'failAfterEffect'],
  ])('a record that fails with %s forces an abort', async (error, how) => {
    const producer = await mock.readyProducer();
    beginWith(producer, TOPIC, 'a', 'b');
    await producer.flushAsync();
    mock[how]('Produce', error);
    producer.sendTo(TOPIC, 'failed', { partition: 0 });

    expect(await commit(producer)).toBe(`${error} abortable`);
    expect(begin(producer)).toBe('_STATE abortable');
    expect(() => producer.sendTo(TOPIC, 'refused')).toThrow('_STATE');
    await expectRecovery(producer);
  });

  test('a record that times out forces an abort', async () => {
    const producer = await mock.readyProducer();
    const hurried = k.rd_kafka_topic_conf_new();
    k.rd_kafka_topic_conf_set(hurried, 'message.timeout.ms', '20', null);
    k.rd_kafka_mock_partition_set_leader(mock.cluster, 'leaderless', 0, -1);
    k.rd_kafka_topic_new(producer.rk, 'leaderless', hurried);
    beginWith(producer, TOPIC, 'a');
    producer.sendTo('leaderless', 'late', { partition: 0 });

    expect(await commit(producer)).toBe('_MSG_TIMED_OUT abortable');
    await expectRecovery(producer);
  });

  test('a record for a partition that turns out not to exist forces an abort', async () => {
    const producer = await mock.readyProducer();
    expect(begin(producer)).toBe('ok');
    k.rd_kafka_mock_broker_set_down(mock.cluster, -1);
    producer.sendTo(TOPIC, 'nowhere', { partition: 9 });
    k.rd_kafka_mock_broker_set_up(mock.cluster, -1);

    expect(await commit(producer)).toBe('_UNKNOWN_PARTITION abortable');
    await expectRecovery(producer);
  });

  test.each(['_TRANSPORT', 'UNKNOWN', 'REQUEST_TIMED_OUT', 'NOT_COORDINATOR'])(
    'a commit that took effect but was answered with %s is repeated',
    async (error) => {
      const producer = await mock.readyProducer();
      mock.failAfterEffect('EndTxn', error);
      beginWith(producer, TOPIC, 'a', 'b');
      expect(await commit(producer)).toBe('ok');
      beginWith(producer, TOPIC, 'aborted');
      await producer.flushAsync();
      expect(await abort(producer)).toBe('ok');

      expect(mock.committed()).toEqual(['a', 'b']);
    },
  );

  test('a commit of unknown outcome says so, and allows nothing but itself', async () => {
    const producer = await mock.readyProducer();
    beginWith(producer, TOPIC, 'a', 'b');
    await producer.flushAsync();
    mock.failAfterEffect('EndTxn', '_TRANSPORT');
    mock.refuse('EndTxn', ...Array(1000).fill('UNKNOWN'));

    expect(await commit(producer, 10)).toBe('_TIMED_OUT retriable');
    await waitUntil('the commit has been sent', () => mock.requests('EndTxn') > 0);
    expect([await abort(producer), begin(producer)]).toEqual(['_STATE', '_STATE']);
    expect(() => producer.sendTo(TOPIC, 'refused')).toThrow('_STATE');

    k.rd_kafka_mock_clear_request_errors(mock.cluster, k.RD_KAFKAP_EndTxn);
    expect(await commit(producer)).toBe('ok');
    expect(mock.committed()).toEqual(['a', 'b']);
  });

  test('a refusal after an unanswered commit does not claim an abort', async () => {
    const producer = await mock.readyProducer();
    mock.failAfterEffect('EndTxn', '_TRANSPORT');
    mock.refuse('EndTxn', 'INVALID_PRODUCER_ID_MAPPING');
    beginWith(producer, TOPIC, 'a');

    const error = await k.rd_kafka_commit_transaction_async(producer.rk, -1);
    expect(calls.verdict(error)).toBe('INVALID_PRODUCER_ID_MAPPING fatal');
    expect(k.rd_kafka_error_string(error)).toContain('whether the transaction was committed');
  });

  test('an abort that is refused can be made again', async () => {
    const producer = await mock.readyProducer();
    beginWith(producer, TOPIC, 'a');
    await producer.flushAsync();
    mock.refuse('EndTxn', 'GROUP_AUTHORIZATION_FAILED', 'INVALID_MSG_SIZE');

    expect(await abort(producer)).toBe('GROUP_AUTHORIZATION_FAILED abortable');
    expect([begin(producer), await commit(producer)]).toEqual(['_STATE', '_STATE']);
    expect(await abort(producer)).toBe('INVALID_MSG_SIZE abortable');
    await expectRecovery(producer);
  });

  test("a refusal of the producer's own abort holds up no commit", async () => {
    const producer = await mock.readyProducer();
    beginWith(producer, TOPIC, 'a');
    await producer.flushAsync();
    mock.refuse('EndTxn', 'GROUP_AUTHORIZATION_FAILED');
    mock.refuse('Produce', 'INVALID_TXN_STATE');
    producer.sendTo(TOPIC, 'b', { partition: 0 });

    expect(await commit(producer)).toBe('INVALID_TXN_STATE abortable');
    await expectRecovery(producer);
  });

  test('a commit that times out before it is sent can be aborted', async () => {
    const producer = await mock.readyProducer();
    k.rd_kafka_mock_partition_set_leader(mock.cluster, TOPIC, 1, -1);
    beginWith(producer, TOPIC, 'a', 'stuck');

    expect(await commit(producer, 10)).toBe('_TIMED_OUT retriable');
    expect(await abort(producer)).toBe('ok');
    expect(mock.committed()).toEqual([]);
  });

  test('every request is repeated while the coordinator is busy or away', async () => {
    const errors = ['COORDINATOR_NOT_AVAILABLE', 'COORDINATOR_LOAD_IN_PROGRESS', '_TRANSPORT'];
    mock.refuse('FindCoordinator', 'COORDINATOR_NOT_AVAILABLE');
    for (const api of ['InitProducerId', 'AddPartitionsToTxn', 'AddOffsetsToTxn', 'EndTxn']) {
      mock.refuse(api, ...errors, 'CONCURRENT_TRANSACTIONS');
    }
    mock.refuse('TxnOffsetCommit', ...errors);
    mock.refuse('Produce', 'CONCURRENT_TRANSACTIONS', 'NOT_ENOUGH_REPLICAS');
    const producer = await mock.readyProducer();
    beginWith(producer, TOPIC, 'a', 'b', 'c');

    expect(await sendOffset(producer, 'group', TOPIC, 3)).toBe('ok');
    expect(await commit(producer)).toBe('ok');
    expect([mock.committed(), offsetOf('group')]).toEqual([['a', 'b', 'c'], 3]);
  });

  test.each([
    ['moves', () => undefined],
    ['dies', () => k.rd_kafka_mock_broker_set_down(mock.cluster, 1)],
  ])('a commit follows a coordinator that %s', async (_, fault) => {
    const producer = await mock.readyProducer();
    beginWith(producer, TOPIC, 'a', 'b', 'c');
    await producer.flushAsync();
    k.rd_kafka_mock_coordinator_set(mock.cluster, 'transaction', ID, 2);
    fault();

    expect(await commit(producer)).toBe('ok');
    expect(mock.committed()).toEqual(['a', 'b', 'c']);
  });

  test.each([
    ['commits', commit],
    ['aborts', abort],
    ['produces', (first) => (first.sendTo(TOPIC, 'zombie', { partition: 0 }), commit(first))],
    ['sends offsets', (first) => sendOffset(first, 'group', TOPIC, 1)],
  ])('a second producer settles and fences the first, which then %s', async (_, act) => {
    const first = await mock.readyProducer();
    beginWith(first, TOPIC, 'first');
    await first.flushAsync();
    const second = await mock.readyProducer();

    expect(await act(first)).toBe('_FENCED fatal');
    expect(begin(first)).toBe('_FENCED fatal');
    k.rd_kafka_poll(first.rk, 0);
    expect(first.errors.map(({ err }) => err)).toContain(k.RD_KAFKA_RESP_ERR__FATAL);
    beginWith(second, TOPIC, 'second');
    expect(await commit(second)).toBe('ok');
    expect(mock.committed()).toEqual(['second']);
  });

  test.each(['GROUP_AUTHORIZATION_FAILED', 'ILLEGAL_GENERATION', 'FENCED_INSTANCE_ID'])(
    'offsets that are refused with %s force an abort',
    async (error) => {
      const producer = await mock.readyProducer();
      mock.refuse('TxnOffsetCommit', error);
      beginWith(producer, TOPIC, 'a');

      expect(await sendOffset(producer, 'group', TOPIC, 1)).toBe(`${error} abortable`);
      expect(await commit(producer)).toBe(`${error} abortable`);
      await expectRecovery(producer);
      expect(offsetOf('group')).toBe(-1);
    },
  );

  test.each(['FindCoordinator', 'InitProducerId'])('an id denied by %s is fatal', async (api) => {
    mock.refuse(api, 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED');
    expect(await init(mock.producer())).toBe('TRANSACTIONAL_ID_AUTHORIZATION_FAILED fatal');
  });

  test('transactions go on when the epochs run out', async () => {
    mock.native.setFirstEpoch(32_764);
    const producer = await mock.readyProducer();
    const values = ['a', 'b', 'c', 'd', 'e'];
    for (const value of values) {
      // In the classic protocol only a lost reply spends an epoch.
      mock.failAfterEffect('Produce', '_TRANSPORT');
      beginWith(producer, TOPIC, value);
      expect(await commit(producer)).toBe('ok');
    }
    expect(mock.committed()).toEqual(values);
  });
});

describe('on Kafka 2.1', () => {
  const mock = useTransactionalCluster(1);

  beforeEach(() => {
    const versions = {
      Produce: 7,
      FindCoordinator: 2,
      InitProducerId: 1,
      AddPartitionsToTxn: 1,
      AddOffsetsToTxn: 1,
      TxnOffsetCommit: 2,
      EndTxn: 1,
    };
    for (const [api, max] of Object.entries(versions)) {
      k.rd_kafka_mock_set_apiversion(mock.cluster, k[`RD_KAFKAP_${api}`], 0, max);
    }
  });

  test('transactions work, even after a lost reply', async () => {
    const producer = await mock.readyProducer();
    mock.failAfterEffect('EndTxn', '_TRANSPORT');
    for (const value of ['a', 'b']) {
      beginWith(producer, TOPIC, value);
      expect(await sendOffset(producer, 'group', TOPIC, 1)).toBe('ok');
      expect(await commit(producer)).toBe('ok');
    }
    expect(mock.committed()).toEqual(['a', 'b']);
  });

  test('a failed record is fatal, as the epoch cannot be renewed', async () => {
    const producer = await mock.readyProducer();
    mock.refuse('Produce', 'INVALID_RECORD');
    beginWith(producer, TOPIC, 'a');
    await producer.flushAsync();

    expect(await abort(producer)).toBe('_UNSUPPORTED_FEATURE fatal');
    expect(mock.committed()).toEqual([]);
  });
});
