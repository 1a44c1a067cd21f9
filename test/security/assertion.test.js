const { generateKeyPairSync } = require('node:crypto');
const { mkdtempSync, renameSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const k = require('rdkafka-shim');
const {
  JWT_BEARER,
  assertionProperties,
  pemOf,
  startTokenEndpoint,
} = require('../support/assertions');
const { disclosures } = require('../support/secrets');
const { TOPIC, gatewayWith, newProducer } = require('./fixture');

const PASSPHRASE = 'the-key-passphrase';
const RSA = { 'private.key.pem': pemOf('RS256') };
const ENCRYPTED = pemOf('RS256', { cipher: 'aes-256-cbc', passphrase: PASSPHRASE });
const otherKey = (namedCurve) =>
  generateKeyPairSync('ec', { namedCurve }).privateKey.export({ type: 'pkcs8', format: 'pem' });
const folder = mkdtempSync(join(tmpdir(), 'rdkafka-shim-assertion-'));
let endpoint;
let gateway;
let requests;
let wrap;

// In one step, as a producer may be reading it.
function write(name, text) {
  writeFileSync(join(folder, 'partial'), text);
  renameSync(join(folder, 'partial'), join(folder, name));
  return join(folder, name);
}

beforeEach(async () => {
  requests = [];
  wrap = jest.fn((token) => ({ access_token: token }));
  endpoint = await startTokenEndpoint((request) => requests.push(request), wrap);
  gateway = await gatewayWith({ sasl: { mechanism: 'OAUTHBEARER', begin: () => () => ({}) } });
});
afterEach(() => endpoint.close());
afterAll(() => rmSync(folder, { recursive: true }));

const producerWith = (assertion, more) =>
  newProducer({
    'bootstrap.servers': gateway.address,
    'security.protocol': 'sasl_plaintext',
    ...assertionProperties(endpoint.url, assertion),
    ...more,
  });

async function requestOf(assertion, more) {
  const producer = producerWith(assertion, { debug: 'all', ...more });
  expect(await producer.deliver(TOPIC)).toBe(0);
  const request = requests.at(-1);
  expect(request.signature).toBe('valid');
  for (const secret of [PASSPHRASE, pemOf('RS256').split('\n')[1], request.assertion])
    expect(disclosures(producer)).not.toContain(secret);
  return request;
}

test.each(['RS256', 'ES256'])('%s signs the claims, and the token is presented', async (alg) => {
  const before = Math.floor(Date.now() / 1000);
  const claims = { 'claim.sub': 'orders ', 'claim.iss': 'é', 'claim.aud': 'https://idp/' };
  const { authorization, form, header, payload } = await requestOf(
    { algorithm: alg, 'private.key.pem': pemOf(alg), ...claims },
    { 'sasl.oauthbearer.scope': 'a+b c&d=%41' },
  );
  expect(authorization).toBeUndefined();
  expect(form).toEqual({ grant_type: JWT_BEARER, scope: 'a+b c&d=%41' });
  expect(header).toEqual({ alg, typ: 'JWT' });
  const { iat } = payload;
  expect(payload).toEqual({
    sub: 'orders',
    iss: 'é',
    aud: 'https://idp/',
    iat,
    exp: iat + 300,
    nbf: iat - 60,
  });
  expect(iat).toBeGreaterThanOrEqual(before);
  expect(iat).toBeLessThanOrEqual(Date.now() / 1000);
  expect(gateway.saslMessages).toEqual([`n,,\x01auth=Bearer ${wrap.mock.calls[0][0]}\x01\x01`]);
});

test('properties replace what the template says, and the rest of it stays', async () => {
  const template = {
    header: { kid: 'key-1', alg: 'none' },
    payload: { sub: 'template', iss: 'kept', aud: ['a', 'b'], exp: 1, jti: 'old' },
  };
  const saved = `\ufeff${JSON.stringify(template, null, 2).replaceAll('\n', '\r\n')}\r\n`;
  const { header, payload } = await requestOf({
    'private.key.file': write('key.pem', ENCRYPTED.replaceAll('\n', '\r\n')),
    'private.key.passphrase': PASSPHRASE,
    'jwt.template.file': write('template.json', saved),
    ...{ 'claim.sub': 'orders', 'claim.exp.seconds': 7, 'claim.nbf.seconds': 0 },
    'claim.jti.include': true,
  });
  expect(header).toEqual({ kid: 'key-1', alg: 'RS256', typ: 'JWT' });
  const { iat } = payload;
  const jti = expect.stringMatching(/^[\da-f-]{36}$/);
  expect(payload).toEqual({ ...template.payload, sub: 'orders', iat, exp: iat + 7, nbf: iat, jti });
});

test('a refused assertion is not quoted, and the next is signed with the new key', async () => {
  const file = write('rotated.pem', otherKey('P-256'));
  const producer = producerWith({
    algorithm: 'ES256',
    'private.key.file': file,
    'claim.jti.include': true,
  });
  expect(await producer.failure(TOPIC)).toEqual({
    err: k.RD_KAFKA_RESP_ERR__AUTHENTICATION,
    reason: expect.stringMatching(/HTTP status 400: invalid_grant$/),
  });
  write('rotated.pem', pemOf('ES256', { type: 'sec1' }));
  expect(await producer.deliver(TOPIC)).toBe(0);
  expect(new Set(requests.map(({ payload }) => payload.jti)).size).toBe(requests.length);
});

test('a half-written key is logged once, and the last good key signs', async () => {
  const file = write('torn.pem', pemOf('RS256'));
  wrap.mockImplementation(() => ({
    access_token: 'brief',
    expires_in: requests.length < 3 ? 0.1 : 600,
  }));
  const producer = producerWith({ 'private.key.file': file });
  write('torn.pem', pemOf('RS256').slice(0, 300));
  await producer.pollUntilAsync(() => requests.length >= 3);
  expect(new Set(requests.map(({ signature }) => signature))).toEqual(new Set(['valid']));
  expect(await producer.deliver(TOPIC)).toBe(0);
  const warnings = () => producer.logs.filter(({ fac }) => fac === 'RENEWAL');
  await producer.pollUntilAsync(() => warnings().length > 0);
  expect(warnings()).toEqual([
    { level: 4, fac: 'RENEWAL', text: expect.stringMatching(/last good .*key.file` is cut short/) },
  ]);
  expect(disclosures(producer)).not.toContain(pemOf('RS256').split('\n')[1]);
});

describe('the client credentials grant without a secret', () => {
  const grant = {
    'sasl.oauthbearer.grant.type': 'client_credentials',
    'sasl.oauthbearer.client.id': 'orders',
  };
  const fields = {
    grant_type: 'client_credentials',
    client_id: 'orders',
    client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
  };

  test('shows an assertion that names the client and the endpoint', async () => {
    const scope = 'api://kafka/.default';
    const { authorization, form, payload } = await requestOf(RSA, {
      ...grant,
      'sasl.oauthbearer.scope': scope,
    });
    expect(authorization).toBeUndefined();
    expect(form).toEqual({ ...fields, scope });
    const jti = expect.stringMatching(/^[\da-f-]{36}$/);
    expect(payload).toMatchObject({ iss: 'orders', sub: 'orders', aud: endpoint.url, jti });
  });

  test('lets the template and the settings replace those claims', async () => {
    const template = { header: { x5t: 'thumbprint' }, payload: { aud: 'realm' } };
    const file = write('client.json', JSON.stringify(template));
    const { header, payload } = await requestOf(
      { ...RSA, 'jwt.template.file': file, 'claim.iss': 'issuer', 'claim.jti.include': false },
      grant,
    );
    expect(header.x5t).toBe('thumbprint');
    expect(payload).toMatchObject({ iss: 'issuer', sub: 'orders', aud: 'realm' });
    expect(payload).not.toHaveProperty('jti');
  });

  test('shows a ready assertion, as for a federated identity', async () => {
    const { assertion } = await requestOf(RSA);
    const request = await requestOf({ file: write('federated.jwt', assertion) }, grant);
    expect(request).toMatchObject({ assertion, form: fields });
  });

  test('warns of no setting, and does not quote a refused assertion', async () => {
    const key = { algorithm: 'ES256', 'private.key.pem': otherKey('P-256') };
    const producer = producerWith(key, grant);
    expect((await producer.failure(TOPIC)).reason).toMatch(/HTTP status 400: invalid_grant$/);
    expect(producer.logs.filter(({ fac }) => fac === 'CONFWARN')).toEqual([]);
  });

  test('needs a client id, and a key', () => {
    expect(() => producerWith(RSA, { ...grant, 'sasl.oauthbearer.client.id': '' })).toThrow(
      /needs `sasl.oauthbearer.client.id`/,
    );
    expect(() => producerWith({}, grant)).toThrow(/client.secret`, or an assertion's key/);
  });
});

test('with jwt-bearer, a client id and secret authenticate the request', async () => {
  const { authorization, form } = await requestOf(RSA, {
    'sasl.oauthbearer.client.id': 'orders',
    'sasl.oauthbearer.client.secret': PASSPHRASE,
  });
  expect(authorization).toBe(`Basic ${btoa(`orders:${PASSPHRASE}`)}`);
  expect(form).toEqual({ grant_type: JWT_BEARER });
});

test('a ready assertion is read for each request', async () => {
  const { assertion } = await requestOf(RSA);
  const producer = producerWith({ file: join(folder, 'ready.jwt') });
  await producer.failure(TOPIC, /assertion.file` cannot be read: no such file/);
  write('ready.jwt', 'two words');
  await producer.failure(TOPIC, /assertion.file` does not hold one JWT/);
  write('ready.jwt', `\ufeff${assertion}\r\n\r\n`);
  expect(await producer.deliver(TOPIC)).toBe(0);
  expect(requests.map((request) => request.assertion)).toEqual([assertion, assertion]);
});

test.each([
  ['an ID token', (token) => ({ id_token: token })],
  ['an ID token beside an opaque one', (token) => ({ access_token: 'a.b', id_token: token })],
  ['an access token beside an ID token', (token) => ({ access_token: token, id_token: 'other' })],
])('the JWT is taken from an answer with %s', async (_, answer) => {
  wrap.mockImplementation(answer);
  await requestOf(RSA);
  expect(gateway.saslMessages).toEqual([expect.stringContaining(wrap.mock.calls[0][0])]);
});

test.each([
  [/needs one of .*assertion.file`, .*key.file`, .*key.pem`$/, { 'claim.sub': 'a' }],
  [/key.file` cannot be used with .*key.pem`/, { ...RSA, 'private.key.file': 'a' }],
  [/assertion.file` cannot be used with .*key.pem`/, { ...RSA, file: 'a' }],
  [/assertion.file` cannot be used with .*exp.seconds`/, { file: 'a', 'claim.exp.seconds': 9 }],
  [/key.file` cannot be read/, { 'private.key.file': join(folder, 'absent') }],
  [/key.file` takes a path/, { 'private.key.file': pemOf('RS256') }],
  [/key.pem` holds no private key/, { 'private.key.pem': 'nonsense' }],
  [/key.passphrase` is not set/, { 'private.key.pem': ENCRYPTED }],
  [/key.passphrase` is wrong/, { 'private.key.pem': ENCRYPTED, 'private.key.passphrase': 'no' }],
  [/not an RSA key, as .*RS256/, { 'private.key.pem': pemOf('ES256') }],
  [/not a key on the curve P-256/, { algorithm: 'ES256', 'private.key.pem': otherKey('P-384') }],
  [/template.file` is not JSON$/, { ...RSA, 'jwt.template.file': write('cut.json', '{"a') }],
  [/"header" and "payload"/, { ...RSA, 'jwt.template.file': write('half.json', '{"header":{}}') }],
  [/"header" and "payload"/, { ...RSA, 'jwt.template.file': write('null.json', 'null') }],
])('rd_kafka_new refuses with %s', (pattern, assertion) => {
  expect(() => producerWith(assertion)).toThrow(pattern);
});
