// The writing end of native/producer/queue/express_lane.h, which says why it is safe.
import { type Bytes, hasShrunk, prefixOf } from '../base/arguments';
import {
  headerBytesAtLeast,
  headerBytesAtMost,
  HeaderWriter,
  type OutgoingHeader,
} from './header-writer';
import { Length } from './layout';
import { copyShort } from './short-copy';

const enum Size {
  Lease = 128,
  Ring = 8_388_608,
  Entry = 24,
  ContentMax = 4096,
  /** Up to this, a loop beats a call into V8 or Node. */
  Short = 16,
}

const enum Lease {
  /** 0 while the lane is closed. */
  Tail,
  Written,
  End,
  WrittenMax,
  Topic,
  PartitionCount,
  Wanted,
}

// An entry's 32-bit integers, which follow its token. Of a pair, the first is the low half.
const enum Entry {
  Partition = 2,
  TicketFlagsAndHeaderCount,
  ValueAndKeyLengths,
  HeaderBytes,
}

// Bound once: a global is slow to look up in a `vm` context, and a method anywhere.
const { compareExchange } = Atomics;
const { set } = Uint8Array.prototype;

// What `write` calls, without the argument checks that make up a quarter of its cost.
const { utf8Write } = Buffer.prototype as {
  utf8Write: (this: Buffer, text: string, at: number, bytesMax: number) => number;
};

// A UTF-16 unit takes at most three bytes.
function sizeAtMost(data: Bytes, size: number): number {
  return size < 0 ? 3 * (data as string).length : size;
}

/** Takes the small messages of a burst without a native call. */
export interface ExpressLane {
  readonly ints: Int32Array;
  /** Says that the next native produce is of a message that the lane could never take. */
  pass(): void;
  /** True if the message is queued. If not, it goes by a native call. Sizes are `checkBytes`'s. */
  write(
    topic: number,
    partition: number,
    ticketFlags: number,
    token: number,
    value: Bytes,
    valueSize: number,
    key: Bytes,
    keySize: number,
    headers: readonly OutgoingHeader[] | null,
    headerCount: number,
  ): boolean;
}

/** Makes a lane. It is closures, not a class, so that V8 compiles the arrays' addresses in. */
export function makeExpressLane(): ExpressLane {
  // The ring is written before it is read, and clearing it would make all of it resident.
  const encoder = Buffer.allocUnsafeSlow(Size.Lease + Size.Ring + Size.Entry + Size.ContentMax);
  const memory = encoder.fill(0, 0, Size.Lease).buffer;
  const ints = new Int32Array(memory);
  const doubles = new Float64Array(memory);
  const bytes = new Uint8Array(memory);
  const words = new DataView(memory);
  const headerWriter = new HeaderWriter(encoder);

  const putUtf8 = (text: string, at: number): number =>
    utf8Write.call(encoder, text, at, 3 * text.length);

  const putText = (text: string, at: number): number => {
    if (text.length > (Size.Short as number)) return putUtf8(text, at);
    let seen = 0;
    for (let i = 0; i < text.length; i++) seen |= bytes[at + i] = text.charCodeAt(i);
    return seen < 0x80 ? text.length : putUtf8(text, at);
  };

  const put = (data: Uint8Array | string, size: number, at: number): number => {
    if (typeof data === 'string') return putText(data, at);
    if (size <= (Size.Short as number)) copyShort(data, size, words, at);
    else set.call(bytes, prefixOf(data, size), at);
    return size;
  };

  return {
    ints,
    pass() {
      ints[Lease.Wanted] = 0;
    },
    write(
      topic,
      partition,
      ticketFlags,
      token,
      value,
      valueSize,
      key,
      keySize,
      headers,
      headerCount,
    ) {
      let contentAtMost = sizeAtMost(value, valueSize) + sizeAtMost(key, keySize);
      if (headers !== null)
        contentAtMost += headerBytesAtMost(headerBytesAtLeast(headers, headerCount), headerCount);
      const isSmall = contentAtMost <= (Size.ContentMax as number);
      const tail = ints[Lease.Tail];
      if (
        tail !== 0 &&
        isSmall &&
        tail + Size.Entry + contentAtMost <= ints[Lease.End] &&
        ints[Lease.Written] < ints[Lease.WrittenMax] &&
        topic === ints[Lease.Topic] &&
        partition >= -1 &&
        partition < ints[Lease.PartitionCount] &&
        // The native call refuses these.
        !hasShrunk(value, valueSize) &&
        !hasShrunk(key, keySize)
      ) {
        const start = Size.Lease + (tail & (Size.Ring - 1));
        let at = start + Size.Entry;
        let valueLength: number = Length.Null;
        let keyLength: number = Length.Null;
        if (value !== null) at += valueLength = put(value, valueSize, at);
        if (key !== null) at += keyLength = put(key, keySize, at);
        const end = headers === null ? at : headerWriter.write(headers, headerCount, at);
        const entry = start >> 2;
        doubles[start >> 3] = token;
        ints[entry + Entry.Partition] = partition;
        ints[entry + Entry.TicketFlagsAndHeaderCount] = ticketFlags | (headerCount << 16);
        ints[entry + Entry.ValueAndKeyLengths] = (valueLength & 0xffff) | (keyLength << 16);
        ints[entry + Entry.HeaderBytes] = end - at;
        ints[Lease.Written]++;
        const next = (tail + end - start + 7) & ~7;
        if (compareExchange(ints, Lease.Tail, tail, next) === tail) return true;
      }
      ints[Lease.Wanted] = isSmall ? 1 : 0;
      return false;
    },
  };
}
