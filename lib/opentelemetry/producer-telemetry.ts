import { isUtf8 } from 'node:buffer';
import {
  type Attributes,
  context,
  metrics,
  propagation,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
  type Tracer,
} from '@opentelemetry/api';
import { PACKAGE_VERSION } from '../base/version';
import * as k from '../index';
import { injectContext } from './context-headers';
import { createInstruments, type Instruments } from './instruments';
import type { InstrumentOptions } from './options';
import { SpoolMetrics } from './spool-metrics';

const SCOPE = 'rdkafka-shim';
const OPERATION = { 'messaging.operation.name': 'send', 'messaging.operation.type': 'send' };

interface OpenSend {
  readonly span: Span;
  readonly startedAtMs: number;
  /** The attributes of the queue's depth. */
  readonly destination: Attributes;
}

// The conventions forbid counting a message that was refused, or that never left the queue.
function wasSent(message: k.rd_kafka_message_t): boolean {
  return message.err === 0 || k.rd_kafka_message_broker_id(message) >= 0;
}

/** @internal One handle's spans and measurements, by OpenTelemetry's conventions for Kafka. */
export class ProducerTelemetry {
  readonly #tracer: Tracer;
  readonly #instruments: Instruments;
  readonly #spool: SpoolMetrics | undefined;
  readonly #open = new Map<k.rd_kafka_message_t, OpenSend>();
  readonly #servers = new Map<number, Attributes>();
  #clusterId: string | null | undefined;

  constructor(
    private readonly rk: k.rd_kafka_t,
    private readonly clientId: string,
    private readonly options: InstrumentOptions,
  ) {
    const { tracerProvider = trace, meterProvider = metrics } = options;
    this.#tracer = tracerProvider.getTracer(SCOPE, PACKAGE_VERSION);
    const meter = meterProvider.getMeter(SCOPE, PACKAGE_VERSION);
    this.#instruments = createInstruments(meter);
    const directory = k.rd_kafka_spool_stats(rk)?.directory;
    if (directory === undefined) return;
    // Producers may share a client id, and a gauge keeps one value for each set of attributes.
    this.#spool = new SpoolMetrics(rk, meter, this.#instruments.queued, {
      'messaging.system': 'kafka',
      'messaging.client.id': clientId,
      'rdkafka_shim.spool.directory': directory,
    });
  }

  /** The handle has been destroyed. */
  stop(): void {
    this.#spool?.stop();
  }

  noteBroker(id: number, host: string, port: number): void {
    // A new connection may lead to another cluster.
    this.#clusterId = undefined;
    if (id >= 0) this.#servers.set(id, { 'server.address': host, 'server.port': port });
  }

  begin(message: k.rd_kafka_message_t): void {
    const topic = k.rd_kafka_topic_name(message.rkt);
    const destination = {
      'messaging.system': 'kafka',
      'messaging.client.id': this.clientId,
      'messaging.destination.name': topic,
    };
    const parent = context.active();
    const attributes = { ...destination, ...OPERATION };
    const span = this.#tracer.startSpan(
      `send ${topic}`,
      { kind: SpanKind.PRODUCER, attributes },
      parent,
    );
    this.#open.set(message, { span, startedAtMs: performance.now(), destination });
    this.#instruments.queued.add(1, destination);
    if (span.isRecording()) this.#describeContent(span, message);
    injectContext(this.options.propagator ?? propagation, trace.setSpan(parent, span), message);
  }

  end(message: k.rd_kafka_message_t): void {
    const send = this.#open.get(message);
    // There is no entry if starting the message's span threw, which has been logged.
    if (!send) return;
    this.#open.delete(message);
    const { span, startedAtMs, destination } = send;
    const outcome = this.#outcomeOf(message);
    const attributes = { ...destination, ...OPERATION, ...outcome };
    const { sent, duration, queued } = this.#instruments;
    queued.add(-1, destination);
    if (wasSent(message)) sent.add(1, attributes);
    duration.record((performance.now() - startedAtMs) / 1000, attributes);

    span.setAttributes(outcome);
    if (span.isRecording() && wasSent(message)) this.#nameCluster(span);
    if (message.offset >= 0) span.setAttribute('messaging.kafka.offset', message.offset);
    const failure = k.rd_kafka_message_errstr(message);
    if (failure !== null) span.setStatus({ code: SpanStatusCode.ERROR, message: failure });
    span.end();
  }

  #describeContent(span: Span, message: k.rd_kafka_message_t): void {
    // The length first, as reading a payload copies it.
    if (message.len === 0 && message.payload === null)
      span.setAttribute('messaging.kafka.message.tombstone', true);
    const key = this.options.recordKeys === false ? null : message.key;
    if (key !== null && isUtf8(key))
      span.setAttribute('messaging.kafka.message.key', key.toString());
  }

  #nameCluster(span: Span): void {
    try {
      // The message was sent, so the metadata has come and this call does not wait.
      if (this.#clusterId === undefined) this.#clusterId = k.rd_kafka_clusterid(this.rk, 0);
    } catch {
      // The handle is being destroyed. The span must still end.
    }
    if (this.#clusterId) span.setAttribute('messaging.kafka.cluster.id', this.#clusterId);
  }

  #outcomeOf(message: k.rd_kafka_message_t): Attributes {
    const outcome = { ...this.#servers.get(k.rd_kafka_message_broker_id(message)) };
    if (message.partition >= 0)
      outcome['messaging.destination.partition.id'] = String(message.partition);
    if (message.err !== 0) outcome['error.type'] = k.rd_kafka_err2name(message.err);
    return outcome;
  }
}
