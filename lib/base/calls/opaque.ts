import { usedAfterDestroy, wrongType } from './arguments';

// A constructor that returns an object has a subclass put its private fields on that object.
const Existing = function (target: object) {
  return target;
} as unknown as new (target: object) => object;

// Private fields of a handle. Entries of a WeakMap would cost many times more to make and collect.
class Hidden extends Existing {
  readonly #type: object;
  #state: unknown;

  private constructor(handle: object, type: object) {
    super(handle);
    this.#type = type;
  }

  /** Undefined for anything but a handle of that type. */
  static read(handle: unknown, type: object): unknown {
    if (typeof handle !== 'object' || handle === null || !(#type in handle)) return undefined;
    return handle.#type === type ? handle.#state : undefined;
  }

  static write(handle: object, type: object, state: unknown): void {
    (#type in handle ? handle : new Hidden(handle, type)).#state = state;
  }
}

/**
 * Keeps the state behind one of C's opaque types, out of reach of callers and of inspection, and
 * checks the objects that callers pass back.
 */
export class OpaqueType<Handle extends object, State> {
  constructor(private readonly typeName: string) {}

  /** Puts `state` behind `handle`. */
  wrap(handle: Handle, state: State): Handle {
    Hidden.write(handle, this, state);
    return handle;
  }

  /** The state behind an argument. Throws for another type or after destroy. */
  unwrap(call: string, name: string, handle: unknown): State {
    const state = this.#stateOrNull(call, name, handle);
    if (state === null) throw usedAfterDestroy(call, name);
    return state;
  }

  /** The state, unless it is destroyed. */
  peek(handle: Handle): State | undefined {
    return (Hidden.read(handle, this) ?? undefined) as State | undefined;
  }

  /** Drops the state. A second time does nothing. */
  destroy(call: string, name: string, handle: Handle): void {
    this.#stateOrNull(call, name, handle);
    Hidden.write(handle, this, null);
  }

  // Null once destroyed.
  #stateOrNull(call: string, name: string, handle: unknown): State | null {
    const state = Hidden.read(handle, this);
    if (state === undefined) throw wrongType(call, name, `an ${this.typeName}`, handle);
    return state as State | null;
  }
}
