// Tickets that expire while a producer works: `npm run test:kerberos`.
const k = require('rdkafka-shim');
const { kerberizedCluster } = require('../support/kerberos');
const { makeProducer } = require('../support/producer');

const LIFE_S = 20;
const realm = kerberizedCluster({ alice: `-maxlife ${LIFE_S}s -maxrenewlife 1h` });

// Sends for `seconds`, and until it has logged in twice more. `kinit` is run after an error.
async function sendThroughout({ topic, properties, seconds, kinit }) {
  const own = { ...properties, 'enable.idempotence': true, debug: 'security' };
  const producer = makeProducer(own, { topic: null });
  const count = (pattern) => producer.logs.filter(({ text }) => pattern.test(text)).length;
  let sent = 0;
  async function sendUntil(isDone) {
    while (!isDone()) {
      producer.sendTo(topic, String(sent++));
      await new Promise((resolve) => setTimeout(resolve, 20));
      k.rd_kafka_poll(producer.rk, 0);
    }
  }
  const end = Date.now() + seconds * 1000;
  await sendUntil(() => Date.now() > end);
  if (kinit) {
    await sendUntil(() => producer.errors.length > 0);
    require('node:child_process').execFileSync('kinit', kinit);
  }
  const logins = count(/uthenticating/);
  await sendUntil(() => count(/uthenticating/) >= logins + 2);
  await producer.flushAsync();
  return {
    sent,
    failed: producer.reports.filter(({ err }) => err !== 0).length,
    tickets: count(/^Kerberos ticket of alice/),
    reauthentications: count(/Re-authenticating/),
    warnings: producer.logs.filter(({ level }) => level === 4).map(({ text }) => text),
    errors: producer.errors.filter(({ err }) => err === k.RD_KAFKA_RESP_ERR__AUTHENTICATION),
  };
}

async function outlive(env, properties, more) {
  const data = { properties, seconds: LIFE_S + 1, ...more };
  const outcome = await realm.run(sendThroughout, data, env);
  expect(outcome.failed).toBe(0);
  expect(outcome.stored.map(Number)).toEqual([...Array(outcome.sent).keys()]);
  expect(outcome.tickets).toBeGreaterThanOrEqual(2);
  expect(outcome.reauthentications).toBeGreaterThanOrEqual(2);
  return outcome;
}

test.concurrent("a keytab's ticket is replaced before it expires", async () => {
  const outcome = await outlive(realm.kdc.environment(), realm.properties('BRIEF', 'alice'));
  expect(outcome).toMatchObject({ errors: [], warnings: [] });
});

test.concurrent("so is the client keytab's", async () => {
  const env = { ...realm.kdc.environment(), KRB5_CLIENT_KTNAME: realm.kdc.keytabOf('alice') };
  expect(await outlive(env, realm.properties('BRIEF'))).toMatchObject({ errors: [], warnings: [] });
});

test.concurrent('a renewable ticket from the cache is extended', async () => {
  const env = realm.kdc.environment();
  realm.kdc.kinit(env, 'alice', ['-r', '1h']);
  const outcome = await outlive(env, realm.properties('BRIEF'));
  expect(outcome).toMatchObject({ errors: [], warnings: [] });
});

// The KDC makes a ticket renewable, unasked, if it cannot give the whole life that was asked for.
const UNRENEWABLE = ['-l', `${LIFE_S}s`];

test.concurrent.each([
  ['cannot be renewed', UNRENEWABLE, 60_000, [expect.stringMatching(/Failed to renew.*run kinit/)]],
  ['may not be renewed', ['-r', '1h'], 0, []],
])('records wait for kinit when a ticket %s', async (_, flags, pause, warnings) => {
  const env = realm.kdc.environment();
  realm.kdc.kinit(env, 'alice', flags);
  const properties = {
    ...realm.properties('BRIEF'),
    'sasl.kerberos.min.time.before.relogin': pause,
  };
  const kinit = ['-k', '-t', realm.kdc.keytabOf('alice'), 'alice'];
  const outcome = await outlive(env, properties, { kinit });
  expect(outcome.warnings).toEqual(warnings);
  expect(outcome.errors[0].reason).toMatch(/expired/);
});
