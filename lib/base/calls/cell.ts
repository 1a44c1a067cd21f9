/** Stands for a C out-pointer: the call writes its result to `value`. */
export interface Cell<T> {
  value: T;
}

/** Makes a cell to pass where C takes an out-pointer or an `errstr` buffer. */
export function cell<T>(): Cell<T | undefined>;
/** Makes a cell that holds `initial` until a call writes to it. */
export function cell<T>(initial: T): Cell<T>;
export function cell<T>(initial?: T): Cell<T | undefined> {
  return { value: initial };
}

/** A cell that a call only writes to, so it may start empty. */
export type Out<T> = Cell<T | null | undefined>;
