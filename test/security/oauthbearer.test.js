const { setTimeout: sleep } = require('node:timers/promises');
const k = require('rdkafka-shim');
const { disclosures, refreshingWith } = require('../support/secrets');
const { TOPIC, gatewayWith, logged, newProducer } = require('./fixture');

const TOKEN = 'a-secret-token.with.parts';
const HOUR_MS = 3_600_000;

const acceptUnlessBad = () => (message) =>
  message.includes('Bearer bad') ? { reply: '{"status":"invalid_token"}', more: true } : {};

async function connect(configure, properties, sessionMs) {
  const sasl = { mechanism: 'OAUTHBEARER', begin: acceptUnlessBad, sessionMs };
  const gateway = await gatewayWith({ sasl });
  const producer = newProducer(
    {
      'bootstrap.servers': gateway.address,
      'security.protocol': 'sasl_plaintext',
      'sasl.mechanism': 'OAUTHBEARER',
      ...properties,
    },
    configure,
  );
  return { gateway, producer };
}

function setToken(rk, value = TOKEN, lifeMs = HOUR_MS, extensions = [], errstr = null) {
  const expiry = Date.now() + lifeMs;
  const count = extensions.length;
  return k.rd_kafka_oauthbearer_set_token(rk, value, expiry, 'user', extensions, count, errstr);
}

test('the callback gets its config and opaque, and its token is presented', async () => {
  const refresh = jest.fn((rk) => setToken(rk, `${TOKEN}\n`, HOUR_MS, ['pool', 'p 1', 'x', '']));
  const { gateway, producer } = await connect(
    (conf) => {
      refreshingWith(refresh)(conf);
      k.rd_kafka_conf_set_opaque(conf, 'opaque');
    },
    { 'sasl.oauthbearer.config': 'secret-config', debug: 'all', 'statistics.interval.ms': 10 },
  );
  expect(refresh).not.toHaveBeenCalled();
  k.rd_kafka_poll(producer.rk, 0);
  expect(refresh.mock.calls).toEqual([[producer.rk, 'secret-config', 'opaque']]);

  expect(await producer.deliver(TOPIC)).toBe(0);
  expect(gateway.saslMessages).toEqual([`n,,\x01auth=Bearer ${TOKEN}\x01pool=p 1\x01x=\x01\x01`]);
  expect(refresh).toHaveBeenCalledTimes(1);
  expect(disclosures(producer)).not.toMatch(/a-secret-token|secret-config/);
});

test('a token may be set with no callback, and nothing connects before', async () => {
  const { gateway, producer } = await connect();
  producer.sendTo(TOPIC, 'value');
  await k.rd_kafka_flush_async(producer.rk, 50);
  expect(gateway.accepted).toEqual([]);
  expect(setToken(producer.rk)).toBe(0);
  expect(await k.rd_kafka_flush_async(producer.rk, 50_000)).toBe(0);
  expect(producer.reports).toMatchObject([{ err: 0 }]);
});

test('a blocking call refreshes as often as it must', async () => {
  const refresh = jest.fn((rk) => {
    if (refresh.mock.calls.length === 3) throw new Error('third refresh');
    setToken(rk, TOKEN, 300);
  });
  const { producer } = await connect(refreshingWith(refresh));
  producer.sendTo(TOPIC, 'value');
  // The gateway cannot answer while this thread is blocked.
  expect(() => k.rd_kafka_flush(producer.rk, 50_000)).toThrow('third refresh');
});

test('a renewed session presents the new token', async () => {
  let count = 0;
  const refresh = (rk) => setToken(rk, `token${++count}`, 400);
  const { gateway, producer } = await connect(refreshingWith(refresh), {}, 400);
  const isRenewed = () => gateway.conversations.some((messages) => new Set(messages).size > 1);
  while (!isRenewed()) expect(await producer.deliver(TOPIC)).toBe(0);
  expect(gateway.violations).toBe(0);
});

test.each([
  ['is told', (rk) => k.rd_kafka_oauthbearer_set_token_failure(rk, 'vault is shut')],
  ['rejects', () => Promise.reject(new Error('vault is shut'))],
])('a refresh that %s of a failure is reported and repeated', async (name, fail) => {
  const later = (rk) => sleep(5).then(() => setToken(rk));
  const { producer } = await connect(refreshingWith(jest.fn(later).mockImplementationOnce(fail)));
  expect(await producer.deliver(TOPIC)).toBe(0);
  expect(producer.errors).toEqual([
    { err: k.RD_KAFKA_RESP_ERR__AUTHENTICATION, reason: expect.stringContaining('vault is shut') },
  ]);
});

test('a promise that settles after destroy does no harm', async () => {
  let reject;
  const { producer } = await connect(refreshingWith(() => new Promise((_, no) => (reject = no))));
  await producer.pollUntilAsync(() => reject);
  k.rd_kafka_destroy(producer.rk);
  reject(new Error('late'));
  await sleep(1);
  expect(producer.errors).toEqual([]);
});

test('a refused token is named', async () => {
  const { producer } = await connect(refreshingWith((rk) => setToken(rk, 'bad')));
  expect(await producer.failure(TOPIC)).toEqual({
    err: k.RD_KAFKA_RESP_ERR__AUTHENTICATION,
    reason: expect.stringContaining('invalid_token'),
  });
  expect(logged()).toEqual([]);
});

test('background callbacks need no polling', async () => {
  const configure = refreshingWith((rk) => setToken(rk));
  const { producer: unprepared } = await connect(configure);
  const error = k.rd_kafka_sasl_background_callbacks_enable(unprepared.rk);
  expect(k.rd_kafka_error_code(error)).toBe(k.RD_KAFKA_RESP_ERR__NOT_CONFIGURED);

  const { producer } = await connect((conf) => {
    configure(conf);
    k.rd_kafka_conf_enable_sasl_queue(conf, 1);
  });
  expect(k.rd_kafka_sasl_background_callbacks_enable(producer.rk)).toBeNull();
  producer.sendTo(TOPIC, 'value');
  while (logged().length === 0) await sleep(5);
});

test('calls that serve no other callback refresh too', async () => {
  const refresh = jest.fn((rk) => setToken(rk));
  const transactional = { 'transactional.id': 'id' };
  const { producer } = await connect(refreshingWith(refresh), transactional);
  k.rd_kafka_init_transactions(producer.rk, 1);
  expect(refresh).toHaveBeenCalledTimes(1);

  const { producer: awaiting } = await connect(refreshingWith(refresh));
  const rkt = k.rd_kafka_topic_new(awaiting.rk, TOPIC, null);
  const sending = k.rd_kafka_produce_async(rkt, 0, 0, 'value', -1, null, 0, null);
  await expect(sending).resolves.toMatchObject({ offset: 0 });
});

test('an attached handle gets a token while the owner makes no call', async () => {
  const { producer } = await connect(refreshingWith((rk) => setToken(rk)));
  const attached = k.rd_kafka_attach(k.rd_kafka_share(producer.rk), null);
  const rkt = k.rd_kafka_topic_new(attached, TOPIC, null);
  k.rd_kafka_produce(rkt, 0, k.RD_KAFKA_MSG_F_COPY, 'value', -1, null, 0, null);
  await k.rd_kafka_flush_async(attached, 50_000);
  k.rd_kafka_destroy(attached);
  expect(logged().map(String)).toEqual(['value']);
});

test('a refresh may destroy the producer', async () => {
  const { producer } = await connect(
    refreshingWith((rk) => k.rd_kafka_destroy(rk)),
    { 'queue.drain.timeout.ms': 0 },
  );
  producer.sendTo(TOPIC, 'value');
  expect(k.rd_kafka_flush(producer.rk, 50_000)).toBe(k.RD_KAFKA_RESP_ERR__DESTROY);
});

test('unsecured tokens are made from the config, with no polling', async () => {
  const { gateway, producer } = await connect(undefined, {
    'enable.sasl.oauthbearer.unsecure.jwt': true,
    'sasl.oauthbearer.config': ' principal=ann  scope=a,b lifeSeconds=600 extension_trace=1',
  });
  producer.sendTo(TOPIC, 'value');
  while (logged().length === 0) await sleep(5);
  const [, bearer, extension] = gateway.saslMessages[0].split('\x01');
  const claims = JSON.parse(Buffer.from(bearer.split('.')[1], 'base64url'));
  expect([claims.sub, claims.scope, extension]).toEqual(['ann', ['a', 'b'], 'trace=1']);
  expect(claims.exp - claims.iat).toBeCloseTo(600);
});

test.each([
  [/not empty/, '', HOUR_MS, []],
  [/printable/, `${TOKEN}\x01auth=other`, HOUR_MS, []],
  [/expired/, TOKEN, -1, []],
  [/even/, TOKEN, HOUR_MS, ['name']],
  [/"auth"/, TOKEN, HOUR_MS, ['auth', 'x']],
  [/letters/, TOKEN, HOUR_MS, [TOKEN, 'x']],
  [/printable/, TOKEN, HOUR_MS, ['name', `${TOKEN}\x01`]],
])('rd_kafka_oauthbearer_set_token refuses with %s', async (pattern, ...token) => {
  const { producer } = await connect();
  const errstr = k.cell('');
  expect(setToken(producer.rk, ...token, errstr)).toBe(k.RD_KAFKA_RESP_ERR__INVALID_ARG);
  expect(errstr.value).toMatch(pattern);
  expect(errstr.value).not.toContain(TOKEN);
});

test('tokens and passwords are kept to their own mechanisms', async () => {
  const { rk } = newProducer();
  expect(setToken(rk)).toBe(k.RD_KAFKA_RESP_ERR__STATE);
  expect(k.rd_kafka_oauthbearer_set_token_failure(rk, 'why')).toBe(k.RD_KAFKA_RESP_ERR__STATE);
  const { gateway, producer } = await connect();
  setToken(producer.rk);
  expect(k.rd_kafka_sasl_set_credentials(producer.rk, 'user', 'password')).toBeNull();
  await producer.deliver(TOPIC);
  expect(gateway.saslMessages).toEqual([expect.stringContaining(TOKEN)]);
});
