// A KafkaJS producer outlives a move of its brokers, an outage and an expired transaction.
const k = require('rdkafka-shim');
const { until } = require('../support/producer');
const { mockCluster } = require('./fixture');
const { connected, HASTY, producerFor, record } = require('./kafkajs-fixture');

const PATIENT = { retries: 1000, initialRetryTime: 1, maxRetryTime: 50 };
const conf = { 'reconnect.backoff.ms': 1, 'reconnect.backoff.max.ms': 20 };

async function commitOne(producer, value) {
  const transaction = await producer.transaction();
  await transaction.send(record(value));
  await transaction.commit();
}

// Only JavaScript's clock moves. test/kafka/kafkajs.test.js lets a broker expire a transaction.
function passTransactionTimeout() {
  const now = performance.now.bind(performance);
  jest.spyOn(performance, 'now').mockImplementation(() => now() + 60_000);
}

afterEach(() => jest.restoreAllMocks());

describe('a brokers function', () => {
  test('is asked again when no broker answers, also after it has failed', async () => {
    const mock = mockCluster();
    const [before, after] = [await mock.gateway({}), await mock.gateway({})];
    const brokers = jest
      .fn(() => [after.address])
      .mockReturnValueOnce([before.address])
      .mockRejectedValueOnce(new Error('no registry'));
    const config = { transactionalId: 'mine', retry: PATIENT, conf };
    const producer = await connected(mock, config, { brokers });
    await producer.send(record('a'));
    await commitOne(producer, 'b');
    expect(brokers).toHaveBeenCalledTimes(1);
    before.close();
    await producer.send(record('c'));
    await commitOne(producer, 'd');
    expect(mock.stored()).toEqual([...'abcd']);
  });

  test('is asked again by a connect that finds no broker', async () => {
    const [gone, mock] = [mockCluster(), mockCluster()];
    gone.down();
    const brokers = jest.fn(() => [mock.address]).mockReturnValueOnce([gone.address]);
    await (await connected(mock, { retry: PATIENT, conf }, { brokers })).send(record('a'));
    expect(mock.stored()).toEqual(['a']);
  });

  test('that never answers does not hold up disconnect', async () => {
    const mock = mockCluster();
    const brokers = jest.fn(() => new Promise(() => {}));
    const producer = producerFor(mock, { retry: HASTY, conf }, { brokers });
    const refused = expect(producer.connect()).rejects.toThrow(/disconnected as it connected/);
    await producer.disconnect();
    await refused;

    brokers.mockReturnValueOnce([mock.address]);
    await producer.connect();
    await producer.send(record('a'));
    mock.down();
    await until(() => brokers.mock.calls.length === 3);
    await producer.disconnect();
  });
});

describe('a new transaction', () => {
  const CONFIG = { transactionalId: 'mine', conf };

  async function begun(mock, config, clientConfig) {
    const producer = await connected(mock, { ...CONFIG, ...config }, clientConfig);
    const transaction = await producer.transaction();
    await transaction.send(record('first'));
    return [producer, transaction];
  }

  test('begins after a send and its abort have failed in an outage', async () => {
    const mock = mockCluster();
    const [producer, transaction] = await begun(mock, { retry: HASTY }, { requestTimeout: 1500 });
    mock.down();
    await expect(transaction.send(record('lost'))).rejects.toThrow();
    await expect(transaction.abort()).rejects.toThrow();
    await expect(producer.transaction()).rejects.toMatchObject({ retriable: true });
    mock.up();
    await commitOne(producer, 'next');
    expect([mock.stored(), transaction.isActive()]).toEqual([['next'], false]);
  });

  test('waits for the answer to a commit that timed out', async () => {
    const mock = mockCluster();
    const [producer, transaction] = await begun(mock, { transactionTimeout: 2000 });
    // The coordinator commits, and then answers each attempt with an error.
    const code = k.RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE;
    for (let attempt = 0; attempt < 100; attempt++)
      mock.cluster.native.pushFault(-1, k.RD_KAFKAP_EndTxn, code, 0, true);
    await expect(transaction.commit()).rejects.toMatchObject({ retriable: true });
    await expect(transaction.abort()).rejects.toThrow();
    k.rd_kafka_mock_clear_request_errors(mock.cluster, k.RD_KAFKAP_EndTxn);
    await commitOne(producer, 'next');
    expect(mock.stored()).toEqual(['first', 'next']);
  });

  test.each(['commit', 'abort', 'nothing'])('begins after an expiry and %s', async (call) => {
    const mock = mockCluster();
    const [producer, transaction] = await begun(mock);
    passTransactionTimeout();
    mock.fail(k.RD_KAFKAP_EndTxn, k.RD_KAFKA_RESP_ERR_PRODUCER_FENCED);
    await transaction[call]?.().catch(() => {});
    await commitOne(producer, 'next');
    expect(mock.stored()).toEqual(['next']);
  });

  test('does not take the id back from a newer producer', async () => {
    const mock = mockCluster();
    const [fenced, transaction] = await begun(mock);
    const [, successor] = await begun(mock);
    const fencing = { type: 'INVALID_PRODUCER_EPOCH' };
    await expect(transaction.commit()).rejects.toMatchObject(fencing);
    await expect(fenced.transaction()).rejects.toMatchObject(fencing);
    passTransactionTimeout();
    await expect(fenced.transaction()).rejects.toMatchObject(fencing);
    await successor.commit();
    expect(mock.stored()).toEqual(['first']);
  });

  test('begins once the id is no longer denied', async () => {
    const mock = mockCluster();
    const producer = await connected(mock, CONFIG);
    await producer.send(record('plain'));
    const code = k.RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
    mock.fail(k.RD_KAFKAP_InitProducerId, code);
    await expect(producer.transaction()).rejects.toMatchObject({ code });
    await commitOne(producer, 'next');
    expect(mock.stored()).toEqual(['plain', 'next']);
  });

  test('is refused while one is in progress', async () => {
    const [producer, transaction] = await begun(mockCluster());
    await expect(producer.transaction()).rejects.toThrow('A transaction is open');
    await transaction.commit();
  });
});
