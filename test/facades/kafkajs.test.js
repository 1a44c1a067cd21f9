// What a mock cluster can show. test/kafka/kafkajs.test.js compares with KafkaJS on real Kafka.
const { AsyncLocalStorage } = require('node:async_hooks');
const { subscribe, unsubscribe } = require('node:diagnostics_channel');
const { inspect } = require('node:util');
const original = require('kafkajs');
const k = require('rdkafka-shim');
const ours = require('rdkafka-shim/kafkajs');
const { makeCertificates } = require('../support/certificates');
const { hasCodec } = require('../support/codecs');
const { readBack } = require('../support/conf');
const { makeProducer, until } = require('../support/producer');
const { topicAdminOf } = require('../support/topic-admin');
const { isPending, mockCluster, numbers, TOPIC } = require('./fixture');
const { connected, HASTY, producerFor, record } = require('./kafkajs-fixture');

const { Kafka, CompressionTypes, logLevel, Partitioners } = ours;

test('names have the values and the ancestry that they have in KafkaJS', () => {
  expect(CompressionTypes).toMatchObject(original.CompressionTypes);
  expect(logLevel).toMatchObject(original.logLevel);
  const parents = (library) =>
    Object.keys(ours)
      .filter((name) => name.startsWith('KafkaJS'))
      .map((name) => [name, Object.getPrototypeOf(library[name]).name]);
  expect(parents(ours)).toEqual(parents(original));
});

test.each(Object.keys(original.Partitioners))(
  "%s, called directly, agrees with KafkaJS's",
  (name) => {
    const partitionMetadata = numbers(1009).map((id) => ({ partitionId: Number(id), leader: 1 }));
    const keys = numbers(500).map((_, index) =>
      Buffer.from(Array.from({ length: index % 41 }, (_, at) => index * 73 + at * at * 29)),
    );
    const placed = (library) => {
      const partitioner = library.Partitioners[name]();
      return keys.map((key) => partitioner({ topic: TOPIC, partitionMetadata, message: { key } }));
    };
    expect(placed(ours)).toEqual(placed(original));
  },
);

test('messages without a key pass over a partition that has no leader', () => {
  const partitioner = Partitioners.DefaultPartitioner();
  const place = (...leaders) => {
    const partitionMetadata = leaders.map((leader, partitionId) => ({ partitionId, leader }));
    return partitioner({ topic: TOPIC, partitionMetadata, message: {} });
  };
  expect(
    numbers(4)
      .map(() => place(1, -1, 1))
      .sort(),
  ).toEqual([0, 0, 2, 2]);
  expect(place(-1)).toBe(0);
});

describe('sends', () => {
  test('keep their order and their own settings, when none is awaited', async () => {
    const mock = mockCluster();
    const tap = await mock.tap();
    const producer = await connected(tap, {}, { clientId: 'mine' });
    const codecs = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
    const calls = numbers(40).map((_, index) => ({
      compression: hasCodec(codecs[index % 5]) ? index % 5 : 0,
      acks: index % 2 ? 1 : -1,
      timeout: 20_000 + index,
    }));
    const results = await Promise.all(
      calls.map((call) => producer.send({ ...record('a'.repeat(500)), ...call })),
    );
    expect(results.map(([{ baseOffset }]) => baseOffset)).toEqual(numbers(40));
    expect(tap.batches()).toMatchObject(
      calls.map(({ compression, acks, timeout }) => ({
        codec: codecs[compression],
        acks,
        timeoutMs: timeout,
        clientId: 'mine',
      })),
    );
  });

  test('keep their order through retries', async () => {
    const mock = mockCluster();
    const producer = await connected(mock, { retry: HASTY, conf: { 'batch.num.messages': 3 } });
    mock.fail(k.RD_KAFKAP_Produce, k.RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS);
    expect(await producer.send(record(...numbers(20)))).toMatchObject([{ baseOffset: '0' }]);
    expect(mock.stored()).toEqual(numbers(20));
  });

  test('do not linger, and take their codec from conf if they name none', async () => {
    const tap = await mockCluster().tap();
    const conf = { 'linger.ms': 200_000, 'message.timeout.ms': 0, 'compression.type': 'gzip' };
    const producer = await connected(tap, { idempotent: true }, { conf });
    await producer.send(record('a'.repeat(500), 'b'));
    expect(tap.batches()).toMatchObject([{ codec: 'gzip', count: 2, isIdempotent: true }]);
  });

  test('fail once their retries are spent', async () => {
    const mock = mockCluster();
    const producer = await connected(mock, { retry: HASTY });
    mock.fail(k.RD_KAFKAP_Produce, ...Array(3).fill(k.RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS));
    await expect(producer.send(record('lost'))).rejects.toMatchObject({
      name: 'KafkaJSNumberOfRetriesExceeded',
      retryCount: 2,
      status: k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED,
      cause: { type: 'NOT_ENOUGH_REPLICAS', retriable: true },
    });
    await producer.send(record('next'));
    expect(mock.stored()).toEqual(['next']);
  });

  test('reject if a part fails, and say that the rest may be stored', async () => {
    const mock = mockCluster();
    const producer = await connected(mock, { conf: { 'batch.num.messages': 1 } });
    mock.fail(k.RD_KAFKAP_Produce, k.RD_KAFKA_RESP_ERR_INVALID_RECORD);
    const status = k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED;
    await expect(producer.send(record('a', 'b'))).rejects.toMatchObject({ code: 87, status });
    expect(mock.stored()).toEqual(['b']);
  });

  test.each([
    [{ idempotent: false }, -1],
    [{ retry: { retries: 0 } }, -1],
    [{}, 1],
  ])('with %j and acks %i are not idempotent', async (config, acks) => {
    const tap = await mockCluster().tap();
    await (await connected(tap, config)).send({ ...record('a'), acks });
    expect(tap.batches()).toMatchObject([{ acks, isIdempotent: false }]);
  });

  test.each([
    [{ value: 'a', partition: 1 }, /partitions 0 to 0/],
    [{ value: 'a', partition: -1 }, /partitions 0 to 0/],
    [{ value: { n: 1 } }, /value must be/],
    [{ value: 'a', key: 7 }, /key must be/],
    [{ value: 'a', timestamp: 'noon' }, /timestamp must be/],
    [{ value: 'a', headers: { h: {} } }, /header "h" must be/],
    [{ value: 'a', timestamp: '-2' }, /timestamp must be/],
    [{ value: 'a', timestamp: new Date(NaN) }, /timestamp must be/],
    [{ value: 'a', topic: 'other' }, /names another topic/],
    [null, /Each message/],
  ])('with %p store none of their messages', async (bad, cause) => {
    const mock = mockCluster();
    const producer = await connected(mock);
    const sent = producer.send({ topic: TOPIC, messages: [{ value: 'good' }, bad] });
    await expect(sent).rejects.toThrow(ours.KafkaJSNonRetriableError);
    await expect(sent).rejects.toThrow(cause);
    await producer.send(record('next'));
    expect(mock.stored()).toEqual(['next']);
  });

  test.each([
    ['send', { ...record('a'), key: 'k' }, 'key'],
    ['send', { ...record('a'), partition: 0 }, 'partition'],
    ['send', { ...record('a'), headers: { h: 'v' } }, 'headers'],
    ['send', { ...record('a'), topicMessages: [record('b')] }, 'topicMessages'],
    ['sendBatch', record('a'), 'topic'],
    ['sendBatch', { acks: 0, topicMessages: [{ ...record('a'), acks: -1 }] }, 'acks'],
    ['sendBatch', { topicMessages: [{ ...record('a'), compression: 1 }] }, 'compression'],
  ])('by %s of %j are refused for their misplaced %s', async (call, argument, field) => {
    const mock = mockCluster();
    const producer = await connected(mock);
    await expect(producer[call](argument)).rejects.toMatchObject({
      name: 'KafkaJSNonRetriableError',
      message: expect.stringContaining(`"${field}" belongs`),
    });
    expect(mock.stored()).toEqual([]);
  });

  test('that share a batch fail only if their own record is refused', async () => {
    const mock = mockCluster();
    const { newTopic, create } = topicAdminOf(k);
    const compacted = newTopic('compacted', 1, 1, { config: { 'cleanup.policy': 'compact' } });
    expect(create(makeProducer(mock.conf).rk, [compacted])).toEqual(['NO_ERROR']);
    const producer = await connected(mock);
    const send = (key) => producer.send({ topic: 'compacted', messages: [{ key, value: key }] });
    await send('first');
    const outcomes = await Promise.allSettled(['a', null, 'b', 'c'].map(send));
    expect(outcomes.map(({ reason }) => reason?.code)).toEqual([
      undefined,
      87,
      undefined,
      undefined,
    ]);
    expect(outcomes[1].reason.status).toBe(k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED);
    expect(mock.stored(0, 'compacted')).toEqual(['first', 'a', 'b', 'c']);
  });

  test('to one topic do not wait for another that is missing', async () => {
    const mock = mockCluster();
    const producer = await connected(mock, { retry: { retries: 10_000, maxRetryTime: 10 } });
    k.rd_kafka_mock_topic_set_error(
      mock.cluster,
      'late',
      k.RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
    );
    const late = producer.send({ ...record('late'), topic: 'late' });
    await producer.send(record('prompt'));
    expect(await isPending(late)).toBe(true);
    k.rd_kafka_mock_topic_set_error(mock.cluster, 'late', 0);
    expect(await late).toMatchObject([{ topicName: 'late' }]);
  });
});

describe('values that KafkaJS takes', () => {
  test('a timestamp is stored as in KafkaJS', async () => {
    const mock = mockCluster();
    const start = Date.now();
    const given = ['0', '-1', -1, new Date(0), new Date(5), '7', 9, 0, undefined];
    const messages = given.map((timestamp) => ({ value: 'a', timestamp }));
    await (await connected(mock)).send({ topic: TOPIC, messages });
    expect(mock.records().map(({ timestamp }) => (timestamp >= start ? 'now' : timestamp))).toEqual(
      [0, -1, -1, 0, 5, 7, 9, 'now', 'now'],
    );
  });

  test.each([
    [
      { acks: '1', compression: '1' },
      { acks: 1, codec: 'gzip' },
    ],
    [
      { acks: '-1', timeout: '2000' },
      { acks: -1, timeoutMs: 2000 },
    ],
    [{ timeout: 0 }, { timeoutMs: 1 }],
    [{ timeout: 1e7 }, { timeoutMs: 900_000 }],
  ])('a send with %j', async (call, request) => {
    const tap = await mockCluster().tap();
    await (await connected(tap)).send({ ...record('a'.repeat(500)), ...call });
    expect(tap.batches()).toMatchObject([request]);
  });

  test.each([
    [{ transactionTimeout: 10_000 }, {}],
    [{}, { requestTimeout: 90_000 }],
    [{}, { requestTimeout: 1e6 }],
    [{ conf: { 'transaction.timeout.ms': 10_000 } }, {}],
    [
      { transactionTimeout: '10000', metadataMaxAge: Infinity, maxInFlightRequests: '1' },
      { requestTimeout: '30000', connectionTimeout: '3000', retry: { retries: '5' } },
    ],
  ])('a transaction with %j, %j', async (config, clientConfig) => {
    const mock = mockCluster();
    const producer = await connected(mock, { transactionalId: 'mine', ...config }, clientConfig);
    const transaction = await producer.transaction();
    await transaction.send(record('a'));
    await transaction.commit();
    expect(mock.stored()).toEqual(['a']);
  });

  test('a listener for each event', () => {
    const producer = producerFor(mockCluster());
    for (const name of Object.values(
      new original.Kafka({ brokers: [] }).producer({
        createPartitioner: original.Partitioners.DefaultPartitioner,
      }).events,
    ))
      expect(producer.on(name, () => {})).toBeInstanceOf(Function);
  });
});

describe('connecting', () => {
  test('fails when no broker answers, and can be tried again', async () => {
    const mock = mockCluster();
    mock.down();
    const brokers = async () => [mock.address];
    const producer = producerFor(mock, { retry: HASTY }, { brokers, connectionTimeout: 200 });
    await expect(producer.connect()).rejects.toMatchObject({
      name: 'KafkaJSNumberOfRetriesExceeded',
      cause: { name: 'KafkaJSConnectionError', retriable: true },
    });
    mock.up();
    await Promise.all([producer.connect(), producer.connect()]);
    expect(await producer.send(record('a'))).toHaveLength(1);
  });

  test('is ended by disconnect', async () => {
    const mock = mockCluster();
    mock.down();
    const producer = producerFor(mock, { retry: { retries: Infinity } });
    const refused = expect(producer.connect()).rejects.toThrow(/disconnected as it connected/);
    await producer.disconnect();
    await refused;
  });

  test('disconnect waits for earlier sends, refuses later ones, and leaves no thread', async () => {
    const mock = mockCluster();
    const threads = k.rd_kafka_thread_cnt();
    const { send, disconnect } = await connected(mock);
    const [sent, ended] = [send(record('earlier')), disconnect()];
    await expect(send(record('later'))).rejects.toThrow(ours.KafkaJSNonRetriableError);
    await ended;
    expect([mock.stored(), k.rd_kafka_thread_cnt()]).toEqual([['earlier'], threads]);
    expect(await sent).toHaveLength(1);
  });
});

describe('a transaction', () => {
  const CONFIG = { transactionalId: 'mine', retry: HASTY };

  test('commits the sends that were not awaited', async () => {
    const mock = mockCluster();
    const transaction = await (await connected(mock, CONFIG)).transaction();
    const sent = transaction.send(record('a'));
    await transaction.commit();
    expect([mock.stored(), await sent]).toMatchObject([['a'], [{ baseOffset: '0' }]]);
  });

  test.each([
    ['a broker refused', (mock) => mock.fail(k.RD_KAFKAP_Produce, 87), {}],
    ['was never queued', () => {}, { partition: 5 }],
  ])('cannot commit without a send that %s, and the next one works', async (_, prepare, fields) => {
    const mock = mockCluster();
    const producer = await connected(mock, CONFIG);
    const failing = await producer.transaction();
    prepare(mock);
    const sent = failing.send({ topic: TOPIC, messages: [{ value: 'a', ...fields }] });
    const [{ reason }, committed] = await Promise.allSettled([sent, failing.commit()]);
    expect(reason).toBeInstanceOf(ours.KafkaJSError);
    expect(committed.reason).toBe(reason);
    await failing.abort();
    const next = await producer.transaction();
    await next.send(record('next'));
    await next.commit();
    expect(mock.stored()).toEqual(['next']);
  });

  test('is ended by disconnect', async () => {
    const producer = await connected(mockCluster(), CONFIG);
    const transaction = await producer.transaction();
    await transaction.send(record('a'));
    await producer.disconnect();
    expect(transaction.isActive()).toBe(false);
    await expect(transaction.commit()).rejects.toThrow(/has ended/);
  });
});

describe('security', () => {
  const pki = makeCertificates();
  afterAll(() => pki.remove());
  const serving = ({ cert, key }, more) => ({ tls: { cert, key, ...more } });
  const logins = (mechanism, answer = {}) => ({ sasl: { mechanism, begin: () => () => answer } });
  const mutual = serving(pki.broker, { requestCert: true, ca: pki.ca.cert });
  const ca = [Buffer.from(pki.ca.cert)];
  const sasl = { mechanism: 'plain', username: 'user', password: 'sesame' };

  async function delivers(server, config) {
    const mock = mockCluster();
    const gateway = await mock.gateway(server);
    await (await connected(gateway, {}, config)).send(record('secured'));
    expect(mock.stored()).toEqual(['secured']);
    return gateway;
  }

  test('ssl takes a CA and a client certificate, as PEM or PKCS#12', async () => {
    await delivers(mutual, { ssl: { ca, cert: pki.client.cert, key: pki.client.key } });
    const pfx = Buffer.from(
      pki.openssl('pkcs12 -export -in client.pem -inkey client.key -passout pass:store'),
    );
    await delivers(mutual, { ssl: { ca, pfx, passphrase: 'store' } });
  });

  const { cert, key } = pki.client;
  const storeWith = (more) =>
    pki.openssl(`pkcs12 -export -in client.pem -inkey client.key -passout pass:store${more}`);
  const [bare, withCa] = [storeWith(''), storeWith(' -certfile ca.pem')];
  const encrypted = pki.openssl('pkey -in client.key -aes128 -passout pass:own');

  test.each([
    ['a pfx with its CA', { pfx: withCa, passphrase: 'store' }],
    [
      'a pfx with its CA, beside another',
      { ca: pki.otherCa.cert, pfx: withCa, passphrase: 'store' },
    ],
    ['a list of pfx', { ca, pfx: [bare], passphrase: 'store' }],
    [
      'a pfx with its own passphrase',
      { pfx: [{ buf: withCa, passphrase: 'store' }], passphrase: 'no' },
    ],
    ['lists of one', { ca, cert: [cert], key: [key] }],
    ['a key with its own passphrase', { ca, cert, key: [{ pem: encrypted, passphrase: 'own' }] }],
    ['two pairs', { ca, cert: [pki.stranger.cert, cert], key: [pki.stranger.key, key] }],
    ['empty fields', { ca, cert, key, pfx: '', passphrase: '' }],
  ])('ssl takes %s', (_, ssl) => delivers(mutual, { ssl }));

  test.each(['cert', 'key'])('ssl ignores a lone %s, unless conf has the other', async (name) => {
    const ssl = { ca, [name]: pki.client[name] };
    await delivers(serving(pki.broker), { ssl });
    const conf = name === 'cert' ? { 'ssl.key.pem': key } : { 'ssl.certificate.pem': cert };
    await delivers(mutual, { ssl, conf });
  });

  test("ssl trusts Node's roots beside the CA in a pfx, unless it has ca", async () => {
    const locations = [];
    const onConf = (conf) => locations.push(readBack(conf, 'ssl.ca.location'));
    const ssl = { pfx: withCa, passphrase: 'store' };
    const gateway = await mockCluster().gateway(mutual);
    subscribe('rdkafka-shim:new', onConf);
    try {
      for (const more of [{}, { ca }]) await connected(gateway, {}, { ssl: { ...ssl, ...more } });
    } finally {
      unsubscribe('rdkafka-shim:new', onConf);
    }
    expect(locations.map((location) => location === 'probe')).toEqual([true, false]);
  });

  test("ssl does not trust a pfx's own certificate", async () => {
    const pfx = pki.openssl('pkcs12 -export -in ca.pem -inkey ca.key -passout pass:store');
    const gateway = await mockCluster().gateway(serving(pki.broker));
    const ssl = { ca: pki.otherCa.cert, pfx, passphrase: 'store' };
    await expect(connected(gateway, { retry: HASTY }, { ssl })).rejects.toThrow(/certificate/);
  });

  test.each([
    [{ ca: 'nonsense' }, '`ssl.ca` holds no certificate'],
    [{ cert, key: encrypted }, '`ssl.key` is encrypted, and `ssl.passphrase` is not set'],
  ])('an error names the options of ssl (%#)', (ssl, text) =>
    expect(connected(mockCluster(), {}, { ssl })).rejects.toThrow(text),
  );

  test.each([
    [true, pki.broker],
    [{ ca }, pki.misnamed],
  ])('ssl verifies the broker, unless told not to (%#)', async (ssl, certificate) => {
    const gateway = await mockCluster().gateway(serving(certificate));
    await expect(connected(gateway, { retry: HASTY }, { ssl })).rejects.toThrow(/certificate/);
    expect(gateway.forwarded).toEqual([]);
    await delivers(serving(certificate), { ssl: { rejectUnauthorized: false } });
  });

  test('sasl logs in by password or by token', async () => {
    expect((await delivers(logins('PLAIN'), { sasl })).saslMessages).toEqual(['\0user\0sesame']);
    const oauthBearerProvider = async () => ({ value: 'token', extensions: { pool: 'a' } });
    const bearer = await delivers(logins('OAUTHBEARER'), {
      sasl: { mechanism: 'oauthbearer', oauthBearerProvider },
    });
    expect(bearer.saslMessages).toEqual(['n,,\x01auth=Bearer token\x01pool=a\x01\x01']);
  });

  test.each([
    ['PLAIN', sasl, /not you/],
    [
      'OAUTHBEARER',
      {
        mechanism: 'oauthbearer',
        oauthBearerProvider: () => Promise.reject(new Error('no signer')),
      },
      /no signer/,
    ],
  ])(
    'a failed %s login ends connect, and is logged without secrets',
    async (name, login, cause) => {
      const gateway = await mockCluster().gateway(logins(name, { error: 'not you' }));
      const lines = [];
      const logging = {
        logLevel: logLevel.DEBUG,
        logCreator: () => (entry) => lines.push(entry),
        conf: { debug: 'all' },
      };
      const producer = producerFor(
        gateway,
        { retry: { retries: Infinity } },
        { sasl: login, ...logging },
      );
      const error = await producer.connect().catch((thrown) => thrown);
      expect(error).toBeInstanceOf(ours.KafkaJSSASLAuthenticationError);
      expect(error.message).toMatch(cause);
      await until(() =>
        lines.some(({ label, log }) => label === 'ERROR' && cause.test(log.message)),
      );
      expect(inspect([lines, error, producer], { depth: 9, maxArrayLength: null })).not.toContain(
        'sesame',
      );
    },
  );
});

test('a request that is not answered is an event, and its send may be stored', async () => {
  const mock = mockCluster();
  const producer = await connected(mock, { retry: { retries: 0 } }, { requestTimeout: 2000 });
  await producer.send(record('answered'));
  const events = [];
  producer.on(producer.events.REQUEST_TIMEOUT, ({ payload }) => events.push(payload));
  k.rd_kafka_mock_broker_set_rtt(mock.cluster, 1, 60_000);
  await expect(producer.send(record('unanswered'))).rejects.toMatchObject({
    status: k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED,
    cause: { name: 'KafkaJSRequestTimeoutError' },
  });
  expect(await until(() => events[0])).toMatchObject({ apiName: 'Produce', broker: mock.address });
});

test("an interceptor reaches a producer's conf, and runs in its sender's context", async () => {
  const mock = mockCluster();
  const storage = new AsyncLocalStorage();
  const seen = [];
  const onSend = () => (seen.push(storage.getStore()), 0);
  const onNew = (rk) => k.rd_kafka_interceptor_add_on_send(rk, 'test', onSend, null);
  const onConf = (conf) => k.rd_kafka_conf_interceptor_add_on_new(conf, 'test', onNew, null);
  subscribe('rdkafka-shim:new', onConf);
  const producer = await connected(mock).finally(() => unsubscribe('rdkafka-shim:new', onConf));
  await Promise.all([...'ab'].map((name) => storage.run(name, () => producer.send(record(name)))));
  expect(seen).toEqual(['a', 'b']);
});

test('a listener that throws is logged, on the console by default', async () => {
  const error = jest.spyOn(console, 'error').mockImplementation(() => {});
  const producer = producerFor(mockCluster(), {}, { logLevel: logLevel.ERROR });
  producer.on(producer.events.CONNECT, () => Promise.reject(new Error('from the listener')));
  await producer.connect();
  const [line] = await until(() => error.mock.calls[0]);
  error.mockRestore();
  expect(JSON.parse(line)).toMatchObject({
    level: 'ERROR',
    message: '[Producer] A listener failed: from the listener',
  });
});

test.each([
  [{ socketFactory() {} }, {}, 'socketFactory'],
  [{ enforceRequestTimeout: false }, {}, 'enforceRequestTimeout'],
  [{ reauthenticationThreshold: 1 }, {}, 'reauthenticationThreshold'],
  [{ requestTimeout: 'soon' }, {}, 'requestTimeout'],
  [{ ssl: { servername: 'other' } }, {}, 'servername'],
  [{ ssl: { checkServerIdentity() {} } }, {}, 'checkServerIdentity'],
  [{ ssl: { minVersion: 'TLSv1.3' } }, {}, 'minVersion'],
  [{ sasl: { mechanism: 'aws' } }, {}, 'aws'],
  [{ sasl: { mechanism: 'own', authenticationProvider() {} } }, {}, 'authenticationProvider'],
  [{ sasl: { mechanism: 'plain', username: 'user' } }, {}, 'sasl.password'],
  [{ retry: { factor: 0.5 } }, {}, 'retry.factor'],
  [{}, { retry: { multiplier: 3 } }, 'retry.multiplier'],
  [{}, { maxInFlightRequests: 0 }, 'maxInFlightRequests'],
  [{}, { transactionalId: 'a', transactionTimeout: 1 }, 'transactionTimeout'],
  [{}, { createPartitioner: () => 1 }, 'createPartitioner'],
  [{}, { linger: 1 }, 'linger'],
  [{}, { conf: { partitioner: 'random' } }, 'partitioner'],
  [{ conf: { 'transactional.id': 'a' } }, {}, 'transactional.id'],
])('%p, %p is refused by name', (clientConfig, producerConfig, name) => {
  expect(() => new Kafka({ brokers: [], ...clientConfig }).producer(producerConfig)).toThrow(name);
});

test.each(['consumer', 'admin'])('%s says to keep KafkaJS', (call) => {
  expect(() => new Kafka({ brokers: [] })[call]({})).toThrow(
    `keep the "kafkajs" package for ${call}()`,
  );
});
