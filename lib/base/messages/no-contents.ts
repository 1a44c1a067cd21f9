// What `delivery.report.contents=false` leaves of a delivered message's key, payload and headers.
import { inspect } from 'node:util';

/** The error for reading one of them. */
export function noContents(what: string): TypeError {
  const property = 'delivery.report.contents is false';
  return new TypeError(`The report of a delivered message has no ${what}, as ${property}`);
}

function refuse(): never {
  throw noContents('payload');
}

const shown = Object.assign(Buffer.alloc(0), { [inspect.custom]: () => '<no payload>' });

/**
 * Stands in for the payload, and throws at any use. `dr_cb` gets its payload as an argument, where
 * null would pass for a tombstone.
 */
export const NO_PAYLOAD: Buffer = new Proxy(shown, {
  get: refuse,
  set: refuse,
  has: refuse,
  ownKeys: refuse,
  getPrototypeOf: refuse,
});
