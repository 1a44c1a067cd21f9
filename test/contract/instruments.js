// Adds interceptors and OpenTelemetry to every producer of this thread, whatever its interface.
const { subscribe } = require('node:diagnostics_channel');
const k = require('rdkafka-shim');

const INTERCEPTOR_HEADER = 'intercepted';

function intercept(conf, acknowledgements) {
  const onSend = (_rk, message) => {
    acknowledgements.awaited.add(message);
    const own = k.cell();
    k.rd_kafka_message_headers(message, own);
    const headers = own.value ?? k.rd_kafka_headers_new(1);
    k.rd_kafka_header_add(headers, INTERCEPTOR_HEADER, -1, 'yes', -1);
    k.rd_kafka_message_set_headers(message, headers);
    return 0;
  };
  const onAcknowledgement = (_rk, message) => {
    if (!acknowledgements.awaited.delete(message)) acknowledgements.surplus++;
    return 0;
  };
  const onNew = (rk) =>
    k.rd_kafka_interceptor_add_on_send(rk, 'contract', onSend, null) ||
    k.rd_kafka_interceptor_add_on_acknowledgement(rk, 'contract', onAcknowledgement, null);
  k.rd_kafka_conf_interceptor_add_on_new(conf, 'contract', onNew, null);
}

/** Gives a function that counts the intercepted sends that lack exactly one acknowledgement. */
function addInstruments({ interceptors, opentelemetry }) {
  const acknowledgements = { awaited: new Set(), surplus: 0 };
  if (interceptors) subscribe('rdkafka-shim:new', (conf) => intercept(conf, acknowledgements));
  if (opentelemetry) {
    // Loaded only here, as the SDK doubles the time that a program takes to start.
    const { NodeTracerProvider } = require('@opentelemetry/sdk-trace-node');
    const { instrument } = require('rdkafka-shim/opentelemetry');
    new NodeTracerProvider().register();
    subscribe('rdkafka-shim:new', (conf) => instrument(conf));
  }
  return () => acknowledgements.awaited.size + acknowledgements.surplus;
}

/** The names of the headers that `addInstruments` adds to every message. */
function addedHeaders({ interceptors, opentelemetry }) {
  return [...(interceptors ? [INTERCEPTOR_HEADER] : []), ...(opentelemetry ? ['traceparent'] : [])];
}

module.exports = { addedHeaders, addInstruments };
