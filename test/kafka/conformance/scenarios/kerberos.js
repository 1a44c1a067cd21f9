// GSSAPI, in the realm that security.test.js describes in `setup`.
const { execFileSync } = require('node:child_process');
const { existsSync } = require('node:fs');

// Each case starts with an empty ticket cache.
function useCache({ library, setup }, name) {
  const { env } = setup.kerberos;
  Object.assign(process.env, env, { KRB5CCNAME: `${env.KRB5CCNAME}-${library}-${name}` });
  return process.env.KRB5CCNAME.slice('FILE:'.length);
}

const kinit = ({ setup }) => execFileSync('kinit', ['-k', '-t', setup.kerberos.keytab, 'test']);

function keytab({ setup }) {
  return { 'sasl.kerberos.principal': 'test', 'sasl.kerberos.keytab': setup.kerberos.keytab };
}

// The report's code, or the error that keeps it from coming.
function outcome({ open, send, setup }, properties, listener = 'KERBEROS') {
  const { address, protocol } = setup.listeners[listener];
  const tls = protocol.endsWith('SSL') && { 'ssl.ca.location': setup.ca };
  const producer = open({
    'bootstrap.servers': address,
    'security.protocol': protocol,
    ...tls,
    ...properties,
  });
  send(producer.topic(setup.topic));
  const end = () =>
    producer.reports[0]?.err ?? producer.errors.find((name) => name === '_AUTHENTICATION');
  producer.pollUntil(end);
  const seen = end();
  producer.destroy();
  return seen;
}

const ONLY_CACHE = { 'sasl.kerberos.min.time.before.relogin': 0 };

module.exports = {
  'a keytab, with and without TLS'(kit) {
    const cache = useCache(kit, 'keytab');
    kit.see('clear', outcome(kit, keytab(kit)));
    kit.see('TLS', outcome(kit, keytab(kit), 'KERBEROSTLS'));
    kit.seeDifference('Kerberos tickets', existsSync(cache), { ours: false, librdkafka: true });
  },

  'the ticket cache'(kit) {
    useCache(kit, 'cache');
    kit.see('empty', outcome(kit, ONLY_CACHE));
    kit.see(
      'empty, and a keytab that is not used',
      outcome(kit, { ...keytab(kit), ...ONLY_CACHE }),
    );
    kinit(kit);
    kit.see('filled', outcome(kit, ONLY_CACHE));
    kit.see('filled, with an idle command', outcome(kit, { 'sasl.kerberos.kinit.cmd': 'true' }));
    const { k } = kit;
    const rk = k.rd_kafka_new(
      k.RD_KAFKA_PRODUCER,
      kit.conf({ 'security.protocol': 'sasl_plaintext' }),
      {},
    );
    if (rk !== null) k.rd_kafka_destroy(rk);
    kit.seeDifference('Kerberos without a keytab', rk !== null, { ours: true, librdkafka: false });
    const another = outcome(kit, { ...ONLY_CACHE, 'sasl.kerberos.principal': 'another' });
    kit.seeDifference('A Kerberos principal that the cache lacks', another, {
      ours: '_AUTHENTICATION',
      librdkafka: 'NO_ERROR',
    });
  },

  mistakes(kit) {
    for (const name of ['principal', 'keytab', 'service.name']) {
      useCache(kit, `wrong-${name}`);
      kit.see(name, outcome(kit, { ...keytab(kit), [`sasl.kerberos.${name}`]: 'wrong' }));
    }
  },
};
