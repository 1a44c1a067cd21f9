// SASL on the brokers that are too old for security.test.js.
const { createTopic, readBack, startCluster } = require('../support/kafka');
const { producersWith } = require('../support/producer');
const { MECHANISMS, saslProperties } = require('../support/sasl-listener');

const PASSWORD = 'kafka-test-password';

const newProducer = producersWith({
  'security.protocol': 'sasl_plaintext',
  'sasl.username': 'test',
  'sasl.password': PASSWORD,
});
let cluster;

beforeAll(async () => {
  cluster = await startCluster({
    listeners: [{ name: 'LOGIN', protocol: 'SASL_PLAINTEXT' }],
    scramUser: { name: 'test', password: PASSWORD },
    properties: saslProperties(['login'], PASSWORD),
  });
});
afterAll(() => cluster?.stop());

function loginWith(mechanism, properties) {
  const address = cluster.brokersOf('LOGIN');
  return newProducer({ 'bootstrap.servers': address, 'sasl.mechanism': mechanism, ...properties });
}

test.each(MECHANISMS)('%s logs in', async (mechanism) => {
  const topic = await createTopic({ cluster });
  const tokens = {
    'enable.sasl.oauthbearer.unsecure.jwt': true,
    'sasl.oauthbearer.config': 'principal=test',
  };
  const producer = loginWith(mechanism, mechanism === 'OAUTHBEARER' ? tokens : {});

  expect(await producer.deliver(topic, mechanism)).toBe(0);
  expect((await readBack(topic, { cluster })).map(({ value }) => String(value))).toEqual([
    mechanism,
  ]);
});

test.each(['PLAIN', 'SCRAM-SHA-256'])('%s names a wrong password', async (mechanism) => {
  const producer = loginWith(mechanism, { 'sasl.password': 'wrong' });
  expect((await producer.failure('unwritten')).reason).toMatch(/authentication failed/);
});
