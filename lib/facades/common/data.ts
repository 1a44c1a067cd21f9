import type { Data } from './checks';

/** The size in bytes. */
export function sizeOf(data: Data | null): number {
  return data === null ? 0 : Buffer.byteLength(data);
}

/** The data as it is now, whatever the caller does with its buffer later. */
export function snapshot(data: Data | null): Data | null {
  return data === null || typeof data === 'string' ? data : Buffer.from(data);
}

/** Java's `String.hashCode`, by which Samza and Talos place a partition key. */
export function javaHashCode(text: string): number {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
  return hash;
}
