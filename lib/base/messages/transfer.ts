import { runInThisContext } from 'node:vm';

// Node's own function, taken once. A sandbox such as jest's jsdom has no such global. And a transfer
// may run under the producer's lock, so a caller must not be able to replace the function.
const clone = runInThisContext('structuredClone') as typeof structuredClone;

/** Moves the memory to a new `ArrayBuffer`, and leaves the given one detached. */
export const transfer = (memory: ArrayBuffer): ArrayBuffer => clone(memory, { transfer: [memory] });
