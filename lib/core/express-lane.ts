// The writing end of native/producer/express_lane.h, which says why it is safe.
import type { Bytes } from '../api/arguments';
import type { HeaderBlock } from './header-block';
import { Length } from './layout';

const enum Size {
  Lane = 65_536,
  Entry = 32,
  ContentMax = 4096,
  /** Up to this, a loop beats a call into V8 or Node. */
  Short = 16,
}

const enum Lease {
  /** 0 while the lane is closed. */
  Tail,
  End,
  Topic,
  PartitionCount,
  Wanted,
}

// An entry's 32-bit integers, which follow its token.
const enum Entry {
  Partition = 2,
  TicketFlags,
  ValueLength,
  KeyLength,
  HeaderCount,
  HeaderBytes,
}

// Bound once: a global is slow to look up in a `vm` context.
const { compareExchange } = Atomics;

// A UTF-16 unit takes at most three bytes.
function sizeAtMost(data: Bytes, size: number): number {
  return size < 0 ? 3 * (data as string).length : size;
}

function putText(text: string, to: Buffer, at: number): number {
  if (text.length > (Size.Short as number)) return to.write(text, at);
  let seen = 0;
  for (let i = 0; i < text.length; i++) seen |= to[at + i] = text.charCodeAt(i);
  return seen < 0x80 ? text.length : to.write(text, at);
}

function putBytes(from: Uint8Array, size: number, to: Buffer, at: number): number {
  if (size > (Size.Short as number) && size === from.length) to.set(from, at);
  else if (size > 4 * Size.Short) to.set(from.subarray(0, size), at);
  else for (let i = 0; i < size; i++) to[at + i] = from[i];
  return size;
}

/** Takes the small messages of a burst without a native call. */
export class ExpressLane {
  readonly ints = new Int32Array(new ArrayBuffer(Size.Lane));
  private readonly doubles = new Float64Array(this.ints.buffer);
  private readonly bytes = Buffer.from(this.ints.buffer);

  /** Says that the next native produce is of a message that the lane could never take. */
  pass(): void {
    this.ints[Lease.Wanted] = 0;
  }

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
    headers: HeaderBlock | null,
  ): boolean {
    const { ints, bytes } = this;
    const headerBytes = headers === null ? 0 : headers.length;
    const contentAtMost = sizeAtMost(value, valueSize) + sizeAtMost(key, keySize) + headerBytes;
    const isSmall = contentAtMost <= (Size.ContentMax as number);
    const tail = ints[Lease.Tail];
    let at = tail + Size.Entry;
    if (
      tail !== 0 &&
      isSmall &&
      at + contentAtMost <= ints[Lease.End] &&
      topic === ints[Lease.Topic] &&
      partition >= -1 &&
      partition < ints[Lease.PartitionCount]
    ) {
      let valueLength: number = Length.Null;
      let keyLength: number = Length.Null;
      if (value !== null) {
        at += valueLength =
          valueSize < 0
            ? putText(value as string, bytes, at)
            : putBytes(value as Uint8Array, valueSize, bytes, at);
      }
      if (key !== null) {
        at += keyLength =
          keySize < 0
            ? putText(key as string, bytes, at)
            : putBytes(key as Uint8Array, keySize, bytes, at);
      }
      if (headers !== null) at += putBytes(headers.bytes, headerBytes, bytes, at);
      const entry = tail >> 2;
      this.doubles[tail >> 3] = token;
      ints[entry + Entry.Partition] = partition;
      ints[entry + Entry.TicketFlags] = ticketFlags;
      ints[entry + Entry.ValueLength] = valueLength;
      ints[entry + Entry.KeyLength] = keyLength;
      ints[entry + Entry.HeaderCount] = headers === null ? 0 : headers.count;
      ints[entry + Entry.HeaderBytes] = headerBytes;
      if (compareExchange(ints, Lease.Tail, tail, (at + 7) & ~7) === tail) return true;
    }
    ints[Lease.Wanted] = isSmall ? 1 : 0;
    return false;
  }
}
