// The buffers of `rd_kafka_mem_malloc`. Each has its memory to itself, so it can really be freed.
const allocated = new WeakSet<ArrayBufferLike>();

/** Makes a zeroed buffer that `free` can free. */
export function allocate(size: number): Buffer {
  const memory = new ArrayBuffer(size);
  allocated.add(memory);
  return Buffer.from(memory);
}

/** Whether `free` would free these bytes. */
export function isAllocated(bytes: Uint8Array): boolean {
  return bytes.byteOffset === 0 && allocated.has(bytes.buffer);
}

/** Detaches a buffer from `allocate`, and leaves any other alone. */
export function free(bytes: Uint8Array): void {
  if (!isAllocated(bytes)) return;
  const memory = bytes.buffer as ArrayBuffer;
  allocated.delete(memory);
  structuredClone(memory, { transfer: [memory] });
}
