// A message's timestamp, on its way from a caller to the core.
import { isDate } from 'node:util/types';
import { checkInt64 } from '../calls/arguments';

// The number 0 means now, as in C. The core drops a fraction, so this value is stored as 0.
const EPOCH = 0.5;

/** Checks a timestamp. A `Date` is always that time, even `new Date(0)`. */
export function checkTimestamp(call: string, name: string, value: unknown): number {
  if (typeof value !== 'object' || !isDate(value)) return checkInt64(call, name, value);
  return checkInt64(call, name, value.getTime()) || EPOCH;
}

/** The time that a message with this checked timestamp gets, if it is queued now. */
export function createTimeOf(timestamp: number): number {
  return timestamp === 0 ? Date.now() : Math.trunc(timestamp);
}
