const k = require('rdkafka-shim');
const { resolveConf, resolveTopicConf } = require('../../dist/internals');
const { confWith, topicConfWith } = require('../support/conf');
const { makeProducer } = require('../support/producer');

const IDEMPOTENT = { 'enable.idempotence': true };
const TRANSACTIONAL = { 'transactional.id': 't' };

test.each([
  [{ ...IDEMPOTENT, acks: 1 }, 'acks'],
  [{ ...IDEMPOTENT, 'max.in.flight': 6 }, 'max.in.flight'],
  [{ ...IDEMPOTENT, retries: 0 }, 'retries'],
  [{ 'enable.gapless.guarantee': true }, 'enable.idempotence'],
  [{ ...TRANSACTIONAL, 'enable.idempotence': false }, 'enable.idempotence'],
  [{ ...TRANSACTIONAL, 'message.timeout.ms': 60001 }, 'transaction.timeout.ms'],
  [{ ...TRANSACTIONAL, 'socket.timeout.ms': 60101 }, 'socket.timeout.ms'],
  [{ 'linger.ms': 100, 'message.timeout.ms': 100 }, 'linger.ms'],
  [{ 'reconnect.backoff.ms': 10001 }, 'reconnect.backoff.max.ms'],
])('%j conflicts', (properties, named) => {
  expect(resolveConf(confWith(properties))).toEqual(expect.stringContaining(named));
});

test.each([
  [{}, { 'allow.auto.create.topics': true, 'sticky.partitioning.linger.ms': 10, log_level: 6 }],
  [{ 'allow.auto.create.topics': false }, { 'allow.auto.create.topics': false }],
  [
    TRANSACTIONAL,
    {
      'enable.idempotence': 'true',
      'max.in.flight.requests.per.connection': 5,
      'socket.timeout.ms': 59900,
    },
  ],
  [{ 'message.timeout.ms': 3 }, { 'queue.buffering.max.ms': 2.9 }],
  [{ 'linger.ms': 50 }, { 'sticky.partitioning.linger.ms': 100 }],
  [{ 'topic.metadata.refresh.interval.ms': 1000 }, { 'metadata.max.age.ms': 3000 }],
  [{ 'retry.backoff.ms': 5000 }, { 'retry.backoff.ms': 1000 }],
  ...[
    'x.servicebus.windows.net:9093',
    'a.example,X.ServiceBus.UsGovCloudApi.Net',
    'x.azure.example',
  ].map((brokers) => [{ 'bootstrap.servers': brokers }, { 'connections.max.idle.ms': 230_000 }]),
  [{ 'bootstrap.servers': 'servicebus.example' }, { 'connections.max.idle.ms': 0 }],
  [{ debug: 'msg' }, { log_level: 7 }],
  [{}, { 'enable.idempotence': 'auto' }],
  [{ acks: 1, 'max.in.flight': 5 }, { 'enable.idempotence': 'auto' }],
  [{ 'max.in.flight': 6 }, { 'enable.idempotence': 'false' }],
  [{ retries: 0 }, { 'enable.idempotence': 'false' }],
  [{ 'enable.idempotence': ' T' }, { 'enable.idempotence': 'true' }],
  [{ 'enable.idempotence': 'Auto', 'transactional.id': 't' }, { 'enable.idempotence': 'true' }],
])('%j gives %j', (properties, settings) => {
  expect(resolveConf(confWith(properties)).settings).toMatchObject(settings);
});

test('a snapshot keeps callbacks and opaque, and does not follow the conf', () => {
  const [conf, opaque, report] = [confWith({ acks: 1 }), {}, () => {}];
  k.rd_kafka_conf_set_opaque(conf, opaque);
  k.rd_kafka_conf_set_dr_msg_cb(conf, report);
  const resolved = resolveConf(conf);
  k.rd_kafka_conf_set(conf, 'acks', '0', null);
  k.rd_kafka_conf_set_log_cb(conf, null);
  expect(resolved.opaque).toBe(opaque);
  expect(resolved.callbacks).toEqual({ dr_msg_cb: report });
  expect(resolveTopicConf(resolved, null).settings['request.required.acks']).toBe(1);
  expect(resolveConf(conf).callbacks.log_cb).toBeNull();
});

test('a topic takes the global codec and the transaction timeout', () => {
  const resolved = resolveConf(confWith(TRANSACTIONAL));
  const [topic, partitioner] = [topicConfWith(), () => 0];
  k.rd_kafka_topic_conf_set_partitioner_cb(topic, partitioner);
  k.rd_kafka_topic_conf_set_opaque(topic, 7);
  expect(resolveTopicConf(resolved, topic)).toMatchObject({
    settings: { 'compression.codec': 'none', 'message.timeout.ms': 60000 },
    partitioner,
    opaque: 7,
    notes: [],
  });
  expect(resolveTopicConf(resolved, topicConfWith({ acks: 1 }))).toMatch('acks');
});

test('properties without effect and discarded ones are noted', () => {
  const conf = confWith({ 'group.id': 'g', acks: 0 });
  const resolved = resolveConf(conf);
  expect(resolved.notes).toEqual([expect.stringMatching(/group\.id.*consumers/)]);
  expect(resolveTopicConf(resolved, topicConfWith()).notes).toEqual([
    expect.stringContaining('acks'),
  ]);
  k.rd_kafka_conf_set_default_topic_conf(conf, topicConfWith());
  expect(resolveConf(conf).notes[1]).toMatch(/acks.*discarded/);
});

test.each([
  ['DR', 'dr_msg_cb'],
  ['DR', 'dr_cb'],
  ['LOG', 'log_cb'],
  ['ERROR', 'error_cb'],
  ['STATS', 'stats_cb'],
  ['OAUTHBEARER_TOKEN_REFRESH', 'oauthbearer_token_refresh_cb'],
])('EVENT_%s beside %s is warned of', (event, callback) => {
  const { rk, logs } = makeProducer(
    { 'security.protocol': 'plaintext' },
    {
      configure(conf) {
        if (callback !== 'log_cb') k[`rd_kafka_conf_set_${callback}`](conf, () => {});
        k.rd_kafka_conf_set_events(conf, k[`RD_KAFKA_EVENT_${event}`]);
      },
    },
  );
  k.rd_kafka_destroy(rk);
  const text = `RD_KAFKA_EVENT_${event} gives no events, because ${callback} is set`;
  expect(logs).toContainEqual({ level: 4, fac: 'CONFWARN', text });
});
