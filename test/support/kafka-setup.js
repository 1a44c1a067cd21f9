const { requirePrograms } = require('../../scripts/build/setup');
const { exitOnSignals, startCluster } = require('../../out/test/support/real-kafka/cluster');

const KCAT = { name: 'kcat', packages: { 'apt-get': ['kcat'], apk: ['kcat'], brew: ['kcat'] } };

module.exports = async function startSharedNode() {
  requirePrograms([KCAT]);
  exitOnSignals(130);
  globalThis.sharedKafka = await startCluster();
  process.env.RDKAFKA_SHIM_TEST_BROKERS = globalThis.sharedKafka.brokers;
  process.env.RDKAFKA_SHIM_TEST_DATA = globalThis.sharedKafka.nodes[0].dataFolder;
};
