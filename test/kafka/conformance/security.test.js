const {
  brokerTlsProperties,
  keyStoreProperties,
} = require('../../../out/scripts/kafka/certificates');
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
};

const pki = makeCertificates();
let cluster;

compare(['security'], async () => {
  const listeners = Object.entries(LISTENERS).map(([name, protocol]) => ({ name, protocol }));
  cluster = await startCluster({
    listeners,
    scramUser: { name: 'test', password: PASSWORD },
    properties: {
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
  };
});

afterAll(async () => {
  await cluster?.stop();
  pki.remove();
});
