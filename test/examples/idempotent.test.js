const k = require('rdkafka-shim');
const { hostCluster, startExample } = require('../support/example');

const NUMBERS = Array.from({ length: 1000 }, (_, index) => `${index + 1}`);

test('without arguments it delivers everything on the embedded cluster', async () => {
  expect(await startExample('idempotent').ended).toMatchObject({
    status: 0,
    stdout: '% 1000 of 1000 delivered\n',
  });
});

test('retries leave each number in the log once, in order', async () => {
  const { cluster, args, stored } = hostCluster();
  const faults = [
    k.RD_KAFKA_RESP_ERR__TRANSPORT,
    k.RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND,
  ];
  k.rd_kafka_mock_push_request_errors_array(cluster, k.RD_KAFKAP_Produce, faults.length, faults);
  expect((await startExample('idempotent', args).ended).status).toBe(0);
  expect(stored()).toEqual(NUMBERS);
});

test('a fatal error is named, and the run fails', async () => {
  const { cluster, args } = hostCluster();
  const denied = k.RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED;
  k.rd_kafka_mock_push_request_errors(cluster, k.RD_KAFKAP_InitProducerId, 1, denied);
  const { status, stderr } = await startExample('idempotent', args).ended;
  expect(stderr).toContain('% Fatal: CLUSTER_AUTHORIZATION_FAILED');
  expect(status).toBe(1);
});
