// TLS and SASL, on the cluster that security.test.js describes in `setup`.
const { readFileSync } = require('node:fs');

const FAILURES = ['_SSL', '_AUTHENTICATION'];

function connect({ open, setup }, listener, properties = {}, configure = null) {
  const { address, protocol } = setup.listeners[listener];
  const own = {
    'bootstrap.servers': address,
    'security.protocol': protocol,
    ...(protocol.endsWith('SSL') && { 'ssl.ca.location': setup.ca }),
    ...(protocol.startsWith('SASL') && {
      'sasl.mechanism': 'PLAIN',
      'sasl.username': 'test',
      'sasl.password': setup.password,
    }),
  };
  return open({ ...own, ...properties }, configure);
}

function deliver({ send, setup }, producer) {
  send(producer.topic(setup.topic));
  // Polled for, as librdkafka's flush does not refresh a token.
  const [{ err, status }] = producer.awaitReports(1);
  producer.destroy();
  return [err, status];
}

// The error that names the cause, and whether the message is still queued.
function failure({ send, setup }, producer) {
  send(producer.topic(setup.topic));
  const cause = () => producer.errors.find((error) => FAILURES.includes(error));
  producer.pollUntil(cause);
  producer.destroy();
  return [cause(), producer.reports];
}

function unsignedToken(expiry) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url');
  return `${encode({ alg: 'none' })}.${encode({ sub: 'test', exp: expiry / 1000 })}.`;
}

module.exports = {
  'TLS, with and without a client certificate'(kit) {
    const { k, see, setup } = kit;
    const { certificateFile, keyFile } = setup.client;
    const [certificate, key] = [certificateFile, keyFile].map((file) => readFileSync(file));
    const files = { 'ssl.certificate.location': certificateFile, 'ssl.key.location': keyFile };
    const text = { 'ssl.certificate.pem': certificate, 'ssl.key.pem': key };
    see('server only', deliver(kit, connect(kit, 'TLS')));
    see('files', deliver(kit, connect(kit, 'MUTUAL', files)));
    see('text', deliver(kit, connect(kit, 'MUTUAL', text)));
    const inMemory = connect(kit, 'MUTUAL', {}, (conf) => {
      const set = (type, bytes) =>
        k.rd_kafka_conf_set_ssl_cert(conf, type, k.RD_KAFKA_CERT_ENC_PEM, bytes, bytes.length, {});
      see('not PEM', set(k.RD_KAFKA_CERT_PUBLIC_KEY, Buffer.from('nonsense')));
      see('set', [
        set(k.RD_KAFKA_CERT_PUBLIC_KEY, certificate),
        set(k.RD_KAFKA_CERT_PRIVATE_KEY, key),
      ]);
    });
    see('in memory', deliver(kit, inMemory));
  },

  'a broker that cannot be trusted'(kit) {
    const { see, setup } = kit;
    const otherAuthority = { 'ssl.ca.location': setup.otherCa };
    see('unknown authority', failure(kit, connect(kit, 'TLS', otherAuthority)));
    see('wrong name', failure(kit, connect(kit, 'MISNAMED')));
    const anyName = { 'ssl.endpoint.identification.algorithm': 'none' };
    see('name not checked', deliver(kit, connect(kit, 'MISNAMED', anyName)));
    const anyChain = { ...otherAuthority, 'enable.ssl.certificate.verification': false };
    see('chain not checked', deliver(kit, connect(kit, 'TLS', anyChain)));
  },

  'PLAIN and SCRAM'(kit) {
    for (const mechanism of ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512']) {
      const chosen = { 'sasl.mechanism': mechanism };
      const listeners = ['LOGIN', 'BOTH'];
      kit.see(
        mechanism,
        listeners.map((one) => deliver(kit, connect(kit, one, chosen))),
      );
      const wrong = connect(kit, 'LOGIN', { ...chosen, 'sasl.password': 'wrong' });
      kit.see(`${mechanism}, wrong password`, failure(kit, wrong));
    }
  },

  'credentials that are replaced'(kit) {
    const { k, see, errorOf, setup } = kit;
    const producer = connect(kit, 'LOGIN', { 'sasl.password': 'wrong' });
    see('missing', errorOf(k.rd_kafka_sasl_set_credentials(producer.rk, 'test', null)));
    see('set', errorOf(k.rd_kafka_sasl_set_credentials(producer.rk, 'test', setup.password)));
    see('report', deliver(kit, producer));
  },

  OAUTHBEARER(kit) {
    const { k, see, name } = kit;
    const expiry = Date.now() + 3_600_000;
    const setToken = (rk, until, extensions = []) =>
      name(
        k.rd_kafka_oauthbearer_set_token(
          rk,
          unsignedToken(until),
          until,
          'test',
          extensions,
          extensions.length,
          {},
        ),
      );
    const refreshing = (refresh) =>
      connect(
        kit,
        'LOGIN',
        { 'sasl.mechanism': 'OAUTHBEARER', 'sasl.oauthbearer.config': 'mine' },
        (conf) => k.rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, refresh),
      );

    const calls = [];
    const producer = refreshing((rk, config) => {
      const bad = [
        setToken(rk, 1000),
        setToken(rk, expiry, ['odd']),
        setToken(rk, expiry, ['auth', 'x']),
      ];
      calls.push([config, bad, setToken(rk, expiry, ['name', 'value'])]);
    });
    see('report', [deliver(kit, producer), calls]);
    const tokenless = refreshing((rk) => k.rd_kafka_oauthbearer_set_token_failure(rk, 'no token'));
    see('no token', failure(kit, tokenless));
    see('another mechanism', setToken(connect(kit, 'LOGIN').rk, expiry));
  },

  'a topic that the user may not write to'(kit) {
    const { see, send, setup } = kit;
    const producer = connect(kit, 'LOGIN', { 'bootstrap.servers': '', 'sasl.username': 'guest' });
    const rkt = producer.topic(setup.topic);
    see('cold', send(rkt));
    producer.addBrokers(setup.listeners.LOGIN.address);
    see('reports', producer.drain());
    see('then', send(rkt));
  },

  'settings that fail rd_kafka_new'({ k, see, conf }) {
    for (const properties of [
      { 'security.protocol': 'ssl', 'ssl.ca.location': `${__filename}.missing` },
      { 'security.protocol': 'ssl', 'ssl.key.pem': 'nonsense' },
      { 'security.protocol': 'sasl_plaintext', 'sasl.mechanism': 'PLAIN' },
    ]) {
      const errstr = { value: '' };
      const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf(properties), errstr);
      see(Object.keys(properties).join(), [rk === null, errstr.value !== '']);
    }
  },
};
