// Encodes a message's headers in Kafka's record format.
import { type Bytes, hasShrunk, prefixOf } from '../base/arguments';
import { copyShort } from './short-copy';

/** A header on its way out. Without a size, or with -1, the whole value is sent. */
export interface OutgoingHeader {
  readonly name: string;
  readonly value: Bytes;
  readonly size?: number;
}

const enum Size {
  VarintMax = 5,
  /** Up to this, a loop beats a call into Node, and a length takes one byte. */
  Short = 48,
  NamesKept = 16,
  /** For a short name and its length. */
  NameWords = 13,
}

// The name that each position had last time, which it usually has again, and its encoding.
const keptNames = new Array<string>(Size.NamesKept).fill('');
const keptWords = new Int32Array(Size.NamesKept * Size.NameWords);

function valueSize({ value, size = -1 }: OutgoingHeader): number {
  if (value === null) return 0;
  return size < 0 ? value.length : size;
}

/** The least that the first `count` headers can take. Text counts by its UTF-16 length. */
export function headerBytesAtLeast(headers: readonly OutgoingHeader[], count: number): number {
  let bytes = 0;
  for (let i = 0; i < count; i++) bytes += headers[i].name.length + valueSize(headers[i]);
  return bytes;
}

/** Whether the buffer of any of them has been freed since its size was checked. */
export function headersHaveShrunk(headers: readonly OutgoingHeader[], count: number): boolean {
  for (let i = 0; i < count; i++) {
    if (hasShrunk(headers[i].value, headers[i].size ?? -1)) return true;
  }
  return false;
}

/** The room that writing them needs. A UTF-16 unit takes at most three bytes. */
export function headerBytesAtMost(atLeast: number, count: number): number {
  return 3 * atLeast + Size.VarintMax * (2 * count + 1);
}

/** Writes headers into one piece of memory. Each method returns where it stopped. */
export class HeaderWriter {
  readonly #words: DataView;

  constructor(readonly bytes: Buffer) {
    this.#words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  write(headers: readonly OutgoingHeader[], count: number, at: number): number {
    at = this.#putLength(count, at);
    for (let i = 0; i < count; i++) {
      const { name, value } = headers[i];
      const isKept = i < (Size.NamesKept as number) && keptNames[i] === name;
      at = isKept ? this.#putKeptName(i, name.length, at) : this.#putNewName(i, name, at);
      if (value === null) at = this.#putLength(-1, at);
      else if (typeof value === 'string') at = this.#putText(value, at);
      else at = this.#putBytes(value, valueSize(headers[i]), at);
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
    const end = this.#putText(name, at);
    const { length } = name;
    const isShortAscii = length <= (Size.Short as number) && end === at + 1 + length;
    if (position >= (Size.NamesKept as number) || !isShortAscii) return end;
    keptNames[position] = name;
    for (let i = 0; i <= length; i += 4)
      keptWords[position * Size.NameWords + (i >> 2)] = this.#words.getInt32(at + i, true);
    return end;
  }

  #putLength(length: number, at: number): number {
    const { bytes } = this;
    let rest = length < 0 ? 1 : length * 2;
    for (; rest > 0x7f; rest >>>= 7) bytes[at++] = rest | 0x80;
    bytes[at] = rest;
    return at + 1;
  }

  #putBytes(value: Uint8Array, size: number, at: number): number {
    if (size > (Size.Short as number)) {
      at = this.#putLength(size, at);
      this.bytes.set(prefixOf(value, size), at);
    } else {
      const words = this.#words;
      words.setUint8(at++, size * 2);
      copyShort(value, size, words, at);
    }
    return at + size;
  }

  #putText(text: string, at: number): number {
    const { bytes } = this;
    const { length } = text;
    if (length <= (Size.Short as number)) {
      let seen = 0;
      for (let i = 0; i < length; i++) seen |= bytes[at + 1 + i] = text.charCodeAt(i);
      bytes[at] = length * 2;
      if (seen < 0x80) return at + 1 + length;
    }
    const start = this.#putLength(Buffer.byteLength(text), at);
    return start + bytes.write(text, start);
  }
}

const SCRATCH_BYTES = 16_384;
let scratch: HeaderWriter | undefined;

/** A writer with this much room, in memory that the next message may reuse. Null if there is none. */
export function scratchWriter(room: number): HeaderWriter | null {
  try {
    if (room > SCRATCH_BYTES) return new HeaderWriter(Buffer.allocUnsafeSlow(room));
    return (scratch ??= new HeaderWriter(Buffer.allocUnsafeSlow(SCRATCH_BYTES)));
  } catch {
    return null;
  }
}
