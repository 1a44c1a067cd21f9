/** Copies a few bytes, for which this beats a call into V8. */
export function copyShort(from: Uint8Array, size: number, to: DataView, at: number): void {
  let i = 0;
  // Straight code for the first words is much faster than a loop.
  if (size >= 4) {
    to.setInt32(at, from[0] | (from[1] << 8) | (from[2] << 16) | (from[3] << 24), true);
    i = 4;
  }
  if (size >= 8) {
    to.setInt32(at + 4, from[4] | (from[5] << 8) | (from[6] << 16) | (from[7] << 24), true);
    i = 8;
  }
  for (; i < size; i++) to.setUint8(at + i, from[i]);
}
