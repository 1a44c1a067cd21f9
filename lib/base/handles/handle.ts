import { inspect } from 'node:util';
import { wrongType } from '../calls/arguments';

/** @internal What stands behind an `rd_kafka_t`. */
export interface HandleState {
  readonly name: string;
  destroy(): void;
  flushAndDestroy(): Promise<void>;
}

/** A producer. `using` destroys it, and `await using` flushes it first. */
export class rd_kafka_t {
  readonly #state: HandleState;

  /** @internal */
  constructor(state: HandleState) {
    this.#state = state;
  }

  /** @internal Checks a handle argument, which may have been destroyed. */
  static unwrap(call: string, rk: unknown): HandleState {
    // Cheaper than `#state in rk`, which V8 does not inline.
    try {
      return (rk as rd_kafka_t).#state;
    } catch {
      throw wrongType(call, 'rk', 'an rd_kafka_t', rk);
    }
  }

  /** The same as `rd_kafka_destroy`. */
  [Symbol.dispose](): void {
    this.#state.destroy();
  }

  /** Waits until every message is delivered or has failed, then destroys the handle. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.#state.flushAndDestroy();
  }

  /** The handle's name. */
  toJSON(): string {
    return this.#state.name;
  }

  /** @internal */
  [inspect.custom](): string {
    return `rd_kafka_t(${this.#state.name})`;
  }
}
