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
// Below this, a loop beats a call into Node.
const SHORT = 48;

/** The number of bytes that a header's value sends. */
export function valueSize({ value, size = -1 }: OutgoingHeader): number {
  if (typeof value === 'string') return Buffer.byteLength(value);
  return size < 0 ? (value?.length ?? 0) : size;
}

/** One message's headers in Kafka's record format, in memory that the next message reuses. */
export class HeaderBlock {
  bytes = Buffer.allocUnsafeSlow(INITIAL_BYTES);
  length = 0;
  count = 0;

  /** False, and quickly, if they are certain to pass `bytesMax`. */
  encode(headers: readonly OutgoingHeader[], bytesMax: number): boolean {
    let atLeast = 0;
    for (const header of headers) {
      const { name, value } = header;
      atLeast += name.length + (typeof value === 'string' ? value.length : valueSize(header));
    }
    if (atLeast > bytesMax) return false;
    // A UTF-16 unit takes at most three bytes.
    const atMost = 3 * atLeast + 2 * VARINT_BYTES_MAX * headers.length;
    if (atMost > this.bytes.length || this.bytes.length > KEPT_BYTES_MAX)
      this.bytes = Buffer.allocUnsafeSlow(Math.max(atMost, INITIAL_BYTES));
    this.length = 0;
    this.count = headers.length;
    for (const header of headers) {
      this.#writeText(header.name);
      if (header.value === null) this.#writeLength(-1);
      else if (typeof header.value === 'string') this.#writeText(header.value);
      else this.#writeBytes(header.value, valueSize(header));
    }
    return true;
  }

  #writeLength(length: number): void {
    let rest = length < 0 ? 1 : length * 2;
    for (; rest > 0x7f; rest >>>= 7) this.bytes[this.length++] = rest | 0x80;
    this.bytes[this.length++] = rest;
  }

  #writeBytes(value: Uint8Array, size: number): void {
    this.#writeLength(size);
    const { bytes, length } = this;
    if (size > SHORT) bytes.set(value.subarray(0, size), length);
    else for (let i = 0; i < size; i++) bytes[length + i] = value[i];
    this.length += size;
  }

  #writeText(text: string): void {
    const { bytes, length } = this;
    if (text.length <= SHORT) {
      let seen = 0;
      for (let i = 0; i < text.length; i++) seen |= bytes[length + 1 + i] = text.charCodeAt(i);
      if (seen < 0x80) {
        this.#writeLength(text.length);
        this.length += text.length;
        return;
      }
    }
    this.#writeLength(Buffer.byteLength(text));
    this.length += bytes.write(text, this.length);
  }
}
