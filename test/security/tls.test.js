const { createCipheriv, X509Certificate } = require('node:crypto');
const { mkdirSync, symlinkSync } = require('node:fs');
const { join } = require('node:path');
const k = require('rdkafka-shim');
const { makeCertificates } = require('../support/certificates');
const { disclosures } = require('../support/secrets');
const { TOPIC, gatewayWith, logged, newProducer, plaintextAddress } = require('./fixture');

const pki = makeCertificates();
afterAll(pki.remove);

const TRUSTING = { 'ssl.ca.location': pki.ca.certificateFile };
const MUTUAL = { ca: pki.ca.cert, requestCert: true };
const PASSWORD = 'key-password-1';

async function connect(properties, { serving = pki.broker, tls, host, configure } = {}) {
  const gateway = await gatewayWith({
    tls: { cert: serving.cert, key: serving.key, ...tls },
    host,
  });
  const producer = newProducer(
    { 'bootstrap.servers': gateway.address, 'security.protocol': 'ssl', ...properties },
    configure,
  );
  return { gateway, producer };
}

async function expectDelivery(properties, options) {
  const connection = await connect(properties, options);
  expect(await connection.producer.deliver(TOPIC)).toBe(0);
  expect(logged().map(String)).toEqual(['value']);
  return connection;
}

async function expectRefusal(pattern, properties, options) {
  const { gateway, producer } = await connect(properties, options);
  const { err } = await producer.failure(TOPIC, pattern);
  expect(gateway.forwarded).toEqual([]);
  return err;
}

const setCert = (conf, type, encoding, bytes) =>
  expect(k.rd_kafka_conf_set_ssl_cert(conf, type, encoding, bytes, -1, null)).toBe(0);

describe('trust', () => {
  const derCa = new X509Certificate(pki.ca.cert).raw;
  const folder = join(pki.folder, 'trusted');
  mkdirSync(join(folder, 'nested'), { recursive: true });
  pki.write('trusted/any-name', pki.ca.cert);
  pki.write('trusted/README', 'Not a certificate');
  symlinkSync('missing', join(folder, 'dangling'));

  test.each([
    ['a file', TRUSTING],
    ['a path with a stray space', { 'ssl.ca.location': `${pki.ca.certificateFile} ` }],
    ['a DER file', { 'ssl.ca.location': pki.write('ca.der', derCa) }],
    ['a folder', { 'ssl.ca.location': folder }],
    ['a bundle', { 'ssl.ca.pem': `# Two\n${pki.otherCa.cert}\n${pki.ca.cert}` }],
    ['CRLF and indented text', { 'ssl.ca.pem': pki.ca.cert.replaceAll('\n', ' \r\n\r\n  ') }],
    ['text on one line', { 'ssl.ca.pem': pki.ca.cert.replaceAll('\n', ' ') }],
    ['text with escaped newlines', { 'ssl.ca.pem': pki.ca.cert.replaceAll('\n', '\\n') }],
    ['a list that revokes another', { ...TRUSTING, 'ssl.crl.location': pki.crlFile }],
  ])('comes from %s', (name, properties) => expectDelivery(properties));

  test('comes from memory', () =>
    expectDelivery(
      {},
      { configure: (conf) => setCert(conf, k.RD_KAFKA_CERT_CA, k.RD_KAFKA_CERT_ENC_DER, derCa) },
    ));

  test.each([
    [/CA is unknown/, {}, {}],
    [/CA is unknown/, TRUSTING, { serving: pki.stranger }],
    [/has expired/, TRUSTING, { serving: pki.expired }],
    [/does not name the host 127.0.0.1/, TRUSTING, { serving: pki.misnamed }],
    [/does not name the host localhost/, TRUSTING, { serving: pki.misnamed, host: 'localhost' }],
    [/revoked/, { ...TRUSTING, 'ssl.crl.location': pki.crlFile }, { serving: pki.revoked }],
  ])('is refused with %s', async (...args) => {
    expect(await expectRefusal(...args)).toBe(k.RD_KAFKA_RESP_ERR__SSL);
  });

  test('each check can be turned off, and only itself', async () => {
    const anyName = { ...TRUSTING, 'ssl.endpoint.identification.algorithm': 'none' };
    await expectDelivery(anyName, { serving: pki.misnamed });
    await expectRefusal(/CA is unknown/, anyName, { serving: pki.stranger });
    const unverified = { 'enable.ssl.certificate.verification': false };
    const { producer } = await connect(unverified, { serving: pki.stranger });
    expect(await producer.deliver(TOPIC)).toBe(0);
  });
});

describe('a client certificate', () => {
  const { client } = pki;
  const encryptedKey = pki.openssl(`pkey -in client.key -aes128 -passout pass:${PASSWORD}`);
  const olderKey = pki.openssl(`ec -in client.key -aes128 -passout pass:${PASSWORD}`);
  const store = pki.openssl(
    `pkcs12 -export -in client.pem -inkey client.key -certfile ca.pem -passout pass:${PASSWORD}`,
  );
  const withKey = (key) => ({
    'ssl.certificate.pem': client.cert,
    'ssl.key.pem': key,
    'ssl.key.password': PASSWORD,
  });
  const expectIdentity = async (properties, configure) => {
    const { gateway, producer } = await expectDelivery(
      { debug: 'all', ...properties },
      { tls: MUTUAL, configure },
    );
    expect(gateway.accepted[0].getPeerCertificate().subject.CN).toBe('client');
    for (const secret of [PASSWORD, client.key.split('\n')[1]])
      expect(disclosures(producer)).not.toContain(secret);
  };

  test.each([
    [
      'files',
      { 'ssl.certificate.location': client.certificateFile, 'ssl.key.location': client.keyFile },
    ],
    [
      'one file',
      { 'ssl.certificate.location': client.keyStoreFile, 'ssl.key.location': client.keyStoreFile },
    ],
    ['text with an encrypted key', withKey(encryptedKey)],
    ['a key in the older encryption, with CRLF', withKey(`${olderKey}`.replaceAll('\n', '\r\n'))],
    [
      'PKCS#12, before any other source',
      {
        'ssl.certificate.location': pki.stranger.certificateFile,
        'ssl.key.location': pki.stranger.keyFile,
        'ssl.keystore.location': pki.write('client.p12', store),
        'ssl.keystore.password': PASSWORD,
      },
    ],
    [
      'PKCS#12',
      {
        'ssl.keystore.location': pki.write('client.p12', store),
        'ssl.keystore.password': PASSWORD,
      },
    ],
  ])('comes from %s', (name, properties) => expectIdentity({ ...TRUSTING, ...properties }));

  test.each([
    ['PKCS12', [store, store, store]],
    ['PEM', [client.cert, encryptedKey, pki.ca.cert]],
    [
      'DER',
      ['x509 -in client.pem', 'pkey -in client.key', 'x509 -in ca.pem'].map((command) =>
        pki.openssl(`${command} -outform DER`),
      ),
    ],
  ])('comes from memory as %s', (encoding, byType) =>
    expectIdentity({ 'ssl.key.password': PASSWORD }, (conf) =>
      byType.forEach((bytes, type) =>
        setCert(conf, type, k[`RD_KAFKA_CERT_ENC_${encoding}`], bytes),
      ),
    ),
  );

  test.each(['TLSv1.2', 'TLSv1.3'])('that is missing is named under %s', (maxVersion) =>
    expectRefusal(/client certificate/, TRUSTING, { tls: { ...MUTUAL, maxVersion } }),
  );
});

describe('the connection', () => {
  test.each([
    ['localhost', 'localhost'],
    ['127.0.0.1', false],
  ])('to %s has the server name %s', async (host, name) => {
    const { gateway } = await expectDelivery(TRUSTING, { host });
    expect(gateway.accepted.at(-1).servername ?? false).toBe(name);
  });

  test.each([
    ['TLS_CHACHA20_POLY1305_SHA256', 'TLSv1.3'],
    ['ECDHE-ECDSA-CHACHA20-POLY1305', 'TLSv1.2'],
  ])('uses the cipher %s', async (name, maxVersion) => {
    const properties = { ...TRUSTING, 'ssl.cipher.suites': name };
    const { gateway } = await expectDelivery(properties, { tls: { maxVersion } });
    expect(gateway.accepted.at(-1).getCipher().name).toBe(name);
  });

  test('fails without a common curve', () =>
    expectRefusal(
      /handshake/,
      { ...TRUSTING, 'ssl.curves.list': 'X25519' },
      { tls: { ecdhCurve: 'P-384' } },
    ));

  test('names a plaintext client of a TLS port, and the reverse', async () => {
    await expectRefusal(/security\.protocol/, { 'security.protocol': 'plaintext' });
    await expectRefusal(/security\.protocol/, {
      ...TRUSTING,
      'bootstrap.servers': plaintextAddress(),
    });
    expect(logged()).toEqual([]);
  });

  test('carries every size intact, also while the broker does not read', async () => {
    const { gateway, producer } = await expectDelivery(TRUSTING);
    const noise = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
    const sizes = [1, 16_300, 16_384, 16_385, 262_144, 300_001, ...Array(8).fill(900_000), 7];
    const values = sizes.map((size) => noise.update(Buffer.alloc(size)));
    for (const value of values) expect(await producer.deliver(TOPIC, value)).toBe(0);
    gateway.accepted.at(-1).pause();
    for (const value of values) producer.sendTo(TOPIC, value);
    await k.rd_kafka_poll_async(producer.rk, 100);
    gateway.accepted.at(-1).resume();
    expect(await k.rd_kafka_flush_async(producer.rk, 50_000)).toBe(0);

    expect(producer.errors).toEqual([]);
    const received = Buffer.concat(logged().slice(1));
    expect(received.equals(Buffer.concat([...values, ...values]))).toBe(true);
  });

  test('reports messages with acks=0', async () => {
    const { producer } = await connect({ ...TRUSTING, acks: 0 });
    for (const size of [1, 600_000])
      expect(await producer.deliver(TOPIC, Buffer.alloc(size))).toBe(0);
    await producer.pollUntilAsync(() => logged().length === 2);
  });

  test('is made again after a loss', async () => {
    const { gateway, producer } = await expectDelivery(TRUSTING);
    gateway.dropConnections();
    expect(await producer.deliver(TOPIC, 'again')).toBe(0);
    expect(String(logged().at(-1))).toBe('again');
  });
});

describe('the verify callback', () => {
  const verifying = (callback, serving) => ({
    serving,
    configure: (conf) => k.rd_kafka_conf_set_ssl_cert_verify_cb(conf, callback),
  });

  test('sees the chain from its root', async () => {
    const seen = [];
    const { gateway } = await expectDelivery(
      TRUSTING,
      verifying((rk, name, id, error, depth, der) => {
        seen.push([name, error.value, depth, new X509Certificate(der).subject]);
        return 1;
      }),
    );
    expect(seen.slice(0, 2)).toEqual([
      [gateway.address, 0, 1, 'CN=ca'],
      [gateway.address, 0, 0, 'CN=broker'],
    ]);
  });

  test('accepts an error only by clearing it', async () => {
    await expectRefusal(
      /has expired/,
      TRUSTING,
      verifying(() => 1, pki.expired),
    );
    await expectRefusal(
      /mismatch/,
      TRUSTING,
      verifying(() => 1, pki.misnamed),
    );
    const clear = (rk, name, id, error) => ((error.value = 0), 1);
    await expectDelivery(TRUSTING, verifying(clear, pki.stranger));
  });

  test('refuses with its own words, and never approves by a promise', async () => {
    const refuse = (rk, name, id, error, depth, der, size, errstr) => (
      (errstr.value = 'unpinned'),
      0
    );
    await expectRefusal(/refused it: unpinned/, TRUSTING, verifying(refuse));
    await expectRefusal(
      /refused it/,
      TRUSTING,
      verifying(async () => 1),
    );
  });

  test('refuses by throwing', async () => {
    await expectRefusal(
      /callback threw: .*JSON/,
      TRUSTING,
      verifying(() => JSON.parse('{')),
    );
  });
});
