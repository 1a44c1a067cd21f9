const k = require('rdkafka-shim');
const {
  KafkaProducer,
  KafkaTransactionalProducer,
  MessagingError,
  MessagingErrorAbort,
  MessagingErrorFatal,
  MessagingErrorRetriable,
  TopicPartitionOffset,
} = require('rdkafka-shim/openedge');
const { until } = require('../support/producer');
const { isPending, mockCluster, NEVER_MS, numbers, TOPIC } = require('./fixture');

const consumer = {
  GroupId: 'group',
  conf: { 'isolation.level': 'read_committed', 'enable.auto.commit': false },
};
const record = (Body) => ({ TopicName: TOPIC, Body });
const offset = (Offset, partition = 0) => new TopicPartitionOffset(TOPIC, partition, Offset);

let warn;
beforeEach(() => (warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {})));
afterEach(() => warn.mockRestore());

describe('KafkaProducer', () => {
  test('queues a record, and completes its response by the flush', async () => {
    const mock = mockCluster({ partitions: 3 });
    const producer = new KafkaProducer({ conf: { ...mock.conf, 'linger.ms': NEVER_MS } });
    const response = await producer.Send({
      ...record('body'),
      Key: 'key',
      Headers: { trace: 'abc', none: null },
      PartitionId: 2,
    });
    expect(response).toMatchObject({ Topic: TOPIC, Completed: false, Success: null, Offset: null });
    await producer.Flush();
    const [stored] = mock.records(2);
    expect(stored).toMatchObject({
      key: Buffer.from('key'),
      payload: Buffer.from('body'),
      headers: [
        { name: 'trace', value: Buffer.from('abc') },
        { name: 'none', value: null },
      ],
    });
    expect(response).toMatchObject({
      Completed: true,
      Success: true,
      PartitionId: 2,
      Offset: 0,
      Timestamp: stored.timestamp,
      ErrorCode: null,
    });
    await producer.Close();
    await expect(producer.Send(record('late'))).rejects.toThrow('closed');
  });

  test('a failed delivery shows in the response, and a refusal rejects', async () => {
    const mock = mockCluster();
    const producer = new KafkaProducer({ conf: mock.conf });
    const ErrorCode = k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
    mock.fail(k.RD_KAFKAP_Produce, ErrorCode);
    const response = await producer.Send(record('lost'));
    await expect(producer.Send(record(Buffer.alloc(2e6)))).rejects.toThrow(MessagingError);
    await expect(producer.Send(record(undefined))).rejects.toThrow('Body must be');
    await expect(producer.Send({ ...record(''), key: 'k' })).rejects.toThrow('"key"');
    await expect(producer.Close()).rejects.toMatchObject({ code: ErrorCode });
    expect(response).toMatchObject({ Completed: true, Success: false, Offset: null, ErrorCode });
    expect(response.ErrorMessage).toMatch('denied');
  });

  test('Flush tells once of the failures whose responses were not read', async () => {
    const mock = mockCluster();
    const producer = new KafkaProducer({ conf: { ...mock.conf, 'batch.num.messages': 1 } });
    const code = k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
    mock.fail(k.RD_KAFKAP_Produce, code, code, code);
    await producer.Send(record('unread'));
    await producer.Send(record('unread'));
    await expect(producer.Flush()).rejects.toMatchObject({
      name: 'MessagingError',
      code,
      message: expect.stringMatching(/^2 record.* "events": .*denied/),
    });
    await producer.Flush();

    const response = await producer.Send(record('read'));
    await until(() => response.Completed);
    expect(response.Success).toBe(false);
    await producer.Close();
    expect(warn.mock.calls).toEqual([[expect.stringContaining('denied'), expect.any(String)]]);
  });

  test('Send waits for room, and Flush can time out', async () => {
    const mock = mockCluster();
    mock.down();
    const producer = new KafkaProducer({
      conf: { ...mock.conf, 'queue.buffering.max.messages': 1 },
    });
    await producer.Send(record('0'));
    const second = producer.Send(record('1'));
    await expect(producer.Flush(1)).rejects.toThrow(MessagingErrorRetriable);
    expect(await isPending(second)).toBe(true);
    mock.up();
    await producer.Close();
    expect(mock.stored()).toEqual(numbers(2));
  });
});

describe('KafkaTransactionalProducer', () => {
  let mock;
  let producer;
  const committed = (partition = 0) =>
    mock.cluster.native.committedOffset('group', TOPIC, partition);

  async function begun(conf) {
    const made = new KafkaTransactionalProducer({
      conf: { ...mock.conf, 'transactional.id': 'id', ...conf },
    });
    await made.InitTransactions();
    await made.BeginTransaction();
    return made;
  }

  beforeEach(() => {
    mock = mockCluster({ partitions: 1 });
  });

  test('commits records and offsets together, or aborts both', async () => {
    producer = await begun();
    expect(producer).toBeInstanceOf(KafkaProducer);
    await producer.Send(record('aborted'));
    await producer.SendOffsetToTransaction(offset(7), consumer);
    await producer.Flush();
    await producer.AbortTransaction();
    await expect(producer.Send(record('outside'))).rejects.toThrow('No transaction is open');
    expect([mock.stored(), committed()]).toEqual([[], -1]);

    mock.cluster.native.addPartitions(TOPIC, 1);
    await producer.BeginTransaction();
    await producer.Send({ ...record('committed'), PartitionId: 0 });
    await producer.SendOffsetsToTransaction([offset(41), offset(5n, 1)], consumer);
    expect([mock.stored(), committed()]).toEqual([[], -1]);
    await producer.CommitTransaction();
    expect([mock.stored(), committed(0), committed(1)]).toEqual([['committed'], 41, 5]);
    await producer.Close();
  });

  test('takes offsets once per transaction, even from calls that overlap', async () => {
    producer = await begun();
    const first = producer.SendOffsetToTransaction(offset(1), consumer);
    await expect(producer.SendOffsetToTransaction(offset(2), consumer)).rejects.toThrow(
      'only once',
    );
    await first;
    await expect(producer.BeginTransaction()).rejects.toThrow(MessagingError);
    await expect(producer.SendOffsetsToTransaction([offset(3)], consumer)).rejects.toThrow(
      'only once',
    );
    await producer.CommitTransaction();
    await expect(producer.SendOffsetToTransaction(offset(4), consumer)).rejects.toThrow(
      'No transaction',
    );
    expect(committed()).toBe(1);
    await producer.Close();
  });

  test('refuses an unsafe consumer and bad offsets, which leaves the one use open', async () => {
    producer = await begun();
    const withConf = (conf) => ({ ...consumer, conf: { ...consumer.conf, ...conf } });
    for (const [offsets, given, text] of [
      [[offset(1)], withConf({ 'isolation.level': 'read_uncommitted' }), 'isolation.level'],
      [[offset(1)], withConf({ 'isolation.level': undefined }), 'isolation.level'],
      [[offset(1)], withConf({ 'enable.auto.commit': 'true' }), 'enable.auto.commit'],
      [[offset(1)], withConf({ 'enable.auto.commit': undefined }), 'enable.auto.commit'],
      [[offset(1)], { ...consumer, GroupId: '' }, 'GroupId'],
      [[offset(1)], { ...consumer, GenerationId: '3' }, 'GenerationId'],
      [[offset(1)], null, 'consumer must be'],
      [[], consumer, 'empty'],
      [[offset(1), offset(2)], consumer, 'twice'],
      [[{ ...offset(1) }], consumer, 'TopicPartitionOffset'],
    ]) {
      await expect(producer.SendOffsetsToTransaction(offsets, given)).rejects.toThrow(text);
    }
    await producer.SendOffsetToTransaction(
      offset(9),
      withConf({ 'enable.auto.commit': ' False ' }),
    );
    await producer.CommitTransaction();
    expect(committed()).toBe(9);
    await producer.Close();
  });

  test('a commit includes the records that wait for room, and an abort fails them', async () => {
    producer = await begun({ 'queue.buffering.max.messages': 2 });
    const dropped = Promise.allSettled(numbers(5).map((body) => producer.Send(record(body))));
    await producer.AbortTransaction();
    expect((await dropped).at(-1).reason.code).toBe(k.RD_KAFKA_RESP_ERR__PURGE_QUEUE);

    await producer.BeginTransaction();
    for (const body of numbers(20)) producer.Send(record(body));
    const commit = producer.CommitTransaction();
    await expect(producer.Send(record('late'))).rejects.toThrow('being committed');
    await commit;
    expect(mock.stored()).toEqual(numbers(20));
    await producer.Close();
  });

  test('a record that waited for room and was then refused calls for an abort', async () => {
    producer = await begun({ 'queue.buffering.max.messages': 1 });
    await producer.Send(record('first'));
    const refused = producer.Send({ ...record('lost'), PartitionId: 7 }).catch(({ code }) => code);
    await expect(producer.CommitTransaction()).rejects.toThrow(MessagingErrorAbort);
    await expect(producer.CommitTransaction()).rejects.toThrow(MessagingErrorAbort);
    expect(await refused).toBe(k.RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION);
    await producer.AbortTransaction();
    await producer.BeginTransaction();
    await producer.Send(record('kept'));
    await producer.CommitTransaction();
    expect(mock.stored()).toEqual(['kept']);
    await producer.Close();
  });

  test('a failed record calls for an abort, after which the producer goes on', async () => {
    producer = await begun();
    mock.fail(k.RD_KAFKAP_Produce, k.RD_KAFKA_RESP_ERR_INVALID_RECORD);
    await producer.Send(record('lost'));
    await expect(producer.CommitTransaction()).rejects.toThrow(MessagingErrorAbort);
    await producer.AbortTransaction();
    await producer.BeginTransaction();
    await producer.Send(record('kept'));
    await producer.CommitTransaction();
    expect(mock.stored()).toEqual(['kept']);
    await producer.Close();
  });

  test('a fenced producer fails for good, and Close aborts what is open', async () => {
    const fenced = await begun();
    await fenced.Send(record('fenced'));
    await fenced.Flush();
    producer = await begun();
    await expect(fenced.CommitTransaction()).rejects.toThrow(MessagingErrorFatal);
    await fenced.Close();

    await producer.Send(record('left open'));
    await producer.Flush();
    await producer.Close();
    const plain = new KafkaProducer({ conf: mock.conf });
    await plain.Send(record('readable'));
    await plain.Close();
    expect(mock.stored()).toEqual(['readable']);
  });
});

test.each([
  [() => new KafkaProducer({ Conf: {} }), '"Conf"'],
  [() => new KafkaProducer({ conf: { 'transactional.id': 'id' } }), 'transactional.id'],
  [() => new KafkaTransactionalProducer({ conf: {} }), 'transactional.id'],
  [() => new TopicPartitionOffset('', 0, 0), 'TopicName'],
  [() => offset(0, -1), 'PartitionId'],
  [() => offset(-1), 'Offset'],
  [() => offset(0.5), 'Offset'],
  [() => offset(2n ** 53n + 1n), 'Offset'],
])('names what is wrong in %s', (call, text) => {
  expect(call).toThrow(text);
});
