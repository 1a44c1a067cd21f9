const k = require('rdkafka-shim');
const {
  IllegalStateError,
  KafkaError,
  KafkaProducer,
  KafkaTimeoutError,
  MessageSizeTooLargeError,
} = require('rdkafka-shim/kafka-python');
const { hasCodec } = require('../support/codecs');
const { until } = require('../support/producer');
const { isPending, mockCluster, NEVER_MS, numbers, TOPIC } = require('./fixture');
const { PARTITIONS, PLACEMENTS } = require('./kafka-python-keys');

const RETRIABLE = k.RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS;
const producers = [];
let warn;

beforeEach(() => {
  warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
});

afterEach(async () => {
  await Promise.all(producers.splice(0).map((producer) => producer.close(0)));
  jest.useRealTimers();
  warn.mockRestore();
});

function producerFor({ address }, options) {
  producers.push(
    new KafkaProducer({
      bootstrap_servers: [address],
      ...options,
      conf: { log_level: 0, ...options?.conf },
    }),
  );
  return producers.at(-1);
}

const sendAll = (producer, values) => values.map((value) => producer.send(TOPIC, { value }));

async function batchesFor(options, values = ['value']) {
  const tap = await mockCluster().tap();
  const producer = producerFor(tap, options);
  const sent = sendAll(producer, values);
  await producer.flush();
  await Promise.all(sent);
  await until(() => tap.batches().reduce((sum, { count }) => sum + count, 0) === values.length);
  return tap.batches();
}

describe('send', () => {
  test('stores every field, and gives the metadata', async () => {
    const mock = mockCluster({ partitions: 3 });
    const producer = producerFor(mock);
    await producer.send(TOPIC, { key: 'tombstone', partition: 2 });
    const headers = [
      ['h', Buffer.from('1')],
      ['h', null],
    ];
    const record = {
      value: 'größe',
      key: Buffer.from('k'),
      headers,
      partition: 2,
      timestamp_ms: 1234,
    };
    expect(await producer.send(TOPIC, record)).toEqual({
      topic: TOPIC,
      partition: 2,
      topic_partition: { topic: TOPIC, partition: 2 },
      offset: 1,
      timestamp: 1234,
      serialized_key_size: 1,
      serialized_value_size: 7,
      serialized_header_size: 3,
    });
    expect(mock.stored(2)).toEqual([null, 'größe']);
    expect(mock.records(2)[1]).toMatchObject({
      key: record.key,
      headers: headers.map(([name, value]) => ({ name, value })),
      timestamp: 1234,
    });
  });

  test('puts keys where kafka-python does', async () => {
    const producer = producerFor(mockCluster({ partitions: PARTITIONS }));
    const placed = Object.keys(PLACEMENTS).map(async (hex) => {
      const { partition } = await producer.send(TOPIC, { key: Buffer.from(hex, 'hex'), value: '' });
      return [hex, partition];
    });
    expect(Object.fromEntries(await Promise.all(placed))).toEqual(PLACEMENTS);
  });

  test('spreads records that have no key', async () => {
    const producer = producerFor(mockCluster({ partitions: 3 }), { linger_ms: NEVER_MS });
    const sent = sendAll(producer, numbers(200));
    await producer.flush();
    expect(new Set((await Promise.all(sent)).map(({ partition }) => partition)).size).toBe(3);
  });

  test('uses serializers, as functions or objects, on the fields that are given', async () => {
    const mock = mockCluster();
    const producer = producerFor(mock, {
      key_serializer: { serialize: (topic, key) => Buffer.from(`${topic}/${key}`) },
      value_serializer: JSON.stringify,
    });
    await producer.send(TOPIC, { key: 7, value: { a: 1 } });
    await producer.send(TOPIC, { key: 7 });
    await producer.send(TOPIC, { value: 0 });
    await expect(producer.send(TOPIC, { value: () => {} })).rejects.toThrow('value_serializer');
    expect(mock.stored()).toEqual(['{"a":1}', null, '0']);
    expect(mock.records().map(({ key }) => key && `${key}`)).toEqual([
      'events/7',
      'events/7',
      null,
    ]);
  });

  test('refuses misuse, naming it', async () => {
    const mock = mockCluster();
    const producer = producerFor(mock);
    for (const [record, text] of [
      [Buffer.from('bare'), 'record must be'],
      [{}, 'a key or a value'],
      [{ key: 'k', value: undefined }, 'value is undefined'],
      [{ value: 5 }, 'value must be'],
      [{ value: '', timestamp: 5 }, '"timestamp"'],
      [{ value: '', timestamp_ms: -1 }, 'timestamp_ms'],
      [{ value: '', partition: -1 }, 'partition'],
      [{ value: '', headers: ['ab'] }, 'headers'],
    ]) {
      await expect(producer.send(TOPIC, record)).rejects.toThrow(text);
    }
    await expect(producer.send('a b', { value: '' })).rejects.toThrow('topic must be');
    await expect(producer.send(TOPIC, { value: '', partition: 1 })).rejects.toMatchObject({
      code: k.RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION,
    });
    await producer.close();
    await expect(producer.send(TOPIC, { value: '' })).rejects.toThrow(IllegalStateError);
    expect(mock.stored()).toEqual([]);
  });
});

describe('options', () => {
  test("have kafka-python's defaults", async () => {
    const batches = await batchesFor({}, Array(100).fill('x'.repeat(1000)));
    expect(batches[0]).toMatchObject({
      acks: -1,
      codec: 'none',
      timeoutMs: 30_000,
      isIdempotent: true,
    });
    expect(batches[0].clientId).toMatch(/^kafka-python-producer-\d+$/);
    expect(Math.max(...batches.map(({ count }) => count))).toBe(16);
  });

  test.each([
    [{ acks: 0 }, { acks: 0 }],
    [{ acks: 1 }, { acks: 1, isIdempotent: false }],
    [{ enable_idempotence: false }, { acks: -1, isIdempotent: false }],
    [{ acks: 'all' }, { acks: -1 }],
    [{ enable_idempotence: true }, { acks: -1, isIdempotent: true }],
    [{ conf: { 'enable.idempotence': true } }, { acks: -1, isIdempotent: true }],
    [{ acks: 0, conf: { 'request.required.acks': 1 } }, { acks: 1 }],
    [
      { client_id: 'mine', request_timeout_ms: 40_000 },
      { clientId: 'mine', timeoutMs: 40_000 },
    ],
    [{ request_timeout_ms: 1_000_000 }, { timeoutMs: 900_000 }],
    [{ request_timeout_ms: 40_000.5 }, { timeoutMs: 40_001 }],
    ...['gzip', 'snappy', 'lz4', 'zstd']
      .filter(hasCodec)
      .map((codec) => [{ compression_type: codec }, { codec }]),
  ])('%j reaches the broker', async (options, expected) => {
    expect(await batchesFor(options, ['x'.repeat(1000)])).toMatchObject([expected]);
  });

  test.each([
    { max_request_size: 2 ** 31 - 1, batch_size: 2 ** 40, buffer_memory: 2 ** 63 },
    { linger_ms: 1e7, retries: 2 ** 63, retry_backoff_ms: 1e6 },
    { max_block_ms: Infinity, delivery_timeout_ms: Infinity, request_timeout_ms: Infinity },
    { max_in_flight_requests_per_connection: 2 ** 31, connections_max_idle_ms: -1 },
    { client_id: '', ssl_cafile: '', ssl_password: '', sasl_plain_username: '' },
    { api_version: [0, 10, 1], api_version_auto_timeout_ms: 2000, metadata_max_age_ms: 1e9 },
    { reconnect_backoff_ms: 60_000, send_buffer_bytes: 131_072, receive_buffer_bytes: null },
    { reconnect_backoff_max_ms: 0, allow_auto_create_topics: false },
  ])('%p is taken, as by kafka-python', async (options) => {
    expect(await batchesFor(options)).toMatchObject([{ count: 1 }]);
  });

  test('a tiny max_request_size holds', async () => {
    const producer = producerFor(mockCluster(), { max_request_size: 200 });
    const [large, small] = sendAll(producer, ['x'.repeat(201), 'x'.repeat(100)]);
    await expect(large).rejects.toThrow(MessageSizeTooLargeError);
    expect(await small).toMatchObject({ offset: 0 });
  });

  test('acks 0 gives no offset', async () => {
    const producer = producerFor(mockCluster(), { acks: 0 });
    expect(await producer.send(TOPIC, { value: '' })).toMatchObject({ offset: -1 });
  });

  test.each([
    [0, 1],
    [500, 4],
  ])('batch_size %i holds %i records of 100 bytes', async (batch_size, count) => {
    const batches = await batchesFor(
      { batch_size, linger_ms: NEVER_MS },
      Array(12).fill('x'.repeat(95)),
    );
    expect(batches.map((batch) => batch.count)).toEqual(Array(12 / count).fill(count));
  });

  test('records that arrive together batch without lingering', async () => {
    const tap = await mockCluster().tap();
    const producer = producerFor(tap);
    await producer.send(TOPIC, { value: 'connects' });
    // The tap runs on this thread, so no answer comes while these are sent.
    await Promise.all(sendAll(producer, numbers(500)));
    expect(tap.batches().length).toBeLessThan(100);
  });

  test('linger_ms holds a batch until a flush', async () => {
    const mock = mockCluster();
    const producer = producerFor(mock, { linger_ms: NEVER_MS });
    await producer.partitions_for(TOPIC);
    expect(await isPending(producer.send(TOPIC, { value: 'held' }))).toBe(true);
    expect(mock.stored()).toEqual([]);
    await producer.flush();
    expect(mock.stored()).toEqual(['held']);
  });

  test.each([
    [undefined, 5, ['value']],
    [0, 1, []],
    [2, 3, []],
    [2, 2, ['value']],
    [Infinity, 5, ['value']],
  ])('retries %p, after %i errors, stores %j', async (retries, errors, stored) => {
    const mock = mockCluster();
    mock.fail(k.RD_KAFKAP_Produce, ...Array(errors).fill(RETRIABLE));
    const sent = producerFor(mock, { retries, retry_backoff_ms: 0 }).send(TOPIC, {
      value: 'value',
    });
    expect(
      await sent.then(
        () => 0,
        ({ code }) => code,
      ),
    ).toBe(stored.length ? 0 : RETRIABLE);
    expect(mock.stored()).toEqual(stored);
  });

  test('retry_backoff_ms delays a retry', async () => {
    const mock = mockCluster();
    mock.fail(k.RD_KAFKAP_Produce, RETRIABLE);
    const producer = producerFor(mock, { retries: 1, retry_backoff_ms: NEVER_MS });
    producer.send(TOPIC, { value: '' });
    await expect(producer.flush(0.3)).rejects.toThrow(KafkaTimeoutError);
    expect(mock.stored()).toEqual([]);
  });

  test('one request in flight keeps order across a retry', async () => {
    const mock = mockCluster();
    mock.fail(k.RD_KAFKAP_Produce, RETRIABLE);
    const options = { retries: 1, retry_backoff_ms: 1, batch_size: 0 };
    const producer = producerFor(mock, { ...options, max_in_flight_requests_per_connection: 1 });
    await Promise.all(sendAll(producer, numbers(10)));
    expect(mock.stored()).toEqual(numbers(10));
  });

  test('a send waits for buffer_memory, in order, with the bytes that it was given', async () => {
    const mock = mockCluster();
    const producer = producerFor(mock, { buffer_memory: 25, linger_ms: NEVER_MS });
    const value = Buffer.alloc(10);
    for (let i = 0; i < 30; i++) producer.send(TOPIC, { value: value.fill(i) });
    expect(producer.metrics()['producer-metrics']['buffer-available-bytes']).toBe(5);
    await producer.flush();
    expect(mock.records().map(({ payload }) => String(payload[9]))).toEqual(numbers(30));
  });

  test.each([[0], [5000], [undefined]])('max_block_ms %p ends that wait', async (max_block_ms) => {
    jest.useFakeTimers();
    const mock = mockCluster();
    mock.down();
    const producer = producerFor(mock, { buffer_memory: 10, max_block_ms });
    const fits = producer.send(TOPIC, { key: 'four', value: 'sixsix' });
    const blocked = producer.send(TOPIC, { key: 'k' });
    const failures = () => producer.metrics()['producer-metrics']['record-error-total'];
    if (max_block_ms !== 0) {
      await jest.advanceTimersByTimeAsync((max_block_ms ?? 60_000) - 1);
      expect(failures()).toBe(0);
    }
    await jest.advanceTimersByTimeAsync(1);
    await expect(blocked).rejects.toThrow(KafkaTimeoutError);
    mock.up();
    await fits;
    expect(mock.stored()).toEqual(['sixsix']);
  });

  test.each(['buffer_memory', 'max_request_size'])('%s refuses a larger record', async (name) => {
    const producer = producerFor(mockCluster(), { [name]: 2000 });
    const [large, small] = sendAll(producer, ['x'.repeat(2001), 'x'.repeat(1900)]);
    await expect(large).rejects.toThrow(MessageSizeTooLargeError);
    expect(await small).toMatchObject({ offset: 0 });
  });

  test('delivery_timeout_ms fails what cannot be sent, with one warning', async () => {
    const mock = mockCluster();
    mock.down();
    const producer = producerFor(mock, { delivery_timeout_ms: 20 });
    const [, looked] = sendAll(producer, ['never looked at', 'looked at late']);
    await producer.flush();
    await expect(looked).rejects.toThrow(KafkaTimeoutError);
    expect(warn.mock.calls).toEqual([[expect.stringContaining('"events"'), expect.any(String)]]);
  });

  test.each([
    [{ linger: 5 }, '"linger"'],
    [{ bootstrap_servers: [] }, 'bootstrap_servers'],
    [{ acks: 2 }, 'acks'],
    [{ retries: -1 }, 'retries'],
    [{ batch_size: '16384' }, 'batch_size'],
    [{ linger_ms: -1 }, 'linger_ms'],
    [{ request_timeout_ms: 0 }, 'request_timeout_ms'],
    [{ linger_ms: 200, delivery_timeout_ms: 100 }, /delivery_timeout_ms.*linger_ms/],
    [{ buffer_memory: 0 }, 'buffer_memory'],
    [{ max_block_ms: NaN }, 'max_block_ms'],
    [{ compression_type: 'brotli' }, 'compression_type'],
    [{ value_serializer: 'json' }, 'value_serializer'],
    [{ enable_idempotence: true, acks: 1 }, 'enable_idempotence'],
    [{ sasl_mechanism: 'AWS_MSK_IAM' }, 'sasl_mechanism'],
    [{ security_protocol: 'SASL_SSL' }, 'sasl_mechanism'],
    [{ sasl_kerberos_name: 'kafka/host@REALM' }, 'sasl_kerberos_name'],
    [{ security_protocol: 'SASL_SSL', sasl_mechanism: 'PLAIN' }, 'sasl_plain_username'],
    [{ security_protocol: 'SSL', ssl_cafile: '/no/such/file' }, 'ssl_cafile'],
    [{ sasl_oauth_token_provider: {} }, 'sasl_oauth_token_provider'],
    [{ conf: { 'no.such': 1 } }, 'no.such'],
  ])('%j is refused by name', (options, text) => {
    expect(() => producerFor(mockCluster(), options)).toThrow(text);
  });
});

test('flush does not wait for later records', async () => {
  const mock = mockCluster({ brokers: 2, partitions: 2 });
  mock.down(2);
  const producer = producerFor({ address: mock.address.split(',')[0] });
  producer.send(TOPIC, { value: 'before', partition: 0 });
  const flushed = producer.flush();
  const later = producer.send(TOPIC, { value: 'after', partition: 1 });
  await flushed;
  expect(mock.stored(0)).toEqual(['before']);
  expect(await isPending(later)).toBe(true);
});

test('close sends what is buffered or, after its timeout, fails it', async () => {
  const mock = mockCluster();
  const patient = producerFor(mock, { linger_ms: NEVER_MS });
  patient.send(TOPIC, { value: 'sent' });
  await patient.close();
  expect(mock.stored()).toEqual(['sent']);

  mock.down();
  const hasty = producerFor(mock, { buffer_memory: 6 });
  const left = sendAll(hasty, ['queued', 'waits']);
  await hasty.close(0.01);
  for (const sent of left) {
    await expect(sent).rejects.toThrow(KafkaError);
    await expect(sent).rejects.toMatchObject({ status: k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED });
  }
});

test('partitions_for gives the ids, or the reason why not', async () => {
  const mock = mockCluster({ partitions: 3 });
  const producer = producerFor(mock);
  expect(await producer.partitions_for(TOPIC)).toEqual(new Set([0, 1, 2]));
  const code = k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
  k.rd_kafka_mock_topic_set_error(mock.cluster, TOPIC, code);
  await expect(producer.partitions_for(TOPIC)).rejects.toMatchObject({ code });
  mock.down();
  const impatient = producerFor(mock, { max_block_ms: 10 });
  await expect(impatient.partitions_for(TOPIC)).rejects.toThrow(KafkaTimeoutError);
});

test('metrics count outcomes, and forget rates after two windows', async () => {
  jest.useFakeTimers();
  const producer = producerFor(mockCluster(), { buffer_memory: 100 });
  await Promise.allSettled(sendAll(producer, ['x'.repeat(10), 'x'.repeat(30), 'x'.repeat(101)]));
  jest.advanceTimersByTime(40_000);
  const totals = { 'record-send-total': 2, 'record-error-total': 1 };
  const figures = {
    ...totals,
    'record-send-rate': 2 / 40,
    'record-error-rate': 1 / 40,
    'byte-rate': 1,
    'record-size-avg': 20,
    'record-size-max': 30,
  };
  expect(producer.metrics()).toEqual({
    'producer-metrics': { ...figures, 'buffer-available-bytes': 100 },
    'producer-topic-metrics.events': figures,
  });
  jest.advanceTimersByTime(20_000);
  expect(producer.metrics()['producer-metrics']).toMatchObject({
    ...totals,
    'record-send-rate': 0,
    'record-size-avg': 0,
  });
});
