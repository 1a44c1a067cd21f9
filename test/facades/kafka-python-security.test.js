const { inspect } = require('node:util');
const { KafkaProducer } = require('rdkafka-shim/kafka-python');
const { makeCertificates } = require('../support/certificates');
const { until } = require('../support/producer');
const { mockCluster, TOPIC } = require('./fixture');

const pki = makeCertificates();
const trusting = { security_protocol: 'SSL', ssl_cafile: pki.ca.certificateFile };
const serving = ({ cert, key }, more) => ({ tls: { cert, key, ...more } });
let mock;
let producer;

afterEach(() => producer.close(0));
afterAll(() => pki.remove());

async function connect(server, options) {
  mock = mockCluster();
  const gateway = await mock.gateway(server);
  producer = new KafkaProducer({
    bootstrap_servers: gateway.address,
    conf: { log_level: 0 },
    ...options,
  });
  return gateway;
}

async function delivers(server, options) {
  const gateway = await connect(server, options);
  await producer.send(TOPIC, { value: 'secured' });
  expect(mock.stored()).toEqual(['secured']);
  return gateway;
}

test.each([
  ['another authority', pki.stranger, {}],
  ['another host name', pki.misnamed, {}],
  ['a revoked certificate', pki.revoked, { ssl_crlfile: pki.crlFile }],
])('SSL refuses %s', async (_name, certificate, options) => {
  const gateway = await connect(serving(certificate), { ...trusting, ...options });
  let attempts = 0;
  gateway.server.on('connection', () => attempts++);
  producer.partitions_for(TOPIC).catch(() => {});
  await until(() => attempts >= 2);
  expect(gateway.forwarded).toEqual([]);
});

test('ssl_check_hostname false accepts another host name', async () => {
  await delivers(serving(pki.misnamed), { ...trusting, ssl_check_hostname: false });
});

test('ssl_ciphers picks the cipher', async () => {
  const ssl_ciphers = 'ECDHE+CHACHA20';
  const server = serving(pki.broker, { maxVersion: 'TLSv1.2' });
  const { accepted } = await delivers(server, { ...trusting, ssl_ciphers });
  expect(accepted.at(-1).getCipher().name).toContain('CHACHA20');
});

const encrypted = pki.openssl('pkey -in client.key -aes128 -passout pass:key-password');

test.each([
  [
    'an encrypted key',
    {
      ssl_certfile: pki.client.certificateFile,
      ssl_keyfile: pki.write('encrypted.key', encrypted),
      ssl_password: 'key-password',
    },
  ],
  [
    'the key in its file',
    { ssl_certfile: pki.write('both.pem', pki.client.cert + pki.client.key) },
  ],
])('presents a certificate with %s', async (_name, options) => {
  const server = serving(pki.broker, { ca: pki.ca.cert, requestCert: true });
  const { accepted } = await delivers(server, { ...trusting, ...options });
  expect(accepted.at(-1).authorized).toBe(true);
});

test('SASL_SSL logs in with a password, which inspection does not show', async () => {
  const sasl = { mechanism: 'PLAIN', begin: () => () => ({}) };
  const { saslMessages } = await delivers(
    { ...serving(pki.broker), sasl },
    {
      ...trusting,
      security_protocol: 'SASL_SSL',
      sasl_mechanism: 'PLAIN',
      sasl_plain_username: 'user',
      sasl_plain_password: 'open-sesame',
    },
  );
  expect(saslMessages[0]).toBe('\0user\0open-sesame');
  expect(inspect(producer, { depth: null, showHidden: true })).not.toContain('open-sesame');
});

test("OAUTHBEARER presents the provider's token and extensions", async () => {
  const { saslMessages } = await delivers(
    { sasl: { mechanism: 'OAUTHBEARER', begin: () => () => ({}) } },
    {
      security_protocol: 'SASL_PLAINTEXT',
      sasl_mechanism: 'OAUTHBEARER',
      sasl_oauth_token_provider: { token: async () => 'abc', extensions: () => ({ pool: 'p' }) },
    },
  );
  expect(saslMessages[0]).toBe('n,,\x01auth=Bearer abc\x01pool=p\x01\x01');
});
