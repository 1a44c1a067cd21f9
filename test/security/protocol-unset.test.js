// Credentials without `security.protocol` must not send records in clear.
const k = require('rdkafka-shim');
const { KafkaProducer: PythonProducer } = require('rdkafka-shim/kafka-python');
const { Kafka } = require('rdkafka-shim/kafkajs');
const { KafkaProducer: OpenEdgeProducer } = require('rdkafka-shim/openedge');
const { KafkaSystemProducer } = require('rdkafka-shim/samza');
const { TalosProducer } = require('rdkafka-shim/talos');
const { makeCluster, run } = require('../cli/command');
const { makeProducer } = require('../support/producer');
const { refreshingWith } = require('../support/secrets');

const CHOICES =
  /`security.protocol`.* is not\. Set it to ssl, sasl_ssl or sasl_plaintext, or to plaintext/;

test.each([
  'ssl.ca.location',
  'ssl.certificate.pem',
  'ssl.key.location',
  'ssl.keystore.password',
  'sasl.mechanisms',
  'sasl.username',
  'sasl.password',
  'sasl.oauthbearer.client.secret',
  'sasl.kerberos.keytab',
])('%s is refused, unless it is empty or plaintext is chosen', (name) => {
  expect(() => makeProducer({ [name]: 'secret' })).toThrow(`\`${name}\` is set but`);
  expect(() => makeProducer({ [name]: 'secret' })).toThrow(CHOICES);
  for (const properties of [
    { [name]: '' },
    { [name]: 'secret', 'security.protocol': 'plaintext' },
  ]) {
    const { send, flush, stored } = makeProducer(properties);
    send('in clear');
    flush();
    expect(stored()).toEqual(['in clear']);
  }
});

test.each([
  ['a token callback', refreshingWith(() => undefined)],
  ['a verify callback', (conf) => k.rd_kafka_conf_set_ssl_cert_verify_cb(conf, () => 1)],
])('%s is refused', (_, configure) => {
  expect(() => makeProducer({}, { configure })).toThrow(CHOICES);
});

test('a property that only tunes TLS is accepted', () => {
  expect(() => makeProducer({ 'ssl.endpoint.identification.algorithm': 'https' })).not.toThrow();
});

test('credentials for a running producer are refused', () => {
  const error = k.rd_kafka_sasl_set_credentials(makeProducer().rk, 'user', 'secret');
  expect(k.rd_kafka_error_code(error)).toBe(k.RD_KAFKA_RESP_ERR__STATE);
});

const INTERFACES = {
  'kafka-python': (conf) => new PythonProducer({ conf }),
  KafkaJS: ({ 'bootstrap.servers': brokers, ...conf }) =>
    new Kafka({ brokers: [brokers], logLevel: 0 }).producer({ conf }).connect(),
  OpenEdge: (conf) => new OpenEdgeProducer({ conf }),
  Samza: (conf) => new KafkaSystemProducer({ conf }).start(),
  Talos: (conf) =>
    new TalosProducer({ topic: 'events', conf, callback: { onSuccess() {}, onError() {} } }),
};

test.each(Object.keys(INTERFACES))("%s's interface refuses credentials", async (name) => {
  const conf = { 'bootstrap.servers': makeCluster().brokers, 'sasl.password': 'secret' };
  await expect((async () => INTERFACES[name](conf))()).rejects.toThrow(CHOICES);
});

test('the command refuses credentials', async () => {
  const { target, stored } = makeCluster();
  const { status, stderr } = await run([...target, '-X', 'sasl.password=secret'], 'line\n');
  expect([status > 0, stderr, stored()]).toEqual([true, expect.stringMatching(CHOICES), []]);
});
