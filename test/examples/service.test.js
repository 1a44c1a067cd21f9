const k = require('rdkafka-shim');
const { hostCluster, startExample } = require('../support/example');
const { until } = require('../support/producer');

let service;
afterEach(() => service.child.kill('SIGKILL'));

async function start(args) {
  service = startExample('service', args);
  await until(() => service.output.stdout.includes('\n'));
  const [url] = /http:\S+/.exec(service.output.stdout);
  const ask = async (path, options) => {
    const response = await fetch(url + path, options);
    return [response.status, await response.json()];
  };
  return { post: (body) => ask('/', { method: 'POST', body }), health: () => ask('/health') };
}

test('without arguments it serves on the embedded cluster, and ends on SIGINT', async () => {
  const { post } = await start();
  expect(await post('hello')).toEqual([201, { partition: expect.any(Number), offset: 0 }]);
  service.child.kill('SIGINT');
  expect(await service.ended).toMatchObject({ status: 0, stderr: '' });
});

test('on SIGTERM it answers the request that awaits its acknowledgement, then ends', async () => {
  const { cluster, args, stored } = hostCluster();
  const { post } = await start(args);
  expect(await post('first')).toEqual([201, { partition: 0, offset: 0 }]);
  k.rd_kafka_mock_broker_push_request_error_rtts(cluster, 1, k.RD_KAFKAP_Produce, 1, 0, 1000);
  const pending = post('last');
  await until(() => stored().length === 2);
  service.child.kill('SIGTERM');
  expect(await pending).toEqual([201, { partition: 0, offset: 1 }]);
  expect(await service.ended).toMatchObject({ status: 0, stderr: '' });
  expect(stored()).toEqual(['first', 'last']);
});

test('it says when a message fails and when no broker answers', async () => {
  const { cluster, args } = hostCluster();
  const { post, health } = await start(args);
  expect((await post('first'))[0]).toBe(201);
  expect(await health()).toEqual([200, { kafka: 'NO_ERROR' }]);
  const denied = k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
  k.rd_kafka_mock_push_request_errors(cluster, k.RD_KAFKAP_Produce, 1, denied);
  expect(await post('denied')).toEqual([503, { error: expect.any(String), mayBeStored: false }]);
  k.rd_kafka_mock_broker_set_down(cluster, 1);
  expect((await health())[0]).toBe(503);
});
