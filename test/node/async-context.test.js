const { AsyncLocalStorage } = require('node:async_hooks');
const k = require('rdkafka-shim');
const { makeProducer, until } = require('../support/producer');

const storage = new AsyncLocalStorage();

test("callbacks from the event loop have neither the maker's context nor an earlier one's", async () => {
  const seen = [];
  const onReport = () => {
    seen.push(storage.getStore());
    storage.enterWith('an earlier callback');
  };
  const p = storage.run('the maker', () => makeProducer({}, { onReport }));
  k.rd_kafka_auto_poll(p.rk, true);
  for (const count of [1, 2]) {
    storage.run('the sender', () => p.send('a'));
    await until(() => seen.length === count);
  }
  expect(seen).toEqual([undefined, undefined]);
});

test('the code after an awaited send keeps its own context', async () => {
  const p = storage.run('the maker', () => makeProducer());
  const send = () => p.sendAsync('a').then(() => storage.getStore());
  expect(await Promise.all(['a', 'b'].map((name) => storage.run(name, send)))).toEqual(['a', 'b']);
});
