const k = require('rdkafka-shim');
const { producersWith } = require('./producer');
const { init } = require('./transactions');

const TOPIC = 'orders';
const ID = 'writer';
const PARTITIONS = [0, 1, 2];

/**
 * Gives each test a three-broker mock cluster in one protocol, with `TOPIC`. Broker 1 coordinates
 * `ID`, and `native` has the controls that librdkafka's API lacks.
 */
function useTransactionalCluster(level) {
  const newProducer = producersWith({ 'retry.backoff.ms': 1, 'reconnect.backoff.ms': 1 });
  const mock = {
    producer(properties) {
      const brokers = k.rd_kafka_mock_cluster_bootstraps(mock.cluster);
      return newProducer({ 'bootstrap.servers': brokers, 'transactional.id': ID, ...properties });
    },
    async readyProducer(properties) {
      const producer = mock.producer(properties);
      expect(await init(producer)).toBe('ok');
      return producer;
    },
    /** The values that a `read_committed` reader would see, sorted. */
    committed: () =>
      PARTITIONS.flatMap((partition) => k.rd_kafka_mock_records(mock.cluster, TOPIC, partition))
        .map(({ payload }) => String(payload))
        .sort(),
    /** Fails the next requests of a type, with errors given by name. */
    refuse(api, ...names) {
      const errors = names.map((name) => k[`RD_KAFKA_RESP_ERR_${name}`]);
      k.rd_kafka_mock_push_request_errors(
        mock.cluster,
        k[`RD_KAFKAP_${api}`],
        errors.length,
        ...errors,
      );
    },
    /** As `refuse`, but the broker has carried the request out. */
    failAfterEffect(api, name) {
      mock.native.pushFault(-1, k[`RD_KAFKAP_${api}`], k[`RD_KAFKA_RESP_ERR_${name}`], 0, true);
    },
    requests: (api) => mock.native.requestCount(-1, k[`RD_KAFKAP_${api}`]),
  };
  beforeEach(() => {
    mock.cluster = newProducer({ 'test.mock.num.brokers': 3 }).cluster;
    mock.native = mock.cluster.native;
    mock.native.setTransactionVersion(level);
    k.rd_kafka_mock_topic_create(mock.cluster, TOPIC, PARTITIONS.length, 3);
    k.rd_kafka_mock_coordinator_set(mock.cluster, 'transaction', ID, 1);
  });
  return mock;
}

module.exports = { ID, TOPIC, useTransactionalCluster };
