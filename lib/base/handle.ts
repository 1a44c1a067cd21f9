import { inspect } from 'node:util';
import type { Client } from '../client/client';
import { usedAfterDestroy, wrongType } from './arguments';

/** A producer. `using` destroys it, and `await using` flushes it first. */
export class rd_kafka_t {
  readonly #client: Client;

  /** @internal */
  constructor(client: Client) {
    this.#client = client;
  }

  /** @internal Checks a handle argument, which may have been destroyed. */
  static unwrap(call: string, rk: unknown): Client {
    // Cheaper than `#client in rk`, which V8 does not inline.
    try {
      return (rk as rd_kafka_t).#client;
    } catch {
      throw wrongType(call, 'rk', 'an rd_kafka_t', rk);
    }
  }

  /** The same as `rd_kafka_destroy`. */
  [Symbol.dispose](): void {
    this.#client.destroy();
  }

  /** Waits until every message is delivered or has failed, then destroys the handle. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.#client.flushAndDestroy();
  }

  /** The handle's name. */
  toJSON(): string {
    return this.#client.name;
  }

  /** @internal */
  [inspect.custom](): string {
    return `rd_kafka_t(${this.#client.name})`;
  }
}

/** @internal Checks a handle argument, which must not have been destroyed. */
export function clientOf(call: string, rk: unknown): Client {
  const client = rd_kafka_t.unwrap(call, rk);
  if (client.destroyed) throw usedAfterDestroy(call, 'rk');
  return client;
}
