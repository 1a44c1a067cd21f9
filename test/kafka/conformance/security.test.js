const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const {
  brokerTlsProperties,
  keyStoreProperties,
} = require('../../../out/test/support/real-kafka/certificates');
const { startKdc } = require('../../../out/test/support/real-kafka/kdc');
const { pemOf, startTokenEndpoint } = require('../../support/assertions');
const { makeCertificates } = require('../../support/certificates');
const { createTopic, startCluster } = require('../../support/kafka');
const { saslProperties } = require('../../support/sasl-listener');
const { compare } = require('./compare');

const PASSWORD = 'kafka-test-password';
const LISTENERS = {
  TLS: 'SSL',
  MUTUAL: 'SSL',
  MISNAMED: 'SSL',
  LOGIN: 'SASL_PLAINTEXT',
  BOTH: 'SASL_SSL',
  KERBEROS: 'SASL_PLAINTEXT',
  KERBEROSTLS: 'SASL_SSL',
};

const pki = makeCertificates();
let cluster;
let kdc;
let endpoint;

async function setUpAssertions() {
  endpoint = await startTokenEndpoint(
    (request) => writeFileSync(join(pki.folder, request.path), JSON.stringify(request)),
    (token, path) => ({ [path.endsWith('id_token') ? 'id_token' : 'access_token']: token }),
  );
  const encrypted = pemOf('RS256', { cipher: 'aes-256-cbc', passphrase: PASSWORD });
  const keys = { RS256: pemOf('RS256'), ES256: pemOf('ES256'), encrypted };
  return { url: endpoint.url, folder: pki.folder, keys, passphrase: PASSWORD };
}

compare(['security', 'kerberos', 'assertions'], async () => {
  kdc = await startKdc({ test: '' });
  const kerberized = kdc.brokerOptions(['kerberos', 'kerberostls']);
  const listeners = Object.entries(LISTENERS).map(([name, protocol]) => ({ name, protocol }));
  cluster = await startCluster({
    listeners,
    scramUser: { name: 'test', password: PASSWORD },
    jvmFlags: kerberized.jvmFlags,
    properties: {
      ...kerberized.properties,
      ...brokerTlsProperties(pki.broker, pki.ca),
      'listener.name.mutual.ssl.client.auth': 'required',
      ...keyStoreProperties(pki.misnamed, 'misnamed'),
      ...saslProperties(['login', 'both'], PASSWORD),
      // Everyone but `guest` may do everything.
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS;User:test;User:CN=client',
      'num.network.threads': 1,
    },
  });
  const { certificateFile, keyFile } = pki.client;
  return {
    topic: await createTopic({ cluster }),
    listeners: Object.fromEntries(
      listeners.map(({ name, protocol }) => [name, { protocol, address: cluster.brokersOf(name) }]),
    ),
    password: PASSWORD,
    ca: pki.ca.certificateFile,
    otherCa: pki.otherCa.certificateFile,
    client: { certificateFile, keyFile },
    kerberos: { env: kdc.environment(), keytab: kdc.keytabOf('test') },
    assertions: await setUpAssertions(),
  };
});

afterAll(async () => {
  await cluster?.stop();
  kdc?.stop();
  endpoint?.close();
  pki.remove();
});
