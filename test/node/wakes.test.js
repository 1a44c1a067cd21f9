const { setImmediate: turnOfTheLoop, setTimeout: sleep } = require('node:timers/promises');
const k = require('rdkafka-shim');
const { makeProducer } = require('../support/producer');

function wakeConstantly(limit) {
  const state = { wakes: 0, limit };
  const onReport = () => {
    if (++state.wakes >= state.limit) return;
    // The purge reports at once, so the next wake comes before this wake has ended.
    void Promise.resolve().then(sendAndPurge);
  };
  const p = makeProducer({ 'bootstrap.servers': '' }, { onReport });
  function sendAndPurge() {
    p.send('a');
    k.rd_kafka_purge(p.rk, k.RD_KAFKA_PURGE_F_QUEUE);
  }
  k.rd_kafka_auto_poll(p.rk, true);
  sendAndPurge();
  return state;
}

test('constant wakes let the event loop turn', async () => {
  const state = wakeConstantly(20_000);
  let mostInOneTurn = 0;
  while (state.wakes < 2000) {
    const before = state.wakes;
    await turnOfTheLoop();
    mostInOneTurn = Math.max(mostInOneTurn, state.wakes - before);
  }
  state.limit = 0;
  await sleep(1);
  // Node makes two in a turn, and other runtimes take a few more.
  expect(mostInOneTurn).toBeLessThan(100);
});
