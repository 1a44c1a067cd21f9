// Headers in the forms that the stream and a batch of awaited sends take.
import { type Bytes, checkBytes, checkString, wrongType } from '../base/calls/arguments';
import { headerEntries, rd_kafka_headers_t } from '../base/messages/headers';
import type { OutgoingHeader } from '../binding/field-writer';

/** An object, a header list, or name and value pairs, which may repeat a name. */
export type GivenHeaders =
  | Iterable<readonly [name: string, value: Bytes]>
  | Readonly<Record<string, Bytes>>
  | rd_kafka_headers_t;

function headerOf(call: string, pair: unknown): OutgoingHeader {
  if (!Array.isArray(pair) || pair.length !== 2)
    throw wrongType(call, 'each header', 'a name and a value', pair);
  const name = checkString(call, "a header's name", pair[0]);
  const value = pair[1] as Bytes;
  return { name, value, size: checkBytes(call, `header "${name}"`, value, -1) };
}

/** @internal It may run the caller's code, in an iterator. */
export function checkHeaders(call: string, given: unknown): OutgoingHeader[] {
  if (given instanceof rd_kafka_headers_t) {
    const entries = headerEntries(call, 'headers', given);
    return entries.map(({ name, value }) => headerOf(call, [name, value]));
  }
  if (typeof given !== 'object' || given === null)
    throw wrongType(call, 'headers', 'an object or a list of pairs', given);
  const pairs = Symbol.iterator in given ? (given as Iterable<unknown>) : Object.entries(given);
  const headers = [];
  for (const pair of pairs) headers.push(headerOf(call, pair));
  return headers;
}
