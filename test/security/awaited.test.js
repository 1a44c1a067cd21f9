// An awaited send, with no poll or flush beside it, when a login needs help or cannot succeed.
const k = require('rdkafka-shim');
const { makeCertificates } = require('../support/certificates');
const { makeProducer } = require('../support/producer');
const { refreshingWith } = require('../support/secrets');
const { TOPIC, gatewayWith, logged } = require('./fixture');

const PASSWORD = 'the-wrong-password';
const OAUTH = { 'security.protocol': 'sasl_plaintext', 'sasl.mechanism': 'OAUTHBEARER' };

const pki = makeCertificates();
afterAll(pki.remove);

async function producerBehind(gatewayOptions, properties, configure) {
  const { address } = await gatewayWith(gatewayOptions);
  return makeProducer({ 'bootstrap.servers': address, ...properties }, { topic: TOPIC, configure });
}

const answering = (mechanism, answer) => ({ sasl: { mechanism, begin: () => () => answer } });

test('it runs a token refresh that fell due before it', async () => {
  const refresh = jest.fn(async (rk) => {
    k.rd_kafka_oauthbearer_set_token(rk, 'token', Date.now() + 3_600_000, 'user', null, 0, null);
  });
  // With no log lines, nothing else wakes the thread before the message expires.
  const properties = { ...OAUTH, log_level: 0, 'message.timeout.ms': 30_000 };
  const { sendAsync } = await producerBehind(
    answering('OAUTHBEARER', {}),
    properties,
    refreshingWith(refresh),
  );
  // The wake that announced the refresh passes unused.
  await new Promise((resolve) => setTimeout(resolve, 100));
  expect(refresh).not.toHaveBeenCalled();

  await sendAsync('value');
  expect(logged().map(String)).toEqual(['value']);
});

describe('a timeout names', () => {
  const { cert, key } = pki.broker;
  const plain = {
    ...OAUTH,
    'sasl.mechanism': 'PLAIN',
    'sasl.username': 'user',
    'sasl.password': PASSWORD,
  };
  const failing = refreshingWith((rk) => k.rd_kafka_oauthbearer_set_token_failure(rk, 'no role'));

  describe.each([
    [
      /PLAIN authentication failed: Wrong \[redacted]/,
      answering('PLAIN', { error: `Wrong ${PASSWORD}` }),
      plain,
    ],
    [/its CA is unknown/, { tls: { cert, key } }, { 'security.protocol': 'ssl' }],
    [
      /Failed to acquire an OAUTHBEARER token: no role/,
      answering('OAUTHBEARER', {}),
      OAUTH,
      failing,
    ],
  ])('%s', (cause, gatewayOptions, properties, ...configure) => {
    async function failedProducer(more) {
      const producer = await producerBehind(
        gatewayOptions,
        { ...properties, ...more },
        ...configure,
      );
      await producer.pollUntilAsync(() => producer.errors.some(({ reason }) => cause.test(reason)));
      return producer;
    }

    test('for a send', async () => {
      const { sendAsync } = await failedProducer({ 'message.timeout.ms': 50 });
      await expect(sendAsync('value')).rejects.toMatchObject({
        code: k.RD_KAFKA_RESP_ERR__MSG_TIMED_OUT,
        message: expect.stringMatching(cause),
      });
    });

    test('for a transactional call', async () => {
      const { rk } = await failedProducer({ 'transactional.id': 'id' });
      const error = await k.rd_kafka_init_transactions_async(rk, 0);
      expect(k.rd_kafka_error_code(error)).toBe(k.RD_KAFKA_RESP_ERR__TIMED_OUT);
      expect(k.rd_kafka_error_string(error)).toMatch(cause);
    });
  });
});
