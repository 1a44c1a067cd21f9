// Writes a message's value and key as they are, and its headers in Kafka's record format.
import { type Bytes, hasShrunk, prefixOf } from '../base/calls/arguments';

/** A header on its way out. Without a size, or with -1, the whole value is sent. */
export interface OutgoingHeader {
  readonly name: string;
  readonly value: Bytes;
  readonly size?: number;
}

const enum Size {
  VarintMax = 5,
  /** Up to these lengths, a loop beats a call into V8 or Node. */
  ShortBytes = 24,
  ShortText = 16,
}

const enum Kept {
  Headers = 12,
  /** Of a name, and of a value. */
  TextMax = 31,
  /** Four-byte words for a name and a value, each with its length. */
  Words = 16,
}

// Bound once, as a method is slow to look up.
const { set } = Uint8Array.prototype;

// What `write` calls, without the argument checks that make up a quarter of its cost.
const { utf8Write } = Buffer.prototype as {
  utf8Write: (this: Buffer, text: string, at: number, bytesMax: number) => number;
};

// The header name that each position had in the last message, and its encoding. The next message
// usually has the same names.
const keptNames = new Array<string>(Kept.Headers).fill('');
const keptWords = new Int32Array(Kept.Headers * Kept.Words);
// Each position's value is kept too, until it changes, as a value such as a service's name repeats.
const keptValues = new Array<string | null>(Kept.Headers).fill(null);

// Whether the text is short and ASCII. ASCII takes a byte for each character and one for the
// length.
function isKeepable(text: string, bytesTaken: number): boolean {
  return text.length <= (Kept.TextMax as number) && bytesTaken === text.length + 1;
}

function valueSize({ value, size = -1 }: OutgoingHeader): number {
  if (value === null) return 0;
  return size < 0 ? value.length : size;
}

/**
 * The fewest bytes that the first `count` headers can take, where text counts by its UTF-16 length.
 * -1 if any header's buffer has been freed since its size was checked.
 */
export function headerBytesAtLeast(headers: readonly OutgoingHeader[], count: number): number {
  let bytes = 0;
  for (let i = 0; i < count; i++) {
    const header = headers[i];
    if (hasShrunk(header.value, header.size ?? -1)) return -1;
    bytes += header.name.length + valueSize(header);
  }
  return bytes;
}

/** The room that writing the headers needs. A UTF-16 unit takes at most three bytes. */
export function headerBytesAtMost(atLeast: number, count: number): number {
  return 3 * atLeast + Size.VarintMax * (2 * count + 1);
}

/**
 * Writes into memory of its own. The memory is not cleared, as that would make every page resident.
 */
export class FieldWriter {
  readonly bytes: Buffer;
  readonly #words: DataView;

  constructor(size: number) {
    this.bytes = Buffer.allocUnsafeSlow(size);
    this.#words = new DataView(this.bytes.buffer);
  }

  /** Returns how many bytes were written. */
  put(data: Uint8Array | string, size: number, at: number): number {
    if (typeof data === 'string') return this.#putText(data, at);
    if (size > (Size.ShortBytes as number)) set.call(this.bytes, prefixOf(data, size), at);
    else this.#putShort(data, size, at);
    return size;
  }

  /** Returns the end of what was written, as the methods below do. */
  putHeaders(headers: readonly OutgoingHeader[], count: number, at: number): number {
    at = this.#putLength(count, at);
    for (let i = 0; i < count; i++) {
      const { name, value } = headers[i];
      if (i >= (Kept.Headers as number) || keptNames[i] !== name) {
        at = this.#putNewHeader(i, headers[i], at);
        continue;
      }
      const keptValue = keptValues[i];
      if (keptValue !== null && typeof value === 'string' && keptValue === value) {
        at = this.#putKept(i, name.length + value.length + 2, at);
        continue;
      }
      keptValues[i] = null;
      at = this.#putValue(headers[i], this.#putKept(i, name.length + 1, at));
    }
    return at;
  }

  #putKept(position: number, size: number, at: number): number {
    const words = this.#words;
    for (let i = 0; i < size; i += 4)
      words.setInt32(at + i, keptWords[position * Kept.Words + (i >> 2)], true);
    return at + size;
  }

  #putNewHeader(position: number, header: OutgoingHeader, at: number): number {
    const { name, value } = header;
    const valueAt = this.#putSized(name, name.length, at);
    const end = this.#putValue(header, valueAt);
    if (position >= (Kept.Headers as number) || !isKeepable(name, valueAt - at)) return end;
    const keepsValue = typeof value === 'string' && isKeepable(value, end - valueAt);
    keptNames[position] = name;
    keptValues[position] = keepsValue ? value : null;
    for (let i = 0; at + i < (keepsValue ? end : valueAt); i += 4)
      keptWords[position * Kept.Words + (i >> 2)] = this.#words.getInt32(at + i, true);
    return end;
  }

  #putValue(header: OutgoingHeader, at: number): number {
    const { value } = header;
    return value === null ? this.#putLength(-1, at) : this.#putSized(value, valueSize(header), at);
  }

  // Text is taken to be ASCII, and written again if it was not.
  #putSized(data: Uint8Array | string, size: number, at: number): number {
    const start = this.#putLength(size, at);
    const taken = this.put(data, size, start);
    return taken === size ? start + size : this.#putSized(data, taken, at);
  }

  #putLength(length: number, at: number): number {
    const { bytes } = this;
    let rest = length < 0 ? 1 : length * 2;
    for (; rest > 0x7f; rest >>>= 7) bytes[at++] = rest | 0x80;
    bytes[at] = rest;
    return at + 1;
  }

  #putText(text: string, at: number): number {
    const { length } = text;
    if (length <= (Size.ShortText as number) && this.#putAscii(text, at)) return length;
    return utf8Write.call(this.bytes, text, at, 3 * length);
  }

  // False if the text is not ASCII.
  #putAscii(text: string, at: number): boolean {
    const words = this.#words;
    let seen = 0;
    let i = 0;
    for (; i + 4 <= text.length; i += 4) {
      const even = text.charCodeAt(i) | (text.charCodeAt(i + 2) << 16);
      const odd = text.charCodeAt(i + 1) | (text.charCodeAt(i + 3) << 16);
      seen |= even | odd;
      words.setInt32(at + i, even | (odd << 8), true);
    }
    for (; i < text.length; i++) {
      const unit = text.charCodeAt(i);
      seen |= unit;
      words.setUint8(at + i, unit);
    }
    return (seen & 0xff80ff80) === 0;
  }

  #putShort(from: Uint8Array, size: number, at: number): void {
    const words = this.#words;
    let i = 0;
    // Straight code for the first words is much faster than a loop.
    if (size >= 8) {
      const low = from[0] | (from[1] << 8) | (from[2] << 16) | (from[3] << 24);
      const high = from[4] | (from[5] << 8) | (from[6] << 16) | (from[7] << 24);
      words.setInt32(at, low, true);
      words.setInt32(at + 4, high, true);
      i = 8;
    }
    for (; i < size; i++) words.setUint8(at + i, from[i]);
  }
}

const SCRATCH_BYTES = 16_384;
let scratch: FieldWriter | undefined;

/**
 * A writer with this much room, in memory that the next message may reuse. Null if the allocation
 * fails.
 */
export function scratchWriter(room: number): FieldWriter | null {
  try {
    return room > SCRATCH_BYTES
      ? new FieldWriter(room)
      : (scratch ??= new FieldWriter(SCRATCH_BYTES));
  } catch {
    return null;
  }
}
