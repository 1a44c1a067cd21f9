const { randomBytes } = require('node:crypto');
const k = require('rdkafka-shim');
const {
  GalaxyTalosException,
  ProducerNotActiveException,
  TalosProducer,
} = require('rdkafka-shim/talos');
const { hasCodec, testWithCodec } = require('../support/codecs');
const { until } = require('../support/producer');
const { isPending, mockCluster, NEVER_MS, numbers, TOPIC } = require('./fixture');

const PREFIX = 'galaxy.talos.producer.';
const PATIENT = { 'max.buffered.milli.secs': NEVER_MS };
const CODEC = hasCodec('snappy') ? {} : { 'compression.type': 'NONE' };
const messagesOf = (values) => values.map((message) => ({ message }));

afterEach(() => jest.useRealTimers());

// A producer that collects its results. `outcomes(n)` waits for the first n messages to have one.
function make({ conf, topic = TOPIC }, properties = {}, callback = {}) {
  const results = [];
  let wake;
  const collect = (result) => {
    results.push(result);
    wake?.();
  };
  const producer = new TalosProducer({
    topic,
    conf,
    properties: Object.fromEntries(
      Object.entries({ ...CODEC, ...properties }).map(([name, value]) => [PREFIX + name, value]),
    ),
    callback: { onSuccess: collect, onError: collect, ...callback },
  });
  const sizes = () => results.map(({ messageList }) => messageList.length);
  const outcomes = async (count) => {
    while (sizes().reduce((sum, size) => sum + size, 0) < count)
      await new Promise((resolve) => (wake = resolve));
    return sizes();
  };
  return {
    producer,
    results,
    outcomes,
    add: (values) => producer.addUserMessage(messagesOf(values)),
  };
}

async function ready(...args) {
  const talos = make(...args);
  await talos.producer.ready();
  return talos;
}

test('is active from ready until shutdown, which sends what is buffered', async () => {
  const mock = mockCluster();
  const { producer, results, add } = make(mock, PATIENT);
  await expect(add(['early'])).rejects.toThrow(ProducerNotActiveException);
  await producer.ready();
  const list = [{ message: Buffer.from('kept'), partitionKey: 'key' }];
  expect(await producer.addUserMessage(list)).toBeUndefined();
  list[0].message.fill(0);
  const shutdown = producer.shutdown();
  expect(producer.isActive()).toBe(false);
  await expect(add(['late'])).rejects.toThrow(ProducerNotActiveException);
  await shutdown;
  expect(results).toEqual([{ partitionId: 0, messageList: list, cause: null }]);
  expect(results[0].messageList[0]).toBe(list[0]);
  expect(mock.records()).toMatchObject([{ key: Buffer.from('key'), payload: Buffer.from('kept') }]);
});

test('ready rejects for a missing topic, an absent cluster, or an early shutdown', async () => {
  const mock = mockCluster();
  const conf = {
    ...mock.conf,
    'allow.auto.create.topics': false,
    'topic.metadata.propagation.max.ms': 0,
  };
  await expect(ready({ conf, topic: 'missing' })).rejects.toMatchObject({
    code: k.RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
  });
  mock.down();
  await expect(ready({ conf: { ...conf, 'socket.timeout.ms': 10 } })).rejects.toThrow(
    GalaxyTalosException,
  );
  const { producer } = make(mock);
  await producer.shutdown();
  await expect(producer.ready()).rejects.toThrow(ProducerNotActiveException);
});

test('places partition keys as Talos does', async () => {
  // From Java: ((key.hashCode() & 0x7FFFFFFF) / (Integer.MAX_VALUE / 7)) % 7.
  const expected = {
    hello: 0,
    'user-12345': 1,
    polygenelubricants: 0,
    'order-7f3a9c': 0,
    customer: 1,
    'session-42': 5,
    payments: 4,
    inventory: 0,
  };
  const mock = mockCluster({ partitions: 7 });
  const { producer, results } = await ready(mock);
  await producer.addUserMessage(
    Object.keys(expected).map((key) => ({ message: key, partitionKey: key })),
  );
  await producer.shutdown();
  for (const { partitionId, messageList } of results)
    expect(messageList.map(({ message }) => message)).toEqual(mock.stored(partitionId));
  for (const [key, partition] of Object.entries(expected))
    expect(mock.stored(partition)).toContain(key);
});

test('tells successes and failures apart, message by message', async () => {
  const mock = mockCluster();
  const [onSuccess, onError] = [jest.fn(), jest.fn()];
  const { producer, add } = await ready(mock, PATIENT, { onSuccess, onError });
  await add(['before', randomBytes(2e6), 'after']);
  await producer.shutdown();
  expect(mock.stored()).toEqual(['before', 'after']);
  expect(onSuccess.mock.calls).toEqual([
    [{ partitionId: 0, messageList: messagesOf(['before', 'after']), cause: null }],
  ]);
  expect(onError).toHaveBeenCalledTimes(1);
  const [[{ partitionId, messageList, cause }]] = onError.mock.calls;
  expect([partitionId, messageList.map(({ message }) => message.length)]).toEqual([0, [2e6]]);
  expect(cause.code).toBe(k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE);
});

test('onError can add its messages again, though they filled the buffer', async () => {
  const mock = mockCluster();
  mock.fail(k.RD_KAFKAP_Produce, k.RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED);
  const properties = {
    'max.buffered.message.number': 1,
    'max.put.message.number': 1,
    'thread.pool.size': 1,
  };
  const onError = ({ messageList }) => talos.producer.addUserMessage(messageList);
  const talos = await ready(mock, properties, { onError });
  await talos.add(['again']);
  await talos.outcomes(1);
  expect(mock.stored()).toEqual(['again']);
  await talos.producer.shutdown();
});

test('a bad message rejects its whole list', async () => {
  const mock = mockCluster();
  const { producer } = await ready(mock);
  for (const [bad, text] of [
    [{}, 'messageList[1].message'],
    [{ message: 'm', partitionKey: 5 }, 'messageList[1].partitionKey'],
    [{ message: 'm', key: 'k' }, '"key"'],
  ]) {
    await expect(producer.addUserMessage([{ message: 'good' }, bad])).rejects.toThrow(text);
  }
  await producer.shutdown();
  expect(mock.stored()).toEqual([]);
});

describe('properties', () => {
  test.each([
    ['max.buffered.message.number', 2],
    ['max.buffered.message.bytes', ' 4 '],
  ])('at %s, addUserMessage waits', async (name, limit) => {
    const mock = mockCluster();
    const { producer, add } = await ready(mock, { [name]: limit, 'max.buffered.milli.secs': 0 });
    mock.down();
    await add(['00']);
    await add(['11']);
    const [third, fourth] = [add(['22', '33']), add(['44'])];
    expect(await isPending(third)).toBe(true);
    mock.up();
    await third;
    await Promise.all([producer.shutdown(), fourth]);
    expect(mock.stored()).toEqual(['00', '11', '22', '33', '44']);
  });

  test.each([
    [{}, 200],
    [{ 'max.buffered.milli.secs': 5000 }, 5000],
  ])('with %j a batch goes after %i ms', async (properties, waitMs) => {
    jest.useFakeTimers();
    const { producer, add, outcomes } = await ready(mockCluster(), properties);
    await add(['first']);
    jest.advanceTimersByTime(waitMs - 1);
    await add(['in time']);
    jest.advanceTimersByTime(1);
    await add(['too late']);
    expect(await outcomes(2)).toEqual([2]);
    await producer.shutdown();
  });

  test.each([
    [{}, Array(4001).fill('x'), [2000, 2000]],
    [{ 'max.put.message.number': 3 }, numbers(7), [3, 3]],
    [{ 'max.put.message.bytes': 300 }, Array(7).fill('x'.repeat(100)), [3, 3]],
    [{ 'max.put.message.bytes': 250 }, [100, 100, 300, 1].map((size) => 'x'.repeat(size)), [2, 1]],
  ])('with %j a full put goes at once', async (properties, values, puts) => {
    const tap = await mockCluster().tap();
    const { producer, add, outcomes } = await ready(tap, { ...PATIENT, ...properties });
    await add(values);
    expect(await outcomes(values.length - 1)).toEqual(puts);
    expect(Math.max(...tap.batches().map(({ count }) => count))).toBeLessThanOrEqual(puts[0]);
    await producer.shutdown();
    expect(await outcomes(values.length)).toEqual([...puts, 1]);
  });

  test('a put of 4 MB passes a broker that takes 1 MB', async () => {
    const mock = mockCluster();
    const { producer, add, outcomes, results } = await ready(mock, PATIENT);
    const values = Array.from({ length: 64 }, () => randomBytes(64 << 10));
    await add(values);
    expect([await outcomes(64), results[0].cause]).toEqual([[64], null]);
    await producer.shutdown();
    const stored = mock.records().map(({ payload }) => payload);
    expect(Buffer.concat(stored).equals(Buffer.concat(values))).toBe(true);
  });

  test.each([
    [{}, 16],
    [{ 'thread.pool.size': 2 }, 2],
  ])('with %j, %i callbacks run at once, and shutdown waits for all', async (properties, size) => {
    const mock = mockCluster();
    let [started, open] = [0, null];
    const gate = new Promise((resolve) => (open = resolve));
    const onSuccess = () => (started++, gate);
    const conf = { ...mock.conf, 'batch.num.messages': 100 };
    const { producer, add } = await ready(
      { conf },
      { ...properties, 'max.put.message.number': 1 },
      { onSuccess },
    );
    await add(numbers(20));
    const shutdown = producer.shutdown();
    await until(() => started >= size && mock.stored().length === 20);
    expect([await isPending(shutdown), started]).toEqual([true, size]);
    open();
    await shutdown;
    expect(started).toBe(20);
  });

  test('a callback that throws is a warning, and stops nothing', async () => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const onSuccess = jest.fn().mockRejectedValueOnce(new Error('slip'));
    const properties = { 'max.put.message.number': 1, 'thread.pool.size': 1 };
    const { producer, add } = await ready(mockCluster(), properties, { onSuccess });
    await add(numbers(2));
    await producer.shutdown();
    expect(onSuccess).toHaveBeenCalledTimes(2);
    expect(warn.mock.calls).toEqual([[expect.stringContaining('slip'), expect.any(String)]]);
    warn.mockRestore();
  });

  // Each partition's messages, from the partition of the first.
  function inTurn(mock, partitions) {
    const stored = numbers(partitions).map((partition) => mock.stored(Number(partition)));
    const first = stored.findIndex((values) => values.includes('0'));
    return stored.map((_, index) => stored[(first + index) % partitions]);
  }

  test.each([
    [{}, 1000],
    [{ 'update.partition.msgnumber': 2 }, 2],
  ])('with %j, keyless messages move on after %i', async (properties, count) => {
    const mock = mockCluster({ partitions: 3 });
    const { producer, add } = await ready(mock, properties);
    const values = numbers(2 * count + 1);
    await add(values);
    await producer.shutdown();
    expect(inTurn(mock, 3)).toEqual([0, 1, 2].map((i) => values.slice(i * count, (i + 1) * count)));
  });

  test.each([
    [{}, 100],
    [{ 'update.partition.id.interval.milli': 5000 }, 5000],
  ])('with %j, keyless messages move on after %i ms', async (properties, intervalMs) => {
    jest.useFakeTimers();
    const mock = mockCluster({ partitions: 3 });
    const { producer, add } = await ready(mock, properties);
    await add(['0']);
    jest.advanceTimersByTime(intervalMs - 1);
    await add(['1']);
    jest.advanceTimersByTime(1);
    await add(['2']);
    await producer.shutdown();
    expect(inTurn(mock, 3)).toEqual([['0', '1'], ['2'], []]);
  });

  test('check.partition.interval finds added partitions', async () => {
    const mock = mockCluster();
    const properties = {
      'check.partition.interval': 1,
      'update.partition.msgnumber': 1,
      'max.put.message.number': 1,
    };
    const { producer, add, outcomes, results } = await ready(mock, properties);
    mock.cluster.native.addPartitions(TOPIC, 1);
    for (let sent = 1; results.at(-1)?.partitionId !== 1; sent++) {
      await add(['m']);
      await outcomes(sent);
    }
    await producer.shutdown();
    expect(results.filter(({ cause }) => cause)).toEqual([]);
    expect(mock.stored(1)).toEqual(['m']);
  });

  describe.each([
    [undefined, 'snappy'],
    ['NONE', 'none'],
    ['gzip ', 'gzip'],
  ])('compression.type %p', (type, codec) => {
    testWithCodec(codec)(`sends ${codec}`, async () => {
      const tap = await mockCluster().tap();
      const { producer, add } = await ready(tap, { 'compression.type': type });
      await add(['x'.repeat(1000)]);
      await producer.shutdown();
      expect(tap.batches()).toMatchObject([{ codec }]);
    });
  });

  test.each([
    ['max.put.messages', 1],
    ['compression.type', 'LZ4'],
    ['thread.pool.size', 0],
    ['max.put.message.number', 2e6],
    ['max.put.message.bytes', '4MB'],
    ['max.buffered.milli.secs', ''],
  ])('%s = %p is refused by name', (name, value) => {
    expect(() => make(mockCluster(), { [name]: value })).toThrow(PREFIX + name);
  });
});

test('a message.timeout.ms below the wait for a put is no conflict, and fails no message', async () => {
  const mock = mockCluster();
  const conf = { ...mock.conf, 'message.timeout.ms': 4000 };
  const { producer, add } = await ready({ conf }, PATIENT);
  await add(['in time']);
  await until(() => mock.stored().length === 1);
  await producer.shutdown();
  expect(mock.stored()).toEqual(['in time']);
});

test('a partitioner in conf is refused, as it would place nothing', () => {
  expect(() => make({ conf: { partitioner: 'murmur2' } })).toThrow('"partitioner"');
});

test('both callbacks are needed', () => {
  expect(() => make(mockCluster(), {}, { onError: undefined })).toThrow('callback.onError');
});
