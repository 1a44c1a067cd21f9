// Properties whose effect shows only in statistics, logs or errors.
const k = require('rdkafka-shim');
const { makeProducer, WAIT_MS } = require('../support/producer');
const { brokerOf, measured, partitionOf } = require('./fixture');

const batchesOf = ({ topics }) => topics.events?.batchcnt;

test.each([
  [{}, 1],
  [{ 'batch.num.messages': 4 }, 3],
  [{ 'batch.size': 1000 }, 6],
  [{ 'message.max.bytes': 1000 }, 6],
])('%j puts 12 messages of 400 bytes in %i batch(es)', (properties, batches) => {
  const { send, flush, statistics, total } = measured(properties);
  statistics((stats) => partitionOf(stats));
  for (let count = 0; count < 12; count++) send(Buffer.alloc(400));
  flush();
  statistics();
  expect([total(batchesOf, 'cnt'), total(batchesOf, 'sum')]).toEqual([batches, 12]);
});

test('compression.level changes what is sent', () => {
  const bytesAt = (level) => {
    const properties = { 'compression.type': 'gzip', 'compression.level': level };
    const { send, flush, statistics, total } = measured(properties);
    send('abc'.repeat(1000));
    flush();
    statistics();
    return total(({ topics }) => topics.events?.batchsize, 'sum');
  };
  expect(bytesAt(0)).toBeGreaterThan(3000);
  expect(bytesAt(9)).toBeLessThan(200);
});

test('max.in.flight holds batches back', () => {
  const { cluster, send, statistics } = measured({
    'max.in.flight': 2,
    'batch.num.messages': 1,
    'enable.idempotence': false,
  });
  statistics((stats) => partitionOf(stats) && brokerOf(stats).waitresp_cnt === 0);
  k.rd_kafka_mock_broker_set_rtt(cluster, 1, 600_000);
  for (const text of 'abcde') send(text);
  statistics((stats) => partitionOf(stats).msgs_inflight >= 2);
  expect(partitionOf(statistics())).toMatchObject({ msgs_inflight: 2, xmit_msgq_cnt: 3 });
});

test.each([
  [{ 'topic.metadata.refresh.interval.ms': 5 }],
  [{ 'topic.metadata.refresh.interval.ms': -1, 'metadata.max.age.ms': 5 }],
])('%j refreshes metadata unasked', (properties) => {
  const backoff = { 'topic.metadata.refresh.fast.interval.ms': 1 };
  const { statistics } = measured({ ...backoff, ...properties });
  const stats = statistics((one) => brokerOf(one)?.req.Metadata >= 5);
  expect(brokerOf(stats).connects).toBe(1);
});

test('connections.max.idle.ms closes a connection without an error', () => {
  const { statistics, errors } = measured({ 'connections.max.idle.ms': 20 });
  const stats = statistics((one) => brokerOf(one)?.state === 'DOWN');
  expect([brokerOf(stats).disconnects > 0, errors]).toEqual([true, []]);
});

test.each([
  [{ 'socket.timeout.ms': 10 }, /Metadata request timed out/, k.RD_KAFKAP_Metadata],
  [
    { 'api.version.request.timeout.ms': 10 },
    /ApiVersions request timed out/,
    k.RD_KAFKAP_ApiVersion,
  ],
])('%j gives up on a silent broker', (properties, reason, api) => {
  const { cluster } = makeProducer();
  // The cluster's own producer must not take the delay.
  k.rd_kafka_metadata(k.rd_kafka_mock_cluster_handle(cluster), 0, null, k.cell(), WAIT_MS);
  k.rd_kafka_mock_broker_push_request_error_rtts(cluster, 1, api, 1, 0, 600_000);
  const servers = k.rd_kafka_mock_cluster_bootstraps(cluster);
  const { errors, statistics } = measured({ 'bootstrap.servers': servers, ...properties });
  statistics(({ brokers }) => Object.values(brokers).some((one) => one.req_timeouts > 0));
  expect(errors[0].reason).toMatch(reason);
});

test('receive.message.max.bytes refuses a larger reply', () => {
  const { errors, pollUntil, rk, rkt } = makeProducer(
    { 'receive.message.max.bytes': 1000 },
    { partitions: 100 },
  );
  k.rd_kafka_metadata(rk, 0, rkt, k.cell(), 0);
  pollUntil(() => errors.length > 0);
  expect(errors[0].reason).toContain('receive.message.max.bytes');
});

test('broker.address.family keeps to its family', () => {
  const { errors, pollUntil, rk } = makeProducer({ 'broker.address.family': 'v6' });
  pollUntil(() => errors.length > 0);
  expect([errors[0].err, k.rd_kafka_clusterid(rk, 0)]).toEqual([
    k.RD_KAFKA_RESP_ERR__RESOLVE,
    null,
  ]);
});
