/** The memory of an allocation that a produce call has detached. Only one method is called, once. */
export interface Loan {
  /** The bytes, in memory that nothing else uses. */
  reclaim(): ArrayBuffer;
  abandon(): void;
}

import { transfer } from './transfer';

// The buffers of `rd_kafka_mem_malloc`. Each has its memory to itself, so it can really be freed.
// A buffer that was sent without a copy maps to its loan, and later to the buffer that replaces it.
const allocated = new WeakMap<ArrayBufferLike, Loan | Uint8Array | null>();

function adopt(memory: ArrayBuffer): Buffer {
  allocated.set(memory, null);
  return Buffer.from(memory);
}

function detach(memory: ArrayBuffer): void {
  try {
    transfer(memory);
  } catch {
    // The caller has transferred the memory already, or has marked it as untransferable.
  }
}

/** Makes a zeroed buffer that `free` can free. */
export function allocate(size: number): Buffer {
  return adopt(new ArrayBuffer(size));
}

/** Whether `free` would free these bytes. */
export function isAllocated(bytes: Uint8Array): boolean {
  return bytes.byteOffset === 0 && allocated.has(bytes.buffer);
}

/** Makes `contentsOf` and `free` follow an allocation whose memory has moved. */
export function noteLoan(bytes: Uint8Array, loan: Loan): void {
  allocated.set(bytes.buffer, loan);
}

/** The array itself, or for one that was lent and is not yet freed, another with its bytes. */
export function contentsOf(bytes: Uint8Array): Uint8Array {
  const successor = bytes.length === 0 && allocated.get(bytes.buffer);
  if (!successor) return bytes;
  if (ArrayBuffer.isView(successor)) return successor;
  const reclaimed = adopt(successor.reclaim());
  allocated.set(bytes.buffer, reclaimed);
  return reclaimed;
}

/** Detaches a buffer from `allocate`, and leaves any other alone. */
export function free(bytes: Uint8Array): void {
  if (!isAllocated(bytes)) return;
  const memory = bytes.buffer as ArrayBuffer;
  const successor = allocated.get(memory);
  allocated.delete(memory);
  if (ArrayBuffer.isView(successor)) free(successor);
  else if (successor) successor.abandon();
  else detach(memory);
}
