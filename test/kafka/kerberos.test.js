// kerberos.slow.js has the tests that wait for tickets to expire.
const { existsSync, mkdirSync, readFileSync, writeFileSync } = require('node:fs');
const { dirname, join } = require('node:path');
const k = require('rdkafka-shim');
const { freePort } = require('../../out/test/support/real-kafka/ports');
const { installLibrdkafka } = require('../../out/scripts/librdkafka');
const { runProcess } = require('../support/elsewhere');
const { startGateway } = require('../support/gateway');
const { kerberizedCluster } = require('../support/kerberos');
const { makeProducer } = require('../support/producer');

const realm = kerberizedCluster({
  alice: '',
  guest: '',
  rekeyed: '',
  gone: '',
  'other/127.0.0.1': '',
});

async function deliver({ topic, properties }) {
  const producer = makeProducer(properties, { topic: null });
  const code = await producer.deliver(topic, 'sent');
  k.rd_kafka_destroy(producer.rk);
  return { code, errors: producer.errors, logs: producer.logs.map(({ text }) => text) };
}

const DELIVERED = { code: 0, errors: [], logs: [], stored: ['sent'] };

async function firstError({ topic, properties }) {
  const producer = makeProducer(properties, { topic: null });
  const error = await producer.failure(topic);
  k.rd_kafka_purge(producer.rk, k.RD_KAFKA_PURGE_F_QUEUE);
  k.rd_kafka_destroy(producer.rk);
  return error;
}

async function expectRefusal(pattern, properties, env) {
  expect(await realm.run(firstError, { properties }, env)).toEqual({
    err: k.RD_KAFKA_RESP_ERR__AUTHENTICATION,
    reason: expect.stringMatching(pattern),
    stored: [],
  });
}

test.each(['CLEAR', 'TLS'])('a keytab logs in on %s, and leaves no cache', async (listener) => {
  const env = realm.kdc.environment();
  const properties = realm.properties(listener, 'alice');
  expect(await realm.run(deliver, { properties }, env)).toEqual(DELIVERED);
  expect(existsSync(env.KRB5CCNAME.slice('FILE:'.length))).toBe(false);
});

test('the ticket cache logs in and is left as it was; kinit.cmd is not run', async () => {
  const env = realm.kdc.environment();
  realm.kdc.kinit(env, 'alice');
  const cache = () => readFileSync(env.KRB5CCNAME.slice('FILE:'.length));
  const [before, trace] = [cache(), join(realm.kdc.folder, 'trace')];
  const properties = { ...realm.properties('CLEAR'), 'sasl.kerberos.kinit.cmd': `touch ${trace}` };
  expect(await realm.run(deliver, { properties }, env)).toEqual({
    ...DELIVERED,
    logs: [expect.stringMatching(/"sasl.kerberos.kinit.cmd" has no effect: no command is run/)],
  });
  expect([existsSync(trace), cache()]).toEqual([false, before]);
});

describe('the client keytab', () => {
  const withClientKeytab = (KRB5_CLIENT_KTNAME = realm.kdc.keytabOf('alice')) => ({
    ...realm.kdc.environment(),
    KRB5_CLIENT_KTNAME,
  });

  test.each([
    {},
    { 'sasl.kerberos.principal': 'alice', 'sasl.kerberos.min.time.before.relogin': 0 },
  ])('logs in with %j', async (more) => {
    const properties = { ...realm.properties('CLEAR'), ...more };
    expect(await realm.run(deliver, { properties }, withClientKeytab())).toEqual(DELIVERED);
  });

  test('may be named by krb5.conf, and replaces an expired ticket', async () => {
    const setting = `default_client_keytab_name = ${realm.kdc.keytabOf('alice')}`;
    const env = { ...realm.kdc.environment(undefined, setting), KRB5_CLIENT_KTNAME: undefined };
    realm.kdc.kinit(env, 'alice', ['-l', '1s']);
    const properties = realm.properties('CLEAR');
    expect(await realm.run(deliver, { properties }, env)).toEqual(DELIVERED);
  });

  test('gives way to a valid ticket in the cache', async () => {
    const env = withClientKeytab(realm.kdc.keytabOf('guest'));
    realm.kdc.kinit(env, 'alice');
    const properties = realm.properties('CLEAR');
    expect(await realm.run(deliver, { properties }, env)).toEqual(DELIVERED);
  });

  test('is named if it cannot be read', () =>
    expectRefusal(
      /a readable keytab in .* KRB5_CLIENT_KTNAME/,
      realm.properties('CLEAR'),
      withClientKeytab('/no/such'),
    ));
});

test('producers with different keytabs, and one on the cache, keep their principals', async () => {
  const env = realm.kdc.environment();
  realm.kdc.kinit(env, 'guest');
  const all = ['alice', 'guest', undefined, 'alice'].map((one) => realm.properties('CLEAR', one));
  const main = async ({ topic, all }) => {
    const producers = all.map((properties) => makeProducer(properties, { topic: null }));
    const codes = await Promise.all(producers.map((producer) => producer.deliver(topic, 'sent')));
    return { codes };
  };
  const DENIED = k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
  expect(await realm.run(main, { all }, env)).toEqual({
    codes: [0, DENIED, DENIED, 0],
    stored: ['sent', 'sent'],
  });
});

test("kafka-python's options name the service and its host", async () => {
  const env = realm.kdc.environment();
  realm.kdc.kinit(env, 'alice');
  const on = (listener, options) => ({
    bootstrap_servers: realm.cluster.brokersOf(listener),
    ...options,
  });
  const all = [
    on('CLEAR', { sasl_kerberos_service_name: 'kafka' }),
    on('RENAMED', { sasl_kerberos_domain_name: '127.0.0.1' }),
    on('RENAMED', { sasl_kerberos_name: 'kafka@127.0.0.1', sasl_kerberos_service_name: 'unused' }),
  ];
  const main = async ({ topic, all }) => {
    const { KafkaProducer } = require('rdkafka-shim/kafka-python');
    for (const [index, options] of all.entries()) {
      const login = { security_protocol: 'SASL_PLAINTEXT', sasl_mechanism: 'GSSAPI' };
      const producer = new KafkaProducer({ ...login, ...options });
      await producer.send(topic, { value: String(index) });
      await producer.close();
    }
    return {};
  };
  expect(await realm.run(main, { all }, env)).toEqual({ stored: ['0', '1', '2'] });
});

describe('a mistake is named, and nothing is written', () => {
  const alice = (changes) => ({ ...realm.properties('CLEAR', 'alice'), ...changes });
  beforeAll(() => realm.kdc.administer('cpw -randkey rekeyed', 'delprinc -force gone'));

  test.each([
    [/no suitable keys for guest@.*sasl.kerberos.principal/, 'principal', 'guest'],
    [/keytab cannot be read: Key table file '\/no\/such' not found/, 'keytab', '/no/such'],
    [/keytab cannot be read: Unsupported key table format/, 'keytab', __filename],
    [/none\/127.0.0.1@\S+ not found.*sasl.kerberos.service.name/, 'service.name', 'none'],
    [/broker runs as other\/127.0.0.1 \(sasl.kerberos.service.name/, 'service.name', 'other'],
  ])('%s', (pattern, name, value) =>
    expectRefusal(pattern, alice({ [`sasl.kerberos.${name}`]: value })),
  );

  test.each([
    [/gone@\S+ not found in Kerberos database; check sasl.kerberos.principal/, 'gone'],
    [/the keytab's key may be out of date/, 'rekeyed'],
    [/No credentials cache found.*run kinit/, undefined],
  ])('%s', (pattern, principal) => expectRefusal(pattern, realm.properties('CLEAR', principal)));

  test("a cache of another principal's", () => {
    const env = realm.kdc.environment();
    realm.kdc.kinit(env, 'guest');
    return expectRefusal(/principal alice@.*run kinit/, alice({ 'sasl.kerberos.keytab': '' }), env);
  });

  test('an expired ticket', () => {
    const env = realm.kdc.environment();
    // Its last second is never used.
    realm.kdc.kinit(env, 'alice', ['-l', '1s']);
    return expectRefusal(
      /ticket of alice@\S+ has expired; run kinit/,
      realm.properties('CLEAR'),
      env,
    );
  });

  test('a KDC that is down', async () =>
    expectRefusal(/Cannot contact any KDC/, alice(), realm.kdc.environment(await freePort())));

  describe.each(['+2h', '-2h'])('a KDC whose clock is at %s', (FAKETIME) => {
    let port;
    beforeAll(async () => {
      port = await freePort();
      await realm.kdc.serve(port, { FAKETIME, LD_PRELOAD: '/usr/$LIB/faketime/libfaketime.so.1' });
    });
    // With 1, the default, the library tries to follow the KDC's clock.
    test.each([0, 1])('with kdc_timesync = %i', (sync) =>
      expectRefusal(
        /clock skew (too great|of 7\d\d\d s)/i,
        alice(),
        realm.kdc.environment(port, `kdc_timesync = ${sync}`),
      ),
    );
  });

  test.each([[''], ['nonsense']])('a broker that answers %j gets no record', async (reply) => {
    const mock = k.rd_kafka_mock_cluster_bootstraps(makeProducer().cluster);
    const sasl = { mechanism: 'GSSAPI', begin: () => () => ({ reply }) };
    const gateway = await startGateway(mock, { sasl });
    await expectRefusal(
      /has not proved to be kafka\/127.0.0.1/,
      alice({ 'bootstrap.servers': gateway.address }),
    ).finally(() => gateway.close());
    const API_VERSIONS = 18;
    expect(new Set(gateway.forwarded)).toEqual(new Set([API_VERSIONS]));
  });
});

test('a frozen KDC holds up no open connection, no destroy and no exit', async () => {
  const main = async ({ topic, properties, pid }) => {
    const open = makeProducer(properties, { topic: null });
    const codes = [await open.deliver(topic, 'before')];
    process.kill(pid, 'SIGSTOP');
    const impatient = { ...properties, 'socket.connection.setup.timeout.ms': 1000 };
    const [destroyed] = [1, 2].map(() => makeProducer(impatient, { topic: null }));
    const { reason } = await destroyed.failure(topic);
    codes.push(await open.deliver(topic, 'during'));
    k.rd_kafka_destroy(destroyed.rk);
    return { codes, reason };
  };
  const { pid } = realm.kdc;
  const running = realm.run(main, { properties: realm.properties('CLEAR', 'alice'), pid });
  expect(await running.finally(() => process.kill(pid, 'SIGCONT'))).toEqual({
    codes: [0, 0],
    reason: expect.stringMatching(/the KDC has not answered within 1000 ms/),
    stored: ['before', 'during'],
  });
});

test.each([0, 5, 15])('the process can exit %i ms into many logins', async (delayMs) => {
  const main = ({ properties, delayMs }) => {
    for (let i = 0; i < 8; i++) makeProducer(properties, { topic: 'unused' });
    setTimeout(() => process.exit(7), delayMs);
  };
  const data = { properties: realm.properties('CLEAR', 'alice'), delayMs };
  const { status } = await runProcess(main, data, undefined, realm.kdc.environment());
  expect(status).toBe(7);
});

describe("the system's library", () => {
  test('is loaded only for Kerberos, and named by its package if it cannot be', async () => {
    const folder = join(realm.kdc.folder, 'broken');
    mkdirSync(folder);
    writeFileSync(join(folder, 'libgssapi_krb5.so.2'), '');
    const main = ({ properties }) => {
      makeProducer();
      try {
        makeProducer(properties);
      } catch ({ message }) {
        return { message };
      }
    };
    const env = { ...realm.kdc.environment(), LD_LIBRARY_PATH: folder };
    const { message } = await realm.run(main, { properties: realm.properties('CLEAR') }, env);
    expect(message).toMatch(/install libgssapi-krb5-2/);
  });

  test("may use OpenSSL in a plugin, beside Node's", async () => {
    const env = realm.kdc.environment(undefined, 'spake_preauth_groups = P-256');
    env.KRB5_TRACE = join(realm.kdc.folder, 'spake-trace');
    const properties = realm.properties('TLS', 'alice');
    expect(await realm.run(deliver, { properties }, env)).toEqual(DELIVERED);
    expect(readFileSync(env.KRB5_TRACE, 'utf8')).toMatch('Sending SPAKE response');
  });

  // librdkafka's folder has a build that is linked to OpenSSL, as Red Hat's and Alpine's are.
  test("may be built on another OpenSSL than Node's", async () => {
    const env = {
      ...realm.kdc.environment(),
      LD_LIBRARY_PATH: dirname(installLibrdkafka().library),
    };
    const properties = realm.properties('TLS', 'alice');
    expect(await realm.run(deliver, { properties }, env)).toEqual(DELIVERED);
  });
});
