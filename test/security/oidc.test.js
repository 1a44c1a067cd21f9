const { execFile } = require('node:child_process');
const { once } = require('node:events');
const https = require('node:https');
const { text } = require('node:stream/consumers');
const { promisify } = require('node:util');
const k = require('rdkafka-shim');
const { LastGood, fetchToken } = require('../../dist/internals');
const { makeCertificates } = require('../support/certificates');
const { RUN_MS } = require('../support/patience');
const { disclosures, unsignedToken } = require('../support/secrets');
const { TOPIC, gatewayWith, newProducer } = require('./fixture');

const SECRET = 'the/client+secret';
const pki = makeCertificates();
let answer;
let requests;
let testNumber = 0;

const server = https.createServer(pki.broker, async (request, response) => {
  // A request that an earlier test gave up on can arrive late.
  if (!request.url.startsWith(`/${testNumber}/`)) return void response.destroy();
  requests.push({ authorization: request.headers.authorization, body: await text(request) });
  const [status, body, headers] = await answer();
  response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
});
const url = () => `https://127.0.0.1:${server.address().port}/${testNumber}/token?key=url-secret`;
const jwt = () => unsignedToken({ sub: 'service', exp: Math.floor(Date.now() / 1000) + 600 });

beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
beforeEach(() => {
  requests = [];
  testNumber++;
});
afterAll(() => {
  server.closeAllConnections();
  server.close();
  pki.remove();
});

async function setUp() {
  const gateway = await gatewayWith({
    sasl: { mechanism: 'OAUTHBEARER', begin: () => () => ({}) },
  });
  const properties = {
    'bootstrap.servers': gateway.address,
    'security.protocol': 'sasl_plaintext',
    'sasl.mechanism': 'OAUTHBEARER',
    'sasl.oauthbearer.method': 'oidc',
    'sasl.oauthbearer.token.endpoint.url': url(),
    'sasl.oauthbearer.client.id': 'id',
    'sasl.oauthbearer.client.secret': SECRET,
    'sasl.oauthbearer.scope': 'read write&more',
    'sasl.oauthbearer.extensions': String.raw`cluster=c1, pool=p=1\,q\\,`,
    'https.ca.location': pki.ca.certificateFile,
  };
  return { gateway, properties };
}

test('a token is fetched, after a failure too, and presented', async () => {
  const token = jwt();
  answer = jest.fn(() => [200, { access_token: token }]);
  answer.mockReturnValueOnce([401, { error: 'invalid_client', error_description: `No ${SECRET}` }]);
  const { gateway, properties } = await setUp();
  const producer = newProducer({ ...properties, debug: 'all' });
  expect(await producer.deliver(TOPIC)).toBe(0);

  expect(requests.at(-1)).toEqual({
    authorization: `Basic ${btoa(`id:${SECRET}`)}`,
    body: 'grant_type=client_credentials&scope=read+write%26more',
  });
  expect(gateway.saslMessages).toEqual([
    `n,,\x01auth=Bearer ${token}\x01cluster=c1\x01pool=p=1,q\\\x01\x01`,
  ]);
  expect(producer.errors).toEqual([
    {
      err: k.RD_KAFKA_RESP_ERR__AUTHENTICATION,
      reason: expect.stringMatching(/127.0.0.1:\d+ failed: HTTP status 401: invalid_client$/),
    },
  ]);
  for (const secret of [SECRET, token]) expect(disclosures(producer)).not.toContain(secret);
});

test('a program that only blocks gets its token, and can end without destroy', async () => {
  answer = () => [200, { access_token: jwt() }];
  const { properties } = await setUp();
  const program = `
    const k = require('rdkafka-shim');
    const conf = require('./test/support/conf').confWith(${JSON.stringify(properties)});
    k.rd_kafka_conf_set_dr_msg_cb(conf, (rk, message) => console.log(message.err));
    const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, null);
    k.rd_kafka_produce(k.rd_kafka_topic_new(rk, '${TOPIC}', null), 0, 0, 'v', -1, null, 0, null);
    k.rd_kafka_flush(rk, 50_000);`;
  const options = { cwd: `${__dirname}/../..`, timeout: RUN_MS + 5000 };
  const output = await promisify(execFile)(process.execPath, ['-e', program], options);
  expect(output).toEqual({ stdout: '0\n', stderr: '' });
});

test("the endpoint's CA file is read for each request, and a bad one is passed over", async () => {
  answer = () => [200, { access_token: jwt() }];
  const { properties } = await setUp();
  const file = pki.write('endpoint-ca.pem', pki.otherCa.cert);
  const producer = newProducer({ ...properties, 'https.ca.location': file });
  pki.write('endpoint-ca.pem', pki.ca.cert.slice(0, 200));
  const warning = /keep the last good `https.ca.location`: .* is cut short/;
  await producer.pollUntilAsync(() => producer.logs.some(({ text }) => warning.test(text)));
  await producer.failure(TOPIC, /certificate/);
  pki.write('endpoint-ca.pem', pki.ca.cert);
  expect(await producer.deliver(TOPIC)).toBe(0);
});

describe('one request', () => {
  const fetchWith = (options) =>
    fetchToken(
      {
        ...{ url: url(), clientId: 'id', clientSecret: SECRET, scope: '', subjectClaim: 'sub' },
        ...{ extensions: [], authorities: pki.ca.cert, timeoutMs: 50_000, ...options },
      },
      new LastGood(),
    );

  test('reads the claims of a JWT, and else expires_in', async () => {
    answer = () => [200, { access_token: unsignedToken({ azp: 'app', exp: 5 }), expires_in: 9 }];
    expect(await fetchWith({ subjectClaim: 'azp' })).toMatchObject({
      principal: 'app',
      expiryMs: 5000,
    });
    answer = () => [200, { access_token: 'opaque', expires_in: '60' }];
    const before = Date.now();
    const { principal, expiryMs } = await fetchWith();
    expect(principal).toBe('id');
    expect(expiryMs - 60_000).toBeGreaterThanOrEqual(before);
    expect(expiryMs - 60_000).toBeLessThanOrEqual(Date.now());
  });

  test.each([
    ['api://a/.default b', { scope: 'api://a/.default b' }],
    ['api%3A%2F%2Fa%20b+c', { scope: 'api://a b c' }],
    ['100% é', { scope: '100% é' }],
    ['a&audience=b', { scope: 'a', audience: 'b' }],
  ])('encodes the scope %j once', async (scope, fields) => {
    answer = () => [200, { access_token: jwt() }];
    await fetchWith({ scope });
    const form = Object.fromEntries(new URLSearchParams(requests[0].body));
    expect(form).toEqual({ grant_type: 'client_credentials', ...fields });
  });

  const token = unsignedToken({ Sub: 'app', Exp: 5 });
  test.each([
    ['status 201', [201, { access_token: token }]],
    ['a byte-order mark', [200, `\ufeff${JSON.stringify({ access_token: token })}`]],
    ['capitals', [200, { Access_Token: token }]],
  ])('takes an answer with %s', async (_, given) => {
    answer = () => given;
    expect(await fetchWith()).toMatchObject({ value: token, principal: 'app', expiryMs: 5000 });
  });

  test.each([
    [/with an access_token: invalid_scope$/, [200, { error: 'invalid_scope' }]],
    [/not JSON with an access_token$/, [200, 'access_token=secret']],
    [/not JSON with an access_token$/, [200, 'null']],
    [/neither exp nor expires_in/, [200, { access_token: 'opaque' }]],
    [/status 400: bad: two lines$/, [400, { error: 'bad', error_description: 'two\r\nlines' }]],
    [/status 307$/, [307, '', { location: '/elsewhere' }]],
    [/exceeds 1 MiB/, [200, ' '.repeat(2 << 20)]],
  ])('fails with %s', async (pattern, given) => {
    answer = () => given;
    await expect(fetchWith()).rejects.toThrow(pattern);
    expect(requests).toHaveLength(1);
  });

  test('keeps the secret from an endpoint that is not trusted', async () => {
    await expect(fetchWith({ authorities: pki.otherCa.cert })).rejects.toThrow(/certificate/);
    expect(requests).toEqual([]);
  });

  test('gives up on a silent endpoint', async () => {
    answer = () => new Promise(() => {});
    await expect(fetchWith({ timeoutMs: 50 })).rejects.toThrow('no answer within 50 ms');
  });
});
