const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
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
  const post = (body, headers) => ask('/', { method: 'POST', body, headers });
  return { url, post, health: () => ask('/health') };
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

test("it carries a request's trace into the message, and serves metrics", async () => {
  const { args, records } = hostCluster();
  const { url, post } = await start(args);
  const traceId = 'ab'.repeat(16);
  await post('traced', { traceparent: `00-${traceId}-${'cd'.repeat(8)}-01` });
  const [{ name, value }] = records()[0].headers;
  const [, sentTraceId, spanId] = value.toString().split('-');
  expect([name, sentTraceId]).toEqual(['traceparent', traceId]);
  const metrics = await (await fetch(`${url}/metrics`)).text();
  expect(metrics).toMatch(/^messaging_client_sent_messages_total\{.*\} 1$/m);
  service.child.kill('SIGTERM');
  expect((await service.ended).stdout).toMatch(
    new RegExp(`name: .send events.,\\s+id: .${spanId}`),
  );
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

test('with a spool it answers 202 in an outage, ends, and sends after the next start', async () => {
  const { cluster, args, stored } = hostCluster();
  const spool = mkdtempSync(join(tmpdir(), 'service-'));
  const stop = async () => {
    service.child.kill('SIGTERM');
    expect((await service.ended).status).toBe(0);
  };
  try {
    k.rd_kafka_mock_broker_set_down(cluster, 1);
    const { post } = await start([...args, '0', spool]);
    expect(await post('kept')).toEqual([202, {}]);
    await stop();
    k.rd_kafka_mock_broker_set_up(cluster, 1);
    await start([...args, '0', spool]);
    await until(() => stored().length > 0);
    await stop();
    expect(stored()).toEqual(['kept']);
  } finally {
    rmSync(spool, { recursive: true, force: true, maxRetries: 5 });
  }
});
