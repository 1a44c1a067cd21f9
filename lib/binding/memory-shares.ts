// A caller may transfer or drop a borrowed buffer at any time. So the core keeps a share of the
// buffer's memory: a second `ArrayBuffer`, which no caller can reach.
import { isArrayBuffer } from 'node:util/types';
import { nodeWorkerThreads } from '../base/builtins';
import { memoryOf } from '../base/calls/arguments';
import { OTHER_RUNTIME } from '../base/other-runtime';
import { addon } from './addon';

// A property of the object could lie.
const isResizable = Reflect.getOwnPropertyDescriptor(ArrayBuffer.prototype, 'resizable')?.get as (
  this: ArrayBuffer,
) => boolean;

// One share serves all of a buffer's messages, as V8 counts each share as more memory to collect.
const shares = new WeakMap<ArrayBufferLike, ArrayBuffer | null>();

let isMainThread: boolean | undefined;
const exitState = process as { _exiting?: boolean };

// When a thread ends, Node frees the buffers that other addons have made, whoever has a share.
function mayThreadEnd(): boolean {
  return !(isMainThread ??= nodeWorkerThreads().isMainThread) || exitState._exiting === true;
}

/** A share of the array's memory. Null if the memory could go away, and so must be copied. */
export function shareOf(bytes: Uint8Array): ArrayBuffer | null {
  // Other runtimes imitate some of V8's functions, with other rules.
  if (OTHER_RUNTIME || mayThreadEnd()) return null;
  const memory = memoryOf(bytes);
  let share = shares.get(memory);
  if (share === undefined) {
    const isFixed = isArrayBuffer(memory) && !isResizable.call(memory);
    share = isFixed ? (addon.shareMemory(memory) ?? null) : null;
    shares.set(memory, share);
  }
  return share;
}
