// An HTTP service that answers a POST once its body is in Kafka, and never blocks the event loop.
// With a spool it answers 202 once the body is synced to the disk, also while Kafka is down.
// On SIGTERM or SIGINT it finishes the requests that it has taken, and then ends.
// Each POST is traced from its `traceparent` header to the message's, and the spans are printed.
//
//   node out/examples/service.js                        on the embedded cluster and a free port
//   node out/examples/service.js BROKERS TOPIC [PORT [SPOOL_DIRECTORY]]
//
//   POST /          sends the body as one message
//   GET /health     200 if a broker answers now, or else 503
//   GET /metrics    the producer's metrics, for Prometheus
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { context, metrics, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { PrometheusExporter } from '@opentelemetry/exporter-prometheus';
import { MeterProvider } from '@opentelemetry/sdk-metrics';
import {
  BatchSpanProcessor,
  ConsoleSpanExporter,
  NodeTracerProvider,
} from '@opentelemetry/sdk-trace-node';
import * as k from 'rdkafka-shim';
import { instrument } from 'rdkafka-shim/opentelemetry';

const BODY_BYTES_MAX = 900_000;
const PING_MS = 2000;
const SYNC_MS = 5000;
// Both are within the 30 s that Kubernetes allows after SIGTERM.
const DELIVERY_MS = 20_000;
const SHUTDOWN_MS = 25_000;

type Reply = [status: number, body: object];

function fail(reason: string): never {
  console.error(`% ${reason}`);
  process.exit(1);
}

// A real service would give the span processor an OTLP exporter.
function startTelemetry(): { prometheus: PrometheusExporter } & AsyncDisposable {
  const spanProcessors = [new BatchSpanProcessor(new ConsoleSpanExporter())];
  const tracing = new NodeTracerProvider({ spanProcessors });
  tracing.register();
  const prometheus = new PrometheusExporter({ preventServerStart: true });
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [prometheus] }));
  return { prometheus, [Symbol.asyncDispose]: () => tracing.shutdown() };
}

// This is what @opentelemetry/instrumentation-http would do for every request.
function traced(request: IncomingMessage, handle: () => Promise<Reply>): Promise<Reply> {
  const caller = propagation.extract(context.active(), request.headers);
  return trace
    .getTracer('service')
    .startActiveSpan('POST /', { kind: SpanKind.SERVER }, caller, async (span): Promise<Reply> => {
      const [status, body] = await handle();
      span.setAttribute('http.response.status_code', status);
      if (status >= 500) span.setStatus({ code: SpanStatusCode.ERROR });
      span.end();
      return [status, body];
    });
}

function makeProducer(brokers: string | undefined, spool: string | undefined): k.rd_kafka_t {
  const errstr = { value: '' };
  const conf = k.rd_kafka_conf_new();
  for (const [name, value] of Object.entries({
    ...(brokers ? { 'bootstrap.servers': brokers } : { 'test.mock.num.brokers': '1' }),
    // A message in a spool has no timeout, as its sender has been told that it will be delivered.
    ...(spool ? { 'queue.spool.directory': spool } : { 'message.timeout.ms': String(DELIVERY_MS) }),
  })) {
    if (k.rd_kafka_conf_set(conf, name, value, errstr) !== k.RD_KAFKA_CONF_OK) fail(errstr.value);
  }
  k.rd_kafka_conf_set_error_cb(conf, (_rk, err, reason) => {
    if (err === k.RD_KAFKA_RESP_ERR__FATAL) fail(reason);
    console.error(`% Recovering: ${reason}`);
  });
  instrument(conf);
  const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr) ?? fail(errstr.value);
  k.rd_kafka_auto_poll(rk, true);
  return rk;
}

async function health(rk: k.rd_kafka_t): Promise<Reply> {
  const err = await k.rd_kafka_ping_async(rk, PING_MS);
  return [err ? 503 : 200, { kafka: k.rd_kafka_err2name(err) }];
}

async function deliver(rkt: k.rd_kafka_topic_t, body: Buffer): Promise<Reply> {
  const sent = await k.rd_kafka_produce_async(
    rkt,
    k.RD_KAFKA_PARTITION_UA,
    0,
    body,
    -1,
    null,
    0,
    null,
  );
  return [201, { partition: sent.partition, offset: sent.offset }];
}

async function keepOnDisk(rk: k.rd_kafka_t, rkt: k.rd_kafka_topic_t, body: Buffer): Promise<Reply> {
  if (k.rd_kafka_produce(rkt, k.RD_KAFKA_PARTITION_UA, 0, body, -1, null, 0, null) === -1)
    return [503, { error: k.rd_kafka_err2str(k.rd_kafka_last_error()), mayBeStored: false }];
  const err = await k.rd_kafka_spool_sync_async(rk, SYNC_MS);
  return err ? [503, { error: k.rd_kafka_err2str(err), mayBeStored: true }] : [202, {}];
}

async function store(
  request: IncomingMessage,
  send: (body: Buffer) => Promise<Reply>,
): Promise<Reply> {
  if (!(Number(request.headers['content-length']) <= BODY_BYTES_MAX))
    return [413, { error: `Give a Content-Length of at most ${BODY_BYTES_MAX}` }];
  try {
    return await send(await buffer(request));
  } catch (error) {
    const { message, status } = error as k.rd_kafka_produce_error_t;
    const mayBeStored = status === k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED;
    return [503, { error: message, mayBeStored }];
  }
}

async function main(args: string[]): Promise<void> {
  const [brokers, topic = 'requests', port = '0', spool] = args;
  if (args.length === 1 || args.length > 4 || !/^\d+$/.test(port) || Number(port) > 65_535)
    fail('Usage: service.js [BROKERS TOPIC [PORT [SPOOL_DIRECTORY]]]');

  // When this function ends, the producer is flushed and destroyed, and then its spans are printed.
  await using telemetry = startTelemetry();
  await using rk = makeProducer(brokers, spool);
  const rkt = k.rd_kafka_topic_new(rk, topic, null) ?? fail(k.strerror(k.errno()));
  const send = (body: Buffer) => (spool ? keepOnDisk(rk, rkt, body) : deliver(rkt, body));

  async function answer(request: IncomingMessage): Promise<Reply> {
    if (request.method === 'POST' && request.url === '/')
      return traced(request, () => store(request, send));
    return request.url === '/health' ? health(rk) : [404, { error: 'Not found' }];
  }

  const server = createServer(async (request, response) => {
    if (request.url === '/metrics') {
      telemetry.prometheus.getMetricsRequestHandler(request, response);
      return;
    }
    const [status, body] = await answer(request);
    // A connection that is kept alive would hold up the shutdown.
    if (!server.listening) response.setHeader('connection', 'close');
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  const signalled = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  await once(server.listen(Number(port), '127.0.0.1'), 'listening');
  console.log(`% Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);

  await signalled;
  server.close();
  console.log('% Finishing the requests under way');
  setTimeout(() => server.closeAllConnections(), SHUTDOWN_MS).unref();
  await once(server, 'close');
  // In an outage a flush would delay the exit. What is left in a spool goes out after the next start.
  if (spool) k.rd_kafka_destroy(rk);
}

main(process.argv.slice(2)).catch((error: unknown) => fail(String(error)));
