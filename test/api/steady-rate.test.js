// At a steady rate, messages wait in the ring for a sweep. Nothing may tell the difference.
const k = require('rdkafka-shim');
const { runProcess } = require('../support/elsewhere');
const { blockUntil, makeProducer } = require('../support/producer');
const { spyOnRings } = require('../support/rings');

const rings = spyOnRings();

function sendUntilSteady(p) {
  p.send('warm');
  p.flush();
  blockUntil(() => p.send('filler') === 0 && rings.isSteady(p.rk));
}

test('each message keeps the time of its own produce call', () => {
  const p = makeProducer();
  sendUntilSteady(p);
  const calls = [];
  // Only the messages that a steady lease took count, as a loaded machine ends leases.
  blockUntil(() => {
    const call = { wasSteady: rings.isSteady(p.rk), from: Date.now(), at: performance.now() };
    p.send('timed', { opaque: call });
    call.until = Date.now();
    if (call.wasSteady && rings.isSteady(p.rk)) calls.push(call);
    return calls.length === 20;
  });
  const reports = p.flush().filter(({ _private }) => calls.includes(_private));
  const flushedAt = performance.now();
  expect(reports).toHaveLength(20);
  for (const report of reports) {
    const { from, until, at } = report._private;
    expect(k.rd_kafka_message_timestamp(report)).toBeGreaterThanOrEqual(from);
    expect(k.rd_kafka_message_timestamp(report)).toBeLessThanOrEqual(until);
    expect(k.rd_kafka_message_latency(report)).toBeGreaterThan(0);
    expect(k.rd_kafka_message_latency(report)).toBeLessThanOrEqual(1000 * (flushedAt - at) + 1);
  }
});

test('the last message leaves with no further call', () => {
  const p = makeProducer();
  sendUntilSteady(p);
  p.send('last');
  blockUntil(() => p.stored().at(-1) === 'last');
});

test('the process stays alive for the last report, and then ends', async () => {
  const { status, stdout } = await runProcess(() => {
    const p = makeProducer();
    k.rd_kafka_auto_poll(p.rk, true);
    let sent = 0;
    const timer = setInterval(() => {
      p.send('steady');
      if (++sent === 100) clearInterval(timer);
    }, 1);
    process.on('beforeExit', () => console.log(p.reports.length));
  });
  expect([status, stdout]).toEqual([0, '100\n']);
});
