const { finished } = require('node:stream/promises');
const { SpanKind, SpanStatusCode } = require('@opentelemetry/api');
const { MeterProvider } = require('@opentelemetry/sdk-metrics');
const sdk = require('@opentelemetry/sdk-trace-node');
const k = require('rdkafka-shim');
const { instrument } = require('rdkafka-shim/opentelemetry');
const { confWith } = require('../support/conf');
const { runProcess } = require('../support/elsewhere');
const { makeProducer } = require('../support/producer');
const { startTelemetry } = require('../support/telemetry');

const DEPTH = 'rdkafka_shim_queue_messages';
const SENT = 'messaging_client_sent_messages_total';
const ROOM_FOR_ONE = { 'queue.buffering.max.messages': 1 };

const makeTraced = (properties, options) =>
  makeProducer(properties, { configure: (conf) => instrument(conf, options) });
const headersOf = ({ headers }) => headers.map(({ name, value }) => `${name}=${value}`);

test('a span lasts until the report, and describes the message', () => {
  const t = startTelemetry();
  const p = makeTraced({ 'client.id': 'shop#1' });
  t.under('request', () => p.send('value', { key: 'clé' }));
  p.send(null, { key: Buffer.of(0xff) });
  p.send('');
  expect(t.sends()).toEqual([]);
  p.flush();
  const [first, tombstone, empty] = p.records().map(t.traceOf);
  const [host, port] = k.rd_kafka_mock_cluster_bootstraps(p.cluster).split(':');
  const attributesAt = (offset) => ({
    'messaging.system': 'kafka',
    'messaging.client.id': 'shop#1',
    'messaging.destination.name': 'events',
    'messaging.destination.partition.id': '0',
    'messaging.operation.name': 'send',
    'messaging.operation.type': 'send',
    'messaging.kafka.cluster.id': k.rd_kafka_clusterid(p.rk, 0),
    'messaging.kafka.offset': offset,
    'server.address': host,
    'server.port': Number(port),
  });
  expect([first, tombstone, empty].map(({ parent, span }) => [parent, span.attributes])).toEqual([
    ['request', { ...attributesAt(0), 'messaging.kafka.message.key': 'clé' }],
    [undefined, { ...attributesAt(1), 'messaging.kafka.message.tombstone': true }],
    [undefined, attributesAt(2)],
  ]);
  const { name, kind, status } = first.span;
  expect([name, kind, status.code]).toEqual([
    'send events',
    SpanKind.PRODUCER,
    SpanStatusCode.UNSET,
  ]);
});

test("the span's context replaces an older one, and other headers stay", () => {
  const t = startTelemetry();
  const p = makeTraced();
  const headers = ['traceparent', 'tracestate', 'baggage'].map((name) => ({ name, value: 'old' }));
  p.sendTo('events', 'a', { headers });
  p.flush();
  const [record] = p.records();
  expect(headersOf(record)).toEqual(['baggage=old', expect.stringMatching(/^traceparent=00-/)]);
  expect(t.traceOf(record).span).toBe(t.sends()[0]);
});

test('sends that wait for room keep their own parents', async () => {
  const t = startTelemetry();
  const p = makeTraced(ROOM_FOR_ONE);
  await Promise.all([...'abc'].map((name) => t.under(name, () => p.sendAsync(name))));
  const stream = k.rd_kafka_writable(p.rkt);
  for (const name of 'defg') t.under(name, () => stream.write(name));
  await finished(t.under('h', () => stream.end('h')));
  expect(p.stored()).toEqual([...'abcdefgh']);
  expect(p.records().map((record) => t.traceOf(record).parent)).toEqual(p.stored());
});

test('the queue has a depth, and what is refused or destroyed ends as an error', async () => {
  const t = startTelemetry();
  const p = makeTraced({ ...ROOM_FOR_ONE, 'bootstrap.servers': '' });
  p.send('queued');
  p.send('refused');
  const waiting = p.sendAsync('waiting').catch(() => {});
  expect(await t.samples(DEPTH)).toMatchObject([
    { messaging_destination_name: 'events', value: 2 },
  ]);
  k.rd_kafka_destroy(p.rk);
  await waiting;
  expect(t.sends().map(({ status, attributes }) => [status, attributes['error.type']])).toEqual(
    ['_QUEUE_FULL', '_DESTROY', '_DESTROY'].map((name) => [
      { code: SpanStatusCode.ERROR, message: k.rd_kafka_err2str(k[`RD_KAFKA_RESP_ERR_${name}`]) },
      name,
    ]),
  );
  expect(await t.samples(DEPTH)).toMatchObject([{ value: 0 }]);
  expect(await t.samples(SENT)).toEqual([]);
  expect(await t.samples('messaging_client_operation_duration_count')).toMatchObject([
    { error_type: '_QUEUE_FULL', value: 1 },
    { error_type: '_DESTROY', value: 2 },
  ]);
});

test('a message counts as sent once a broker has had it, whatever the answer', async () => {
  const t = startTelemetry();
  const p = makeTraced(ROOM_FOR_ONE);
  p.send('delivered');
  p.send('refused');
  p.flush();
  const denied = k.RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
  k.rd_kafka_mock_push_request_errors(p.cluster, k.RD_KAFKAP_Produce, 1, denied);
  p.send('denied');
  p.flush();
  expect((await t.samples(SENT)).map(({ error_type, value }) => [error_type, value])).toEqual([
    [undefined, 1],
    ['TOPIC_AUTHORIZATION_FAILED', 1],
  ]);
});

test('the span of a message that destroy delivers is ended', () => {
  const t = startTelemetry();
  const p = makeTraced();
  p.send('last');
  k.rd_kafka_destroy(p.rk);
  expect(t.sends().map(({ status }) => status.code)).toEqual([SpanStatusCode.UNSET]);
});

test('options take the place of the globals, and can keep keys out', async () => {
  const t = startTelemetry();
  const exporter = new sdk.InMemorySpanExporter();
  const spanProcessors = [new sdk.SimpleSpanProcessor(exporter)];
  const p = makeTraced(
    {},
    {
      tracerProvider: new sdk.NodeTracerProvider({ spanProcessors }),
      meterProvider: new MeterProvider(),
      propagator: { inject: (_context, carrier, setter) => setter.set(carrier, 'own', 'yes') },
      recordKeys: false,
    },
  );
  await p.sendAsync('a', { key: 'private' });
  expect(p.records().map(headersOf)).toEqual([['own=yes']]);
  const [{ attributes }] = exporter.getFinishedSpans();
  expect(Object.values(attributes)).not.toContain('private');
  expect([t.sends(), await t.samples(SENT)]).toEqual([[], []]);
});

test('a copy of the conf is instrumented, and once only', async () => {
  const t = startTelemetry();
  const conf = confWith({ 'test.mock.num.brokers': 1 });
  instrument(conf, { recordKeys: false });
  t.instrumentAll();
  const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, k.rd_kafka_conf_dup(conf), null);
  await k.rd_kafka_producev_async(rk, k.RD_KAFKA_V_TOPIC('events'), k.RD_KAFKA_V_KEY('key', -1));
  k.rd_kafka_destroy(rk);
  expect(t.sends().map(({ attributes }) => 'messaging.kafka.message.key' in attributes)).toEqual([
    false,
  ]);
});

test('an attached handle is traced unless its reports go to the owner', async () => {
  const t = startTelemetry();
  const p = makeProducer({ 'client.id': 'owner' });
  t.instrumentAll();
  const reporting = confWith();
  k.rd_kafka_conf_set_dr_msg_cb(reporting, () => {});
  for (const conf of [null, reporting]) {
    const rk = k.rd_kafka_attach(k.rd_kafka_share(p.rk), conf);
    await k.rd_kafka_producev_async(rk, k.RD_KAFKA_V_TOPIC('events'));
    k.rd_kafka_destroy(rk);
  }
  p.flush();
  expect(p.records().map(({ headers }) => headers.length)).toEqual([0, 1]);
  expect(t.sends().map(({ attributes }) => attributes['messaging.client.id'])).toEqual(['owner']);
  expect(p.logs.map(({ text }) => text).join()).toContain('is not traced');
});

test('with no SDK, messages go out as they are', () => {
  const p = makeTraced();
  p.sendTo('events', 'a', { headers: [{ name: 'traceparent', value: 'own' }] });
  p.flush();
  expect(p.records().map(headersOf)).toEqual([['traceparent=own']]);
  expect(p.logs.map(({ fac }) => fac)).not.toContain('ICFAIL');
});

test.each([
  [null, 'options must be an object'],
  [{ tracer: {} }, 'there is no option "tracer"'],
  [{ meterProvider: null }, 'meterProvider must be an object with a method getMeter'],
  [{ recordKeys: 'no' }, 'recordKeys must be a boolean'],
])('the options %j are refused', (options, text) => {
  expect(() => instrument(confWith(), options)).toThrow(`instrument: ${text}`);
});

test('the main entry point does not load the optional peer', async () => {
  const { stdout } = await runProcess(() =>
    console.log(Object.keys(require.cache).some((file) => file.includes('@opentelemetry'))),
  );
  expect(stdout).toBe('false\n');
});

test('a span describes its message also when reports have no contents', () => {
  const t = startTelemetry();
  const p = makeTraced({ 'delivery.report.contents': false });
  p.send(null, { key: 'key' });
  const [report] = p.flush();
  expect(() => report.key).toThrow('delivery.report.contents');
  expect(p.records().map(t.traceOf)[0].span.attributes).toMatchObject({
    'messaging.kafka.message.key': 'key',
    'messaging.kafka.message.tombstone': true,
    'messaging.kafka.offset': 0,
  });
});
