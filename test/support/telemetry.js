// OpenTelemetry's real SDK, registered as a service would, and started afresh for each test.
const { subscribe, unsubscribe } = require('node:diagnostics_channel');
const { once } = require('node:events');
const { createServer, get } = require('node:http');
const { text } = require('node:stream/consumers');
const api = require('@opentelemetry/api');
const { PrometheusExporter } = require('@opentelemetry/exporter-prometheus');
const { MeterProvider } = require('@opentelemetry/sdk-metrics');
const sdk = require('@opentelemetry/sdk-trace-node');
const { instrument } = require('rdkafka-shim/opentelemetry');

const agent = (conf) => instrument(conf);

afterEach(() => {
  unsubscribe('rdkafka-shim:new', agent);
  for (const part of [api.trace, api.metrics, api.context, api.propagation]) part.disable();
});

async function scrape(prometheus) {
  const server = createServer((...args) => prometheus.getMetricsRequestHandler(...args));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const url = `http://127.0.0.1:${server.address().port}/metrics`;
    // Node's `fetch` cannot connect under Wine.
    const [response] = await once(get(url, { agent: false }), 'response');
    const page = await text(response);
    return Array.from(page.matchAll(/^(\w+)\{(.*)\} (\S+)$/gm), ([, name, labels, value]) => ({
      name,
      value: Number(value),
      ...Object.fromEntries(Array.from(labels.matchAll(/(\w+)="(.*?)"/g), (pair) => pair.slice(1))),
    }));
  } finally {
    server.close();
  }
}

function startTelemetry() {
  const exporter = new sdk.InMemorySpanExporter();
  const spanProcessors = [new sdk.SimpleSpanProcessor(exporter)];
  new sdk.NodeTracerProvider({ spanProcessors }).register();
  const prometheus = new PrometheusExporter({ preventServerStart: true });
  api.metrics.setGlobalMeterProvider(new MeterProvider({ readers: [prometheus] }));
  const parentNames = new Map();
  const sends = () => exporter.getFinishedSpans();
  return {
    /** The spans that have ended. Those of `under` never do. */
    sends,
    /** Instruments each producer that is made from now on. */
    instrumentAll: () => subscribe('rdkafka-shim:new', agent),
    /** Runs `action` with an active span of this name. */
    under: (name, action) =>
      api.trace.getTracer('test').startActiveSpan(name, (span) => {
        parentNames.set(span.spanContext().spanId, name);
        return action();
      }),
    /** The span that a record's header names, and the name of its parent. */
    traceOf({ headers }) {
      const [header, ...others] = headers.filter(({ name }) => name === 'traceparent');
      if (!header || others.length > 0) throw new Error('Expected one traceparent');
      const span = sends().find((one) => {
        const { traceId, spanId } = one.spanContext();
        return `${header.value}` === `00-${traceId}-${spanId}-01`;
      });
      return { span, parent: parentNames.get(span.parentSpanContext?.spanId) };
    },
    /** The samples of one name that Prometheus would read, each with its labels and `value`. */
    samples: async (name) => (await scrape(prometheus)).filter((one) => one.name === name),
  };
}

module.exports = { startTelemetry };
