// Producers with a spool, on the platform's Node, are killed while they send to real Kafka.
const { aptProgram, requirePrograms } = require('../../scripts/build/setup');
const { startProxiedCluster } = require('../support/proxy');
const { installations } = require('./support/facts');

const [{ node, root, through }] = installations;
// Under qemu, a process takes seconds to start, and a second to send its first messages.
const { kills, lifeMsMax } = through === 'qemu' ? { kills: 10, lifeMsMax: 2000 } : { kills: 100 };
let proxied;

beforeAll(async () => {
  requirePrograms([aptProgram('kcat', 'kcat')]);
  proxied = await startProxiedCluster();
  process.env.RDKAFKA_SHIM_TEST_BROKERS = proxied.cluster.brokers;
});

afterAll(async () => {
  proxied?.proxy.close();
  await proxied?.cluster.stop();
});

test(`after ${kills} kills each message is in the log once, in order`, async () => {
  const { expectKillsAreHarmless } = require('../support/spool-on-kafka');
  console.log(await expectKillsAreHarmless(proxied, { kills, lifeMsMax, node, root }));
}, 900_000);
