// Failures that no report callback, event or promise gets.
const k = require('rdkafka-shim');
const { confWith } = require('../support/conf');
const { makeProducer, until, WAIT_MS } = require('../support/producer');

const DENIED = k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
const noReports = (conf) => k.rd_kafka_conf_set_dr_msg_cb(conf, null);
const undelivered = ({ logs }) =>
  logs.filter(({ fac }) => fac === 'UNDELIVERED').map(({ text }) => text);

// A producer whose first two batches are refused.
function refused(configure = noReports, properties = {}) {
  const p = makeProducer({ 'linger.ms': 100_000, ...properties }, { configure });
  k.rd_kafka_mock_push_request_errors_array(p.cluster, k.RD_KAFKAP_Produce, 2, [DENIED, DENIED]);
  return p;
}

function sendFrom(rk) {
  expect(k.rd_kafka_producev(rk, k.RD_KAFKA_V_TOPIC('events'), k.RD_KAFKA_V_VALUE('a', -1))).toBe(
    0,
  );
}

test.each([k.rd_kafka_flush, k.rd_kafka_flush_async])(
  '%p returns the error once, after error_cb and the log',
  async (flush) => {
    const p = refused();
    for (const text of 'abc') p.send(text);
    expect(await flush(p.rk, WAIT_MS)).toBe(DENIED);
    const text = expect.stringMatching(/^3 message.*"events".*denied/);
    expect([p.errors, undelivered(p)]).toEqual([[{ err: DENIED, reason: text }], [text]]);
    expect(await flush(p.rk, WAIT_MS)).toBe(0);
  },
);

test('the end logs the failures that the rate limit has held back', () => {
  const p = refused();
  for (const text of 'ab') {
    p.send(text);
    expect(k.rd_kafka_flush(p.rk, WAIT_MS)).toBe(DENIED);
  }
  k.rd_kafka_destroy(p.rk);
  expect(undelivered(p)).toHaveLength(2);
});

test('a failure that a callback or a promise gets is not told again', async () => {
  const [withCallback, withPromise] = [refused(() => {}), refused()];
  withCallback.send('a');
  const sent = withPromise.sendAsync('a').catch(({ code }) => code);
  for (const p of [withCallback, withPromise])
    expect([k.rd_kafka_flush(p.rk, WAIT_MS), p.errors, undelivered(p)]).toEqual([0, [], []]);
  expect([withCallback.reports[0].err, await sent]).toEqual([DENIED, DENIED]);
});

test('a purge that the program asked for is no failure, but one after a fatal error is', () => {
  const p = refused();
  p.send('a');
  k.rd_kafka_purge(p.rk, k.RD_KAFKA_PURGE_F_QUEUE);
  expect([k.rd_kafka_flush(p.rk, WAIT_MS), undelivered(p)]).toEqual([0, []]);
  p.sendTo('stuck', 'b', { partition: 0 });
  k.rd_kafka_test_fatal_error(p.rk, k.RD_KAFKA_RESP_ERR_POLICY_VIOLATION, 'for a test');
  expect(k.rd_kafka_flush(p.rk, WAIT_MS)).toBe(k.RD_KAFKA_RESP_ERR__PURGE_QUEUE);
  expect(undelivered(p)).toEqual([expect.stringContaining('for a test')]);
});

test('an interceptor does not stand in for a report callback', () => {
  const acknowledged = [];
  const note = (_rk, { err }) => (acknowledged.push(err), 0);
  const p = refused((conf) => {
    noReports(conf);
    k.rd_kafka_conf_interceptor_add_on_new(
      conf,
      'audit',
      (rk) => k.rd_kafka_interceptor_add_on_acknowledgement(rk, 'audit', note, null),
      null,
    );
  });
  p.send('a');
  expect([k.rd_kafka_flush(p.rk, WAIT_MS), acknowledged]).toEqual([DENIED, [DENIED]]);
});

describe('with attached handles', () => {
  test("the sender's flush and the owner's return the error, and no other", () => {
    const p = refused();
    using(p, null, (sender) =>
      using(p, null, (other) => {
        sendFrom(sender);
        const codes = [sender, other, p.rk].map((rk) => k.rd_kafka_flush(rk, WAIT_MS));
        expect(codes).toEqual([DENIED, 0, DENIED]);
      }),
    );
  });

  test.each(['before', 'after'])(
    'the owner is told if a handle with a callback ends %s the failure',
    async (when) => {
      const p = refused(() => {});
      const conf = confWith({});
      k.rd_kafka_conf_set_dr_msg_cb(conf, () => {});
      using(p, conf, (sender) => {
        sendFrom(sender);
        if (when === 'after') expect(k.rd_kafka_flush(p.rk, WAIT_MS)).toBe(0);
      });
      expect(await k.rd_kafka_flush_async(p.rk, WAIT_MS)).toBe(DENIED);
    },
  );

  function using(owner, conf, work) {
    const rk = k.rd_kafka_attach(k.rd_kafka_share(owner.rk), conf);
    try {
      work(rk);
    } finally {
      k.rd_kafka_destroy(rk);
    }
  }
});

describe('log_cb', () => {
  test('runs from the event loop with no poll, and reports keep waiting for one', async () => {
    const p = makeProducer({ 'bootstrap.servers': '', 'message.timeout.ms': 1 });
    p.send('a');
    await until(() => k.rd_kafka_outq_len(p.rk) === 2);
    k.rd_kafka_brokers_add(p.rk, 'nonsense://');
    await until(() => p.logs.some(({ fac }) => fac === 'BROKER'));
    expect([p.reports.length, p.flush().length]).toEqual([0, 1]);
  });

  test('names a broker that is down', async () => {
    const { cluster } = makeProducer();
    k.rd_kafka_mock_broker_set_down(cluster, -1);
    const address = k.rd_kafka_mock_cluster_bootstraps(cluster);
    const p = makeProducer({ 'bootstrap.servers': address });
    await until(() => p.logs.length > 0);
    expect(p.logs[0].text).toContain(address);
  });

  test('waits for a poll with log.queue', async () => {
    const p = makeProducer({ 'bootstrap.servers': '', 'log.queue': true });
    await k.rd_kafka_ping_async(p.rk, 10);
    expect(p.logs).toEqual([]);
    k.rd_kafka_poll(p.rk, 0);
    expect(p.logs).toHaveLength(1);
  });
});
