// One broker with a listener for each way of connecting, and for each way of getting it wrong.
const { once } = require('node:events');
const { createServer } = require('node:http');
const k = require('rdkafka-shim');
const {
  brokerTlsProperties,
  keyStoreProperties,
} = require('../../out/test/support/real-kafka/certificates');
const { needsZooKeeper } = require('../../out/test/support/real-kafka/releases');
const { array, int8, request, string } = require('../../out/test/support/real-kafka/request');
const { waitUntil } = require('../../out/test/support/real-kafka/wait');
const { assertionProperties, pemOf, startTokenEndpoint } = require('../support/assertions');
const { makeCertificates } = require('../support/certificates');
const { createTopic, readBack, release, startCluster } = require('../support/kafka');
const { producersWith } = require('../support/producer');
const { MECHANISMS, saslProperties } = require('../support/sasl-listener');
const { mountSecret } = require('../support/secret-volume');
const { disclosures, refreshingWith, unsignedToken } = require('../support/secrets');

const PASSWORD = 'kafka-test-password';
const SESSION_MS = 2000;
const LISTENERS = {
  TLS: 'SSL',
  MUTUAL: 'SSL',
  EXPIRED: 'SSL',
  MISNAMED: 'SSL',
  LOGIN: 'SASL_PLAINTEXT',
  BOTH: 'SASL_SSL',
  BRIEF: 'SASL_SSL',
};

const pki = makeCertificates();
const newProducer = producersWith({ 'linger.ms': 0, 'reconnect.backoff.ms': 10 });
let cluster;

beforeAll(async () => {
  cluster = await startCluster({
    listeners: Object.entries(LISTENERS).map(([name, protocol]) => ({ name, protocol })),
    scramUser: { name: 'test', password: PASSWORD },
    properties: {
      ...brokerTlsProperties(pki.broker, pki.ca),
      'listener.name.mutual.ssl.client.auth': 'required',
      ...keyStoreProperties(pki.expired, 'expired'),
      ...keyStoreProperties(pki.misnamed, 'misnamed'),
      ...saslProperties(['login', 'both', 'brief'], PASSWORD),
      ...Object.fromEntries(
        MECHANISMS.map((name) => [
          `listener.name.brief.${name.toLowerCase()}.connections.max.reauth.ms`,
          SESSION_MS,
        ]),
      ),
      'authorizer.class.name': needsZooKeeper(release)
        ? 'kafka.security.authorizer.AclAuthorizer'
        : 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS',
      'allow.everyone.if.no.acl.found': true,
      'num.network.threads': 1,
    },
  });
});
afterAll(async () => {
  await cluster?.stop();
  pki.remove();
});

function tokenFor(lifeMs) {
  const now = Date.now();
  const value = unsignedToken({ sub: 'test', iat: now / 1000 - 1, exp: (now + lifeMs) / 1000 });
  return { value, expiry: now + lifeMs };
}

function refreshing(lifeMs) {
  return refreshingWith((rk) => {
    const { value, expiry } = tokenFor(lifeMs);
    k.rd_kafka_oauthbearer_set_token(rk, value, expiry, 'test', null, 0, null);
  });
}

function producerOn(listener, properties, configure) {
  const own = {
    'bootstrap.servers': cluster.brokersOf(listener),
    'security.protocol': LISTENERS[listener] ?? 'plaintext',
    'ssl.ca.location': pki.ca.certificateFile,
    'sasl.mechanism': 'PLAIN',
    'sasl.username': 'test',
    'sasl.password': PASSWORD,
  };
  return newProducer({ ...own, ...properties }, configure);
}

const valuesIn = async (topic) => (await readBack(topic, { cluster })).map(({ value }) => value);

async function expectDelivery(producer) {
  const topic = await createTopic({ cluster });
  const values = [Buffer.from('short'), Buffer.alloc(700_000, 'spans many TLS records')];
  for (const value of values) expect(await producer.deliver(topic, value)).toBe(0);
  expect((await valuesIn(topic)).map((value, i) => value.equals(values[i]))).toEqual([true, true]);
  expect(producer.errors).toEqual([]);
  expect(disclosures(producer)).not.toMatch(new RegExp(`${PASSWORD}|eyJ`));
}

test('TLS', () => expectDelivery(producerOn('TLS')));

test('mutual TLS', () =>
  expectDelivery(
    producerOn('MUTUAL', {
      'ssl.certificate.location': pki.client.certificateFile,
      'ssl.key.location': pki.client.keyFile,
    }),
  ));

// The broker refuses the stranger's certificate, as it would an expired one. The thread never yields.
test('certificates are renewed under load in blocking calls, and nothing is lost', async () => {
  const topic = await createTopic({ cluster });
  const filesOf = ({ cert, key }, ca = pki.ca) => ({ crt: cert, key, ca: ca.cert });
  const volume = mountSecret(pki.folder, filesOf(pki.stranger, pki.otherCa));
  const producer = producerOn('MUTUAL', {
    'ssl.certificate.location': volume.pathOf('crt'),
    'ssl.key.location': volume.pathOf('key'),
    'ssl.ca.location': volume.pathOf('ca'),
    'reconnect.backoff.max.ms': 100,
    'connections.max.idle.ms': 100,
  });
  let sent = 0;
  const sendSome = () => {
    for (let i = 0; i < 100; i++) producer.sendTo(topic, String(sent++));
  };
  const logs = (pattern) => producer.logs.filter(({ text }) => pattern.test(text)).length;
  function rotateTo(files, pattern) {
    const before = logs(pattern);
    volume.update(files);
    for (const start = Date.now(); logs(pattern) === before && Date.now() - start < 30_000;) {
      sendSome();
      k.rd_kafka_flush(producer.rk, 200);
      // The connections close as idle, so the next messages need a new one.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 250);
    }
    expect(logs(pattern)).toBeGreaterThan(before);
  }

  sendSome();
  producer.pollUntil(() => producer.errors.length > 0);
  rotateTo(filesOf(pki.client), /use the renewed client certificate/);
  rotateTo(filesOf({ cert: pki.misnamed.cert, key: pki.client.key }), /keep the last good client/);
  rotateTo(filesOf(pki.misnamed), /use the renewed client certificate/);
  rotateTo(filesOf(pki.misnamed, { cert: pki.ca.cert.slice(0, 99) }), /keep the last good CAs/);
  expect(producer.flush().map(({ err }) => err)).toEqual(Array(sent).fill(0));
  expect((await valuesIn(topic)).map(Number)).toEqual([...Array(sent).keys()]);
});

describe.each(['LOGIN', 'BOTH'])('on the listener %s', (listener) => {
  test.each(MECHANISMS)('%s', (mechanism) => {
    const properties = { 'sasl.mechanism': mechanism, debug: 'all', 'statistics.interval.ms': 50 };
    return expectDelivery(producerOn(listener, properties, refreshing(600_000)));
  });
});

test('an unsecured token', () =>
  expectDelivery(
    producerOn('LOGIN', {
      'sasl.mechanism': 'OAUTHBEARER',
      'enable.sasl.oauthbearer.unsecure.jwt': true,
      'sasl.oauthbearer.config': 'principal=test scope=a,b',
    }),
  ));

test('a token from an OIDC endpoint', async () => {
  const endpoint = createServer((_, response) =>
    response.end(JSON.stringify({ access_token: tokenFor(600_000).value })),
  );
  await once(endpoint.listen(0, '127.0.0.1'), 'listening');
  const producer = producerOn('BOTH', {
    'sasl.mechanism': 'OAUTHBEARER',
    'sasl.oauthbearer.method': 'oidc',
    'sasl.oauthbearer.token.endpoint.url': `http://127.0.0.1:${endpoint.address().port}/`,
    'sasl.oauthbearer.client.id': 'id',
    'sasl.oauthbearer.client.secret': PASSWORD,
    'sasl.oauthbearer.extensions': 'trace=1',
  });
  await expectDelivery(producer).finally(() => endpoint.close());
});

test.each(['RS256', 'ES256'])('a token for an assertion signed with %s', async (algorithm) => {
  const endpoint = await startTokenEndpoint();
  const assertion = { algorithm, 'private.key.pem': pemOf(algorithm), 'claim.sub': 'test' };
  const producer = producerOn('BOTH', assertionProperties(endpoint.url, assertion));
  await expectDelivery(producer).finally(() => endpoint.close());
});

describe('a mistake is named, and nothing is written', () => {
  const { RD_KAFKA_RESP_ERR__SSL: SSL, RD_KAFKA_RESP_ERR__AUTHENTICATION: LOGIN } = k;
  const ANY = expect.any(Number);
  const wrongPassword = (name) => ({ 'sasl.mechanism': name, 'sasl.password': 'not-the-password' });
  const stranger = { 'ssl.certificate.pem': pki.stranger.cert, 'ssl.key.pem': pki.stranger.key };
  let topic;
  beforeAll(async () => (topic = await createTopic({ cluster })));

  test.each([
    [/PLAIN.*Invalid username or password/, LOGIN, 'BOTH', wrongPassword('PLAIN')],
    [/SCRAM-SHA-256.*invalid credentials/, LOGIN, 'LOGIN', wrongPassword('SCRAM-SHA-256')],
    [/SCRAM-SHA-512.*invalid credentials/, LOGIN, 'BOTH', wrongPassword('SCRAM-SHA-512')],
    [/OAUTHBEARER.*invalid_token/, LOGIN, 'BOTH', { 'sasl.mechanism': 'OAUTHBEARER' }],
    [/CA is unknown/, SSL, 'TLS', { 'ssl.ca.location': pki.otherCa.certificateFile }],
    [/has expired/, SSL, 'EXPIRED', {}],
    [/does not name the host/, SSL, 'MISNAMED', {}],
    [/client certificate/, ANY, 'MUTUAL', {}],
    [/client certificate/, ANY, 'MUTUAL', stranger],
    [/security\.protocol/, ANY, 'TLS', { 'security.protocol': 'plaintext' }],
    [/plaintext: check security\.protocol/, ANY, 'PLAINTEXT', { 'security.protocol': 'ssl' }],
    [/needs SASL/, ANY, 'LOGIN', { 'security.protocol': 'plaintext' }],
    [/needs SASL/, ANY, 'BOTH', { 'security.protocol': 'ssl' }],
    [/not expect SASL/, LOGIN, 'TLS', { 'security.protocol': 'sasl_ssl' }],
  ])('%s (%#)', async (pattern, code, listener, properties) => {
    const badToken = (rk) =>
      k.rd_kafka_oauthbearer_set_token(rk, 'bad', Date.now() + 600_000, 'test', null, 0, null);
    const producer = producerOn(listener, properties, refreshingWith(badToken));
    expect((await producer.failure(topic, pattern)).err).toEqual(code);
    expect(await cluster.admin.endOffsets(topic)).toEqual([0]);
    expect(disclosures(producer)).not.toMatch(/-password/);
  });
});

test('a topic that an ACL denies fails its messages', async () => {
  const topic = await createTopic({ cluster });
  const [TOPIC, LITERAL, ALL, DENY] = [2, 3, 2, 2].map(int8);
  const acl = [TOPIC, string(topic), LITERAL, string('User:test'), string('*'), ALL, DENY];
  await request(cluster.brokers, { key: 30, version: 1 }, [array([acl])]);
  await waitUntil('the broker has the ACL', async () => {
    const reply = await request(cluster.brokers, { key: 29, version: 1 }, acl);
    reply.take(6); // throttle time and error
    reply.string(); // error text
    return reply.int32() > 0;
  });
  expect(await producerOn('BOTH').deliver(topic)).toBe(
    k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
  );
  expect(await valuesIn(topic)).toEqual([]);
});

test.each(['SCRAM-SHA-512', 'OAUTHBEARER'])(
  '%s logs in again under load in blocking calls, and nothing is lost',
  async (mechanism) => {
    const topic = await createTopic({ cluster });
    const properties = {
      'sasl.mechanism': mechanism,
      'enable.idempotence': true,
      debug: 'security',
    };
    const producer = producerOn('BRIEF', properties, refreshing(SESSION_MS));
    const renewals = () =>
      producer.logs.filter(({ text }) => /Re-authenticating/.test(text)).length;
    let sent = 0;
    for (const start = Date.now(); renewals() < 3 && Date.now() - start < 90_000;) {
      for (let i = 0; i < 10; i++) producer.sendTo(topic, String(sent++));
      k.rd_kafka_flush(producer.rk, 2);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
    expect(k.rd_kafka_flush(producer.rk, 60_000)).toBe(0);

    expect(renewals()).toBeGreaterThanOrEqual(3);
    expect(producer.reports.map(({ err }) => err)).toEqual(Array(sent).fill(0));
    expect((await valuesIn(topic)).map(Number)).toEqual([...Array(sent).keys()]);
  },
);
