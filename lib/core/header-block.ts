import type { Bytes } from '../api/arguments';

/** A header on its way out. Without a size, or with -1, the whole value is sent. */
export interface OutgoingHeader {
  readonly name: string;
  readonly value: Bytes;
  readonly size?: number;
}

const INITIAL_BYTES = 4096;
const KEPT_BYTES_MAX = 1 << 20;
const VARINT_BYTES_MAX = 5;
// Up to this, a loop beats a call into Node, and a length takes one byte.
const SHORT = 48;

// Text counts by its UTF-16 length, which is a lower bound.
function valueSize({ value, size = -1 }: OutgoingHeader): number {
  if (value === null) return 0;
  return size < 0 ? value.length : size;
}

// Each of these returns where it stopped.
function putLength(length: number, to: Buffer, at: number): number {
  let rest = length < 0 ? 1 : length * 2;
  for (; rest > 0x7f; rest >>>= 7) to[at++] = rest | 0x80;
  to[at] = rest;
  return at + 1;
}

function putBytes(value: Uint8Array, size: number, to: Buffer, at: number): number {
  const start = putLength(size, to, at);
  if (size > SHORT) to.set(value.subarray(0, size), start);
  else for (let i = 0; i < size; i++) to[start + i] = value[i];
  return start + size;
}

function putText(text: string, to: Buffer, at: number): number {
  const { length } = text;
  if (length <= SHORT) {
    let seen = 0;
    for (let i = 0; i < length; i++) seen |= to[at + 1 + i] = text.charCodeAt(i);
    to[at] = length * 2;
    if (seen < 0x80) return at + 1 + length;
  }
  const start = putLength(Buffer.byteLength(text), to, at);
  return start + to.write(text, start);
}

/** One message's headers in Kafka's record format, in memory that the next message reuses. */
export class HeaderBlock {
  bytes = Buffer.allocUnsafeSlow(INITIAL_BYTES);
  length = 0;
  count = 0;

  /** False, and quickly, if they are certain to pass `bytesMax`. */
  encode(headers: readonly OutgoingHeader[], bytesMax: number): boolean {
    const count = headers.length;
    let atLeast = 0;
    for (let i = 0; i < count; i++) atLeast += headers[i].name.length + valueSize(headers[i]);
    if (atLeast > bytesMax) return false;
    // A UTF-16 unit takes at most three bytes.
    const atMost = 3 * atLeast + 2 * VARINT_BYTES_MAX * count;
    if (atMost > this.bytes.length || this.bytes.length > KEPT_BYTES_MAX)
      this.bytes = Buffer.allocUnsafeSlow(Math.max(atMost, INITIAL_BYTES));
    const { bytes } = this;
    let at = 0;
    for (let i = 0; i < count; i++) {
      const { name, value } = headers[i];
      at = putText(name, bytes, at);
      if (value === null) at = putLength(-1, bytes, at);
      else if (typeof value === 'string') at = putText(value, bytes, at);
      else at = putBytes(value, valueSize(headers[i]), bytes, at);
    }
    this.length = at;
    this.count = count;
    return true;
  }
}
