// A mock cluster for one test, and a view of the Produce requests that reach it.
const k = require('rdkafka-shim');
const { startGateway } = require('../support/gateway');
const { makeProducer } = require('../support/producer');

const TOPIC = 'events';
const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
/** A linger that no test could wait out. */
const NEVER_MS = 100_000;

const gateways = [];
afterEach(() => {
  for (const gateway of gateways.splice(0)) gateway.close();
});

// Produce v3 to v8.
function parseProduce(frame) {
  let at = 8;
  const int16 = () => frame.readInt16BE((at += 2) - 2);
  const int32 = () => frame.readInt32BE((at += 4) - 4);
  const take = (size) => frame.subarray(at, (at += Math.max(0, size)));
  const clientId = take(int16()).toString();
  take(int16());
  const [acks, timeoutMs] = [int16(), int32()];
  const batches = [];
  for (let topics = int32(); topics > 0; topics--) {
    take(int16());
    for (let partitions = int32(); partitions > 0; partitions--) {
      const [partition, batch] = [int32(), take(int32())];
      batches.push({
        ...{ clientId, acks, timeoutMs, partition },
        bytes: batch.length,
        codec: CODECS[batch.readInt16BE(21) & 7],
        isIdempotent: batch.readBigInt64BE(43) >= 0n,
        count: batch.readInt32BE(57),
      });
    }
  }
  return batches;
}

function batchesIn(chunks) {
  const batches = [];
  for (let rest = Buffer.concat(chunks); rest.length >= 4;) {
    const end = 4 + rest.readInt32BE();
    if (rest.length >= end && rest.readInt16BE(4) === k.RD_KAFKAP_Produce)
      batches.push(...parseProduce(rest.subarray(4, end)));
    rest = rest.subarray(end);
  }
  return batches;
}

/** Has `TOPIC`, whose leaders go round the brokers. It ends with the test. */
function mockCluster({ partitions = 1, brokers = 1 } = {}) {
  const { cluster, records, stored } = makeProducer(
    { 'test.mock.num.brokers': brokers },
    { topic: TOPIC, partitions },
  );
  const address = k.rd_kafka_mock_cluster_bootstraps(cluster);
  const confFor = (servers) => ({ 'bootstrap.servers': servers, log_level: 0 });
  const gateway = async (options) => {
    gateways.push(await startGateway(address, options));
    return gateways.at(-1);
  };
  return {
    ...{ cluster, address, records, stored, gateway },
    conf: confFor(address),
    down: (broker = -1) => k.rd_kafka_mock_broker_set_down(cluster, broker),
    up: (broker = -1) => k.rd_kafka_mock_broker_set_up(cluster, broker),
    fail: (apiKey, ...codes) =>
      k.rd_kafka_mock_push_request_errors(cluster, apiKey, codes.length, ...codes),
    /** Another way to a lone broker, with the batches that took it. */
    async tap() {
      k.rd_kafka_mock_set_apiversion(cluster, k.RD_KAFKAP_Produce, 3, 8);
      const { address, server } = await gateway({});
      const streams = [];
      server.on('connection', (socket) => {
        const chunks = [];
        streams.push(chunks);
        socket.on('data', (chunk) => chunks.push(chunk));
      });
      return { address, conf: confFor(address), batches: () => streams.flatMap(batchesIn) };
    },
  };
}

/** Whether the promise is still open after the event loop has had some turns. */
function isPending(promise) {
  const settled = () => false;
  const waited = new Promise((resolve) => setTimeout(resolve, 30, true));
  return Promise.race([promise.then(settled, settled), waited]);
}

const numbers = (count) => Array.from({ length: count }, (_, index) => String(index));

module.exports = { isPending, mockCluster, NEVER_MS, numbers, TOPIC };
