import { closeSync, openSync, readSync } from 'node:fs';

/**
 * A file's bytes, or nothing if it has more than `bytesMax`. It reads by count rather than by the
 * file's size, which a pipe or a device does not have.
 */
export function readAtMost(path: string, bytesMax: number): Buffer | undefined {
  const chunks: Buffer[] = [];
  const fd = openSync(path, 'r');
  try {
    const room = Buffer.alloc(64 * 1024);
    for (let size = 0, read; (read = readSync(fd, room)) > 0;) {
      size += read;
      if (size > bytesMax) return undefined;
      chunks.push(Buffer.from(room.subarray(0, read)));
    }
    return Buffer.concat(chunks);
  } finally {
    closeSync(fd);
  }
}
