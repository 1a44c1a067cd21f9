const { createHash, createHmac, pbkdf2Sync } = require('node:crypto');
const k = require('rdkafka-shim');
const { disclosures } = require('../support/secrets');
const { TOPIC, gatewayWith, logged, newProducer, plaintextAddress } = require('./fixture');

const PASSWORD = 'pässword, with=signs';
const AUTHENTICATION = k.RD_KAFKA_RESP_ERR__AUTHENTICATION;

const plainServer = () => (message) =>
  message.endsWith(`\0${PASSWORD}`) ? {} : { error: `Invalid login:\n${message.split('\0')[2]}` };

// RFC 5802's server. `tamper` may change each of its two messages.
function scramServer(hash, tamper = (message) => message) {
  const hmac = (key, text) => createHmac(hash, key).update(text).digest();
  const salted = pbkdf2Sync(PASSWORD, 'salt', 4096, hash === 'sha256' ? 32 : 64, hash);
  return () => {
    let opening;
    return (message) => {
      if (!opening) {
        const challenge = `r=${message.split(',r=')[1]}server,s=${btoa('salt')},i=4096`;
        opening = `${message.slice(3)},${challenge}`;
        return { reply: tamper(challenge), more: true };
      }
      const [bare, proof] = message.split(',p=');
      const clientKey = hmac(salted, 'Client Key');
      const signature = hmac(createHash(hash).update(clientKey).digest(), `${opening},${bare}`);
      if (proof !== clientKey.map((byte, i) => byte ^ signature[i]).toString('base64'))
        return { error: 'Invalid credentials' };
      const verifier = hmac(hmac(salted, 'Server Key'), `${opening},${bare}`);
      return { reply: tamper(`v=${verifier.toString('base64')}`) };
    };
  };
}

const SERVERS = {
  PLAIN: plainServer,
  'SCRAM-SHA-256': scramServer('sha256'),
  'SCRAM-SHA-512': scramServer('sha512'),
};

async function connect(mechanism, properties, server) {
  const gateway = await gatewayWith({ sasl: { mechanism, begin: SERVERS[mechanism], ...server } });
  const producer = newProducer({
    'bootstrap.servers': gateway.address,
    'security.protocol': 'sasl_plaintext',
    'sasl.mechanism': mechanism.toLowerCase(),
    'sasl.username': 'a,b=c',
    'sasl.password': PASSWORD,
    ...properties,
  });
  return { gateway, producer };
}

const TALKATIVE = { debug: 'all', 'statistics.interval.ms': 10 };

test.each([
  ['PLAIN', `\0a,b=c\0${PASSWORD}`],
  ['SCRAM-SHA-256', /^n,,n=a=2Cb=3Dc,r=[^,]{32}$/],
  ['SCRAM-SHA-512', /^n,,n=a=2Cb=3Dc,r=[^,]{32}$/],
])('%s logs in', async (mechanism, firstMessage) => {
  const { gateway, producer } = await connect(mechanism, TALKATIVE);
  expect(await producer.deliver(TOPIC)).toBe(0);
  expect(gateway.saslMessages[0]).toMatch(firstMessage);
  expect(logged().map(String)).toEqual(['value']);
  expect(disclosures(producer)).not.toContain(PASSWORD);
});

test.each(Object.keys(SERVERS))('%s names a wrong password, and takes a new one', async (name) => {
  const wrong = 'the-wrong-password';
  const { gateway, producer } = await connect(name, { ...TALKATIVE, 'sasl.password': wrong });
  expect(await producer.failure(TOPIC)).toEqual({
    err: AUTHENTICATION,
    reason: expect.stringMatching(`SASL ${name} authentication failed: Invalid .*$`),
  });
  expect(logged()).toEqual([]);

  expect(k.rd_kafka_sasl_set_credentials(producer.rk, 'user', PASSWORD)).toBeNull();
  expect(await k.rd_kafka_flush_async(producer.rk, 50_000)).toBe(0);
  expect([producer.reports, gateway.violations]).toMatchObject([[{ err: 0 }], 0]);
  for (const secret of [wrong, PASSWORD]) expect(disclosures(producer)).not.toContain(secret);
});

test('PLAIN takes a success that carries data', async () => {
  const begin = () => () => ({ reply: 'welcome' });
  const { producer } = await connect('PLAIN', {}, { begin });
  expect(await producer.deliver(TOPIC)).toBe(0);
  expect(producer.errors).toEqual([]);
});

test('a refused login is not repeated before its backoff', async () => {
  const { gateway, producer } = await connect('PLAIN', {
    'sasl.password': 'wrong',
    'reconnect.backoff.ms': 600_000,
    'reconnect.backoff.max.ms': 600_000,
  });
  await producer.failure(TOPIC);
  await k.rd_kafka_flush_async(producer.rk, 200);
  expect(gateway.accepted).toHaveLength(1);
});

test.each([
  [/signature is wrong/, /^v=.{8}/, 'v=AAAAAAAA'],
  [/signature is wrong/, /^v=.*/, ''],
  [/answered other-error/, /^v=.*/, 'e=other-error'],
  [/nonce does not extend/, /^r=/, 'r=x'],
  [/nonce does not extend/, 'server', ''],
  [/iteration count/, 'i=4096', 'i=1'],
  [/iteration count/, 'i=4096', 'i=99999999999'],
  [/malformed/, ',s=', ',s=!'],
  [/malformed/, /^r=/, 'm=needed,r='],
  [/too long/, 'server', 's'.repeat(5000)],
])('SCRAM refuses a broker with %s (%#)', async (pattern, part, replacement) => {
  const begin = scramServer('sha256', (message) => message.replace(part, replacement));
  const { producer } = await connect('SCRAM-SHA-256', {}, { begin });
  expect(await producer.failure(TOPIC)).toEqual({
    err: AUTHENTICATION,
    reason: expect.stringMatching(pattern),
  });
  expect(logged()).toEqual([]);
});

test('a mismatch with the listener is named', async () => {
  const mismatches = [
    [/only: PLAIN/, { 'sasl.mechanism': 'SCRAM-SHA-512' }],
    [/does not offer SASL/, { 'bootstrap.servers': plaintextAddress() }],
    [/needs SASL/, { 'security.protocol': 'plaintext' }],
  ];
  for (const [pattern, properties] of mismatches) {
    const { producer } = await connect('PLAIN', properties);
    await producer.failure(TOPIC, pattern);
  }
  expect(logged()).toEqual([]);
});

test('a session is renewed on its connection under load, with nothing lost', async () => {
  const { gateway, producer } = await connect('SCRAM-SHA-256', {}, { sessionMs: 100 });
  let sent = 0;
  await producer.pollUntilAsync(() => {
    for (let i = 0; i < 5; i++) producer.sendTo(TOPIC, String(sent++));
    return gateway.conversations.some((messages) => messages.length >= 6);
  });
  expect(await k.rd_kafka_flush_async(producer.rk, 50_000)).toBe(0);

  expect(logged().map(Number)).toEqual([...Array(sent).keys()]);
  expect([gateway.violations, producer.errors]).toEqual([0, []]);
});

test('another user needs another connection', async () => {
  const { gateway, producer } = await connect('PLAIN', {}, { sessionMs: 50 });
  await producer.deliver(TOPIC);
  k.rd_kafka_sasl_set_credentials(producer.rk, 'other', PASSWORD);
  while (gateway.saslMessages.length < 2) expect(await producer.deliver(TOPIC)).toBe(0);
  expect(gateway.conversations.filter((messages) => new Set(messages).size > 1)).toEqual([]);
  expect(producer.errors).toEqual([]);
});

test.each([
  [null, 'password'],
  ['user', ''],
  ['user', 'pass\0word'],
])('rd_kafka_sasl_set_credentials refuses %j, %j', async (username, password) => {
  const { producer } = await connect('PLAIN');
  const error = k.rd_kafka_sasl_set_credentials(producer.rk, username, password);
  expect(k.rd_kafka_error_code(error)).toBe(k.RD_KAFKA_RESP_ERR__INVALID_ARG);
});
