import { type Context, defaultTextMapSetter, type TextMapPropagator } from '@opentelemetry/api';
import * as k from '../index';

/** @internal Writes a context into a message's headers, in place of those of the same names. */
export function injectContext(
  propagator: Pick<TextMapPropagator, 'inject'>,
  context: Context,
  message: k.rd_kafka_message_t,
): void {
  const fields: Record<string, string> = {};
  propagator.inject(context, fields, defaultTextMapSetter);
  const entries = Object.entries(fields);
  if (entries.length === 0) return;
  const own = k.cell<k.rd_kafka_headers_t>();
  k.rd_kafka_message_headers(message, own);
  const headers = own.value ?? k.rd_kafka_headers_new(entries.length);
  // An old `tracestate` belongs to the `traceparent` that is being replaced.
  if ('traceparent' in fields) k.rd_kafka_header_remove(headers, 'tracestate');
  for (const [name, value] of entries) {
    k.rd_kafka_header_remove(headers, name);
    k.rd_kafka_header_add(headers, name, -1, value, -1);
  }
  if (!own.value) k.rd_kafka_message_set_headers(message, headers);
}
