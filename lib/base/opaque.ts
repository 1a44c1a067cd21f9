import { usedAfterDestroy, wrongType } from './arguments';

/**
 * Keeps the state behind one of C's opaque types, out of reach of callers and of inspection, and
 * checks the objects that callers pass back.
 */
export class OpaqueType<Handle extends object, State> {
  // Null once destroyed.
  readonly #states = new WeakMap<object, State | null>();

  constructor(private readonly typeName: string) {}

  /** Puts `state` behind `handle`. */
  wrap(handle: Handle, state: State): Handle {
    this.#states.set(handle, state);
    return handle;
  }

  /** The state behind an argument. Throws for another type or after destroy. */
  unwrap(call: string, name: string, handle: unknown): State {
    const state = this.#states.get(handle as object);
    if (state === undefined) throw wrongType(call, name, `an ${this.typeName}`, handle);
    if (state === null) throw usedAfterDestroy(call, name);
    return state;
  }

  /** The state, unless it is destroyed. */
  peek(handle: Handle): State | undefined {
    return this.#states.get(handle) ?? undefined;
  }

  /** Drops the state. A second time does nothing. */
  destroy(call: string, name: string, handle: Handle): void {
    if (!this.#states.has(handle)) throw wrongType(call, name, `an ${this.typeName}`, handle);
    this.#states.set(handle, null);
  }
}
