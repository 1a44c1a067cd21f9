const { truncateSync } = require('node:fs');
const { inspect } = require('node:util');
const k = require('rdkafka-shim');
const { makeCertificates } = require('../support/certificates');
const { confWith, readBack } = require('../support/conf');
const { makeProducer } = require('../support/producer');
const { refreshingWith } = require('../support/secrets');

const pki = makeCertificates();
afterAll(pki.remove);

const SECRET = 'a-secret-password';
const KEY_LINE = pki.client.key.split('\n')[1];

function refusalOf(properties, configure) {
  const conf = confWith(properties);
  configure?.(conf);
  const errstr = k.cell('');
  expect(k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr)).toBeNull();
  expect(k.rd_kafka_last_error()).toBe(k.RD_KAFKA_RESP_ERR__INVALID_ARG);
  for (const secret of [SECRET, KEY_LINE]) expect(errstr.value).not.toContain(secret);
  return errstr.value;
}

describe('rd_kafka_new refuses', () => {
  const certificate = { 'ssl.certificate.pem': pki.client.cert };
  const key = { 'ssl.key.pem': pki.client.key };
  const encrypted = {
    ...certificate,
    'ssl.key.pem': pki.openssl('pkey -in client.key -aes128 -passout pass:right'),
  };
  const store = pki.openssl('pkcs12 -export -in client.pem -inkey client.key -passout pass:right');
  const rc2Store = pki.openssl(
    `pkcs12 -export -legacy -in client.pem -inkey client.key -passout pass:${SECRET}`,
  );
  const storeOf = (bytes) => ({ 'ssl.keystore.location': pki.write(`${bytes.length}.p12`, bytes) });
  const obsolete = (command) => ({
    ...certificate,
    'ssl.key.password': SECRET,
    'ssl.key.location': pki.write(
      command.replaceAll(' ', ''),
      pki.openssl(
        `${command} -provider legacy -provider default -in client.key -passout pass:${SECRET}`,
      ),
    ),
  });
  const openSshKey = ['BEGIN', 'END']
    .map((end) => `-----${end} OPENSSH PRIVATE KEY-----`)
    .join(`\n${btoa('openssh-key-v1')}\n`);
  const huge = pki.write('huge.pem', '');
  truncateSync(huge, 17 << 20);
  const damaged = pki.ca.cert.replace(/\n.{8}/, '\n');

  test.each([
    [/ssl.ca.location.*no such file/, { 'ssl.ca.location': `${pki.folder}/missing` }],
    [/ssl.ca.location.*16 MiB/, { 'ssl.ca.location': huge }],
    [/ssl.ca.location.*no certificate/, { 'ssl.ca.location': pki.ca.keyFile }],
    [/ssl.ca.pem.*damaged/, { 'ssl.ca.pem': damaged }],
    [/CA certificate cannot be read/, { 'ssl.ca.pem': pki.ca.cert + damaged }],
    [/ssl.ca.pem.*cut short/, { 'ssl.ca.pem': pki.ca.cert + pki.otherCa.cert.slice(0, -40) }],
    [/ssl.ca.pem.*damaged/, { 'ssl.ca.pem': pki.ca.cert.replace('\n', 'A'.repeat(12e6)) }],
    [/no revocation list/, { 'ssl.crl.location': pki.ca.certificateFile }],
    [/needs its key/, certificate],
    [/needs its certificate/, key],
    [/does not belong/, { ...certificate, 'ssl.key.pem': pki.broker.key }],
    [/takes a path/, { ...certificate, 'ssl.key.location': pki.client.key }],
    [/ssl.key.location.*cannot be read/, { ...certificate, 'ssl.key.location': KEY_LINE }],
    [/obsolete cipher.*openssl pkey/, obsolete('pkcs8 -topk8 -v1 PBE-MD5-DES')],
    [/obsolete cipher/, obsolete('pkcs8 -topk8 -v2 rc2 -outform der')],
    [/obsolete cipher/, obsolete('pkey -traditional -des')],
    [/OpenSSH's format/, { ...certificate, 'ssl.key.pem': openSshKey }],
    [/ssl.key.password` is not set/, encrypted],
    [/ssl.key.password` is wrong/, { ...encrypted, 'ssl.key.password': SECRET }],
    [/password is wrong/, { ...storeOf(store), 'ssl.keystore.password': SECRET }],
    [/not a PKCS#12/, storeOf(store.subarray(0, 99))],
    [
      /RC2, convert it with `openssl pkcs12 -legacy/,
      { ...storeOf(rc2Store), 'ssl.keystore.password': SECRET },
    ],
    [/Java key store/, storeOf(Buffer.from('feedfeed00000002', 'hex'))],
    [/ssl.cipher.suites/, { 'ssl.cipher.suites': 'nonsense' }],
    [/ssl.curves.list/, { 'ssl.curves.list': 'nonsense' }],
    [/ssl.sigalgs.list/, { 'ssl.sigalgs.list': 'nonsense' }],
  ])('TLS settings with %s', (pattern, properties) => {
    const base = { 'security.protocol': 'ssl', 'ssl.ca.pem': pki.ca.cert };
    expect(refusalOf({ ...base, ...properties })).toMatch(pattern);
  });

  const oauth = { 'sasl.mechanism': 'OAUTHBEARER' };
  const unsecured = { ...oauth, 'enable.sasl.oauthbearer.unsecure.jwt': true };
  const oidc = {
    ...oauth,
    'sasl.oauthbearer.method': 'oidc',
    'sasl.oauthbearer.token.endpoint.url': 'https://127.0.0.1:1/token',
    'sasl.oauthbearer.client.id': 'id',
    'sasl.oauthbearer.client.secret': SECRET,
  };

  test.each([
    [/without \/host or @REALM/, { 'sasl.kerberos.service.name': 'kafka/host@REALM' }],
    [/must be one of GSSAPI, PLAIN/, { 'sasl.mechanism': SECRET }],
    [/PLAIN needs both/, { 'sasl.mechanism': 'plain ', 'sasl.password': SECRET }],
    [/needs principal/, unsecured],
    [/takes name=value/, { ...unsecured, 'sasl.oauthbearer.config': `principal=a ${SECRET}` }],
    [/lifeSeconds/, { ...unsecured, 'sasl.oauthbearer.config': 'principal=a lifeSeconds=0' }],
    [/cannot be used with/, { ...oidc, ...unsecured }],
    [/needs `sasl.oauthbearer.client.id/, { ...oidc, 'sasl.oauthbearer.client.id': '' }],
    [/must be an https/, { ...oidc, 'sasl.oauthbearer.token.endpoint.url': `ftp:${SECRET}` }],
    [/extensions` takes/, { ...oidc, 'sasl.oauthbearer.extensions': SECRET }],
    [/https.ca.pem/, { ...oidc, 'https.ca.pem': 'nonsense' }],
  ])('SASL settings with %s', (pattern, properties) => {
    expect(refusalOf({ 'security.protocol': 'sasl_plaintext', ...properties })).toMatch(pattern);
  });

  test('two sources of tokens', () => {
    const properties = { 'security.protocol': 'sasl_plaintext', ...unsecured };
    expect(refusalOf(properties, refreshingWith(jest.fn()))).toMatch(/refresh callback/);
  });
});

test.each([
  [
    /"ssl.ca.pem".*nothing is encrypted/,
    { 'security.protocol': 'plaintext', 'ssl.ca.pem': pki.ca.cert },
  ],
  [
    /"ssl.key.location" is not in use: `ssl.key.pem` replaces it/,
    {
      'security.protocol': 'ssl',
      'ssl.ca.pem': pki.ca.cert,
      'ssl.certificate.pem': pki.client.cert,
      'ssl.key.location': pki.broker.keyFile,
      'ssl.key.pem': pki.client.key,
    },
  ],
  [
    /"sasl.kerberos.keytab".*is OAUTHBEARER/,
    {
      'security.protocol': 'sasl_plaintext',
      'sasl.mechanism': 'OAUTHBEARER',
      'sasl.kerberos.keytab': 'a',
    },
  ],
  [/"sasl.password".*no SASL login/, { 'security.protocol': 'plaintext', 'sasl.password': SECRET }],
  [
    /"sasl.oauthbearer.scope".*not oidc/,
    {
      'security.protocol': 'sasl_plaintext',
      'sasl.mechanism': 'OAUTHBEARER',
      'sasl.oauthbearer.scope': 'write',
    },
  ],
])('a setting that is not in use is warned of: %s', (pattern, properties) => {
  const producer = makeProducer({ 'bootstrap.servers': '', ...properties });
  k.rd_kafka_destroy(producer.rk);
  expect(producer.logs.map(({ text }) => text)).toContainEqual(expect.stringMatching(pattern));
});

describe('rd_kafka_conf_set_ssl_cert', () => {
  const { RD_KAFKA_CERT_PRIVATE_KEY: KEY, RD_KAFKA_CERT_ENC_PEM: PEM } = k;

  test.each([
    [/type 3/, 3, PEM, pki.client.key],
    [/encoding -1/, KEY, -1, pki.client.key],
    [/empty/, KEY, PEM, null],
    [/no private key/, KEY, PEM, pki.client.cert],
    [/damaged key/, KEY, k.RD_KAFKA_CERT_ENC_DER, Buffer.from('30820000', 'hex')],
    [/not a PKCS#12/, KEY, k.RD_KAFKA_CERT_ENC_PKCS12, pki.client.key],
  ])('fails with %s', (pattern, type, encoding, bytes) => {
    const errstr = k.cell('');
    const result = k.rd_kafka_conf_set_ssl_cert(confWith(), type, encoding, bytes, -1, errstr);
    expect([result, errstr.value]).toEqual([
      k.RD_KAFKA_CONF_INVALID,
      expect.stringMatching(pattern),
    ]);
  });

  test('is copied with the conf, and never shown', () => {
    const conf = confWith({ 'security.protocol': 'ssl', 'ssl.ca.pem': pki.ca.cert });
    k.rd_kafka_conf_set_ssl_cert(conf, KEY, PEM, pki.client.key, -1, null);
    const errstr = k.cell('');
    expect(k.rd_kafka_new(k.RD_KAFKA_PRODUCER, k.rd_kafka_conf_dup(conf), errstr)).toBeNull();
    expect(errstr.value).toMatch('needs its certificate');
    expect(inspect([conf, k.rd_kafka_conf_dump(conf, k.cell())])).not.toContain(KEY_LINE);
  });
});

test('builtin.features lists what is offered', () => {
  const features = readBack(confWith(), 'builtin.features').split(',');
  const offered = ['ssl', 'sasl', 'sasl_plain', 'sasl_scram', 'sasl_oauthbearer', 'http', 'oidc'];
  expect(features).toEqual(expect.arrayContaining(offered));
  expect(features.includes('sasl_gssapi')).toBe(process.platform !== 'win32');
});
