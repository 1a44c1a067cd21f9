import type { Data, Header } from './checks';

/** The size in bytes. */
export function sizeOf(data: Data | null): number {
  return data === null ? 0 : Buffer.byteLength(data);
}

/** The bytes of names and values. */
export function headersSize(headers: readonly Header[]): number {
  return headers.reduce((sum, [name, data]) => sum + sizeOf(name) + sizeOf(data), 0);
}

/** The bytes of a record's key, value and headers. */
export function recordSize(record: {
  readonly key: Data | null;
  readonly value: Data | null;
  readonly headers?: readonly Header[];
}): number {
  return sizeOf(record.key) + sizeOf(record.value) + headersSize(record.headers ?? []);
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
