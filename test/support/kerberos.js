// Gives a test file a KDC and a broker that trusts it. Kerberos reads its settings from the real
// environment, which jest hides, so producers run in processes of their own.
const { brokerTlsProperties } = require('../../out/test/support/real-kafka/certificates');
const { startKdc } = require('../../out/test/support/real-kafka/kdc');
const { makeCertificates } = require('./certificates');
const { runProcess } = require('./elsewhere');
const { createTopic, readBack, startCluster } = require('./kafka');

const RUN_MS = 150_000;
const LISTENERS = [
  { name: 'CLEAR', protocol: 'SASL_PLAINTEXT' },
  { name: 'TLS', protocol: 'SASL_SSL' },
  { name: 'BRIEF', protocol: 'SASL_PLAINTEXT' },
  { name: 'RENAMED', protocol: 'SASL_PLAINTEXT', advertisedHost: 'localhost' },
];

/** `principals` are as for `Kdc.add`. All but `guest` may write. Sessions on BRIEF last 2 s. */
function kerberizedCluster(principals) {
  const pki = makeCertificates();
  const realm = {
    /** Properties for a listener, and for a principal's keytab if one is named. */
    properties: (listener, principal) => ({
      'bootstrap.servers': realm.cluster.brokersOf(listener),
      'security.protocol': LISTENERS.find(({ name }) => name === listener).protocol,
      'reconnect.backoff.ms': 10,
      ...(listener === 'TLS' && { 'ssl.ca.location': pki.ca.certificateFile }),
      ...(principal && {
        'sasl.kerberos.principal': principal,
        'sasl.kerberos.keytab': realm.kdc.keytabOf(principal),
      }),
    }),

    /**
     * Runs `main({ topic, ...data })` as `runProcess` does, with a new topic. Gives its result, and
     * the values that the topic then holds.
     */
    async run(main, data, env = realm.kdc.environment()) {
      const { cluster } = realm;
      const topic = await createTopic({ cluster });
      const printing = `async (data) => console.log(JSON.stringify(await (${main})(data)))`;
      const { stdout, ...ending } = await runProcess(printing, { topic, ...data }, RUN_MS, env);
      expect(ending).toEqual({ status: 0, stderr: '' });
      const stored = (await readBack(topic, { cluster })).map(({ value }) => String(value));
      return { ...JSON.parse(stdout), stored };
    },
  };

  beforeAll(async () => {
    realm.kdc = await startKdc(principals);
    const { properties, jvmFlags } = realm.kdc.brokerOptions(
      LISTENERS.map(({ name }) => name.toLowerCase()),
    );
    const writers = ['ANONYMOUS', ...Object.keys(principals).filter((name) => name !== 'guest')];
    realm.cluster = await startCluster({
      listeners: LISTENERS,
      jvmFlags,
      properties: {
        ...properties,
        ...brokerTlsProperties(pki.broker, pki.ca),
        'listener.name.brief.gssapi.connections.max.reauth.ms': 2000,
        'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
        'super.users': writers.map((name) => `User:${name}`).join(';'),
        'num.network.threads': 1,
      },
    });
  });
  afterAll(async () => {
    await realm.cluster?.stop();
    realm.kdc?.stop();
    pki.remove();
  });
  return realm;
}

module.exports = { kerberizedCluster };
