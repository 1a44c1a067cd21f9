// Gives each test of a file a mock cluster, and gateways to it.
const k = require('rdkafka-shim');
const { startGateway } = require('../support/gateway');
const { makeProducer, producersWith } = require('../support/producer');

const TOPIC = 'secured';
let cluster;
let gateways;

beforeEach(() => {
  cluster = makeProducer({}, { topic: TOPIC }).cluster;
  gateways = [];
});

afterEach(() => {
  for (const gateway of gateways) gateway.close();
});

const newProducer = producersWith({ 'linger.ms': 0, 'reconnect.backoff.ms': 10 });
const plaintextAddress = () => k.rd_kafka_mock_cluster_bootstraps(cluster);

async function gatewayWith(options) {
  gateways.push(await startGateway(plaintextAddress(), options));
  return gateways.at(-1);
}

/** The values in the broker's log. */
const logged = () => k.rd_kafka_mock_records(cluster, TOPIC, 0).map(({ payload }) => payload);

module.exports = { TOPIC, gatewayWith, logged, newProducer, plaintextAddress };
