// Writes a message's value and key as they are, and its headers in Kafka's record format.
import { type Bytes, hasShrunk, prefixOf } from '../base/arguments';

/** A header on its way out. Without a size, or with -1, the whole value is sent. */
export interface OutgoingHeader {
  readonly name: string;
  readonly value: Bytes;
  readonly size?: number;
}

const enum Size {
  VarintMax = 5,
  /** Up to this, a loop beats a call into V8 or Node. */
  Short = 24,
  NamesKept = 16,
  /** For a short name and its length. */
  NameWords = 7,
}

// Bound once, as a method is slow to look up.
const { set } = Uint8Array.prototype;

// What `write` calls, without the argument checks that make up a quarter of its cost.
const { utf8Write } = Buffer.prototype as {
  utf8Write: (this: Buffer, text: string, at: number, bytesMax: number) => number;
};

// The name that each position had last time, which it usually has again, and its encoding.
const keptNames = new Array<string>(Size.NamesKept).fill('');
const keptWords = new Int32Array(Size.NamesKept * Size.NameWords);

function valueSize({ value, size = -1 }: OutgoingHeader): number {
  if (value === null) return 0;
  return size < 0 ? value.length : size;
}

/**
 * The least that the first `count` headers can take, where text counts by its UTF-16 length. It is
 * -1 if the buffer of any of them has been freed since its size was checked.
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

/** The room that writing them needs. A UTF-16 unit takes at most three bytes. */
export function headerBytesAtMost(atLeast: number, count: number): number {
  return 3 * atLeast + Size.VarintMax * (2 * count + 1);
}

/** Writes into memory of its own, which is not cleared: that would make all of it resident. */
export class FieldWriter {
  readonly bytes: Buffer;
  readonly #words: DataView;

  constructor(size: number) {
    this.bytes = Buffer.allocUnsafeSlow(size);
    this.#words = new DataView(this.bytes.buffer);
  }

  /** Gives how many bytes it took. */
  put(data: Uint8Array | string, size: number, at: number): number {
    if (typeof data === 'string') return this.#putText(data, at);
    if (size > (Size.Short as number)) set.call(this.bytes, prefixOf(data, size), at);
    else this.#putShort(data, size, at);
    return size;
  }

  /** Gives where it stopped, as the methods after it do. */
  putHeaders(headers: readonly OutgoingHeader[], count: number, at: number): number {
    at = this.#putLength(count, at);
    for (let i = 0; i < count; i++) {
      const { name, value } = headers[i];
      const isKept = i < (Size.NamesKept as number) && keptNames[i] === name;
      at = isKept ? this.#putKeptName(i, name.length, at) : this.#putNewName(i, name, at);
      at =
        value === null ? this.#putLength(-1, at) : this.#putSized(value, valueSize(headers[i]), at);
    }
    return at;
  }

  #putKeptName(position: number, length: number, at: number): number {
    const words = this.#words;
    for (let i = 0; i <= length; i += 4)
      words.setInt32(at + i, keptWords[position * Size.NameWords + (i >> 2)], true);
    return at + 1 + length;
  }

  #putNewName(position: number, name: string, at: number): number {
    const { length } = name;
    const end = this.#putSized(name, length, at);
    const isShortAscii = length <= (Size.Short as number) && end === at + 1 + length;
    if (position >= (Size.NamesKept as number) || !isShortAscii) return end;
    keptNames[position] = name;
    for (let i = 0; i <= length; i += 4)
      keptWords[position * Size.NameWords + (i >> 2)] = this.#words.getInt32(at + i, true);
    return end;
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
    const { bytes } = this;
    if (text.length <= (Size.Short as number)) {
      let seen = 0;
      for (let i = 0; i < text.length; i++) seen |= bytes[at + i] = text.charCodeAt(i);
      if (seen < 0x80) return text.length;
    }
    return utf8Write.call(bytes, text, at, 3 * text.length);
  }

  #putShort(from: Uint8Array, size: number, at: number): void {
    const words = this.#words;
    let i = 0;
    // Straight code for the first words is much faster than a loop.
    if (size >= 8) {
      words.setInt32(at, from[0] | (from[1] << 8) | (from[2] << 16) | (from[3] << 24), true);
      words.setInt32(at + 4, from[4] | (from[5] << 8) | (from[6] << 16) | (from[7] << 24), true);
      i = 8;
    }
    for (; i < size; i++) words.setUint8(at + i, from[i]);
  }
}

const SCRATCH_BYTES = 16_384;
let scratch: FieldWriter | undefined;

/** A writer with this much room, in memory that the next message may reuse. Null if there is none. */
export function scratchWriter(room: number): FieldWriter | null {
  try {
    return room > SCRATCH_BYTES
      ? new FieldWriter(room)
      : (scratch ??= new FieldWriter(SCRATCH_BYTES));
  } catch {
    return null;
  }
}
