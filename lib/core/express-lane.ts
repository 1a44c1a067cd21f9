// The writing end of native/producer/express_lane.h, which says why it is safe.
import { Length } from './layout';

const LANE_BYTES = 64 << 10;
const CLOSED = 0;
const ENTRY_BYTES = 32;
const CONTENT_BYTES_MAX = 4096;
// Below this, a loop beats a call into the engine.
const SHORT = 16;

const enum Lease {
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

const { compareExchange } = Atomics;

/** Takes the small messages of a burst without a native call. */
export class ExpressLane {
  readonly ints = new Int32Array(new ArrayBuffer(LANE_BYTES));
  private readonly doubles = new Float64Array(this.ints.buffer);
  private readonly bytes = new Uint8Array(this.ints.buffer);

  /** Says that the next native produce is of a message that the lane could not take. */
  pass(): void {
    this.ints[Lease.Wanted] = 0;
  }

  /** True if the message is queued. Otherwise it must go by a native call. */
  write(
    topic: number,
    partition: number,
    ticketFlags: number,
    token: number,
    value: Uint8Array | null,
    valueSize: number,
    key: Uint8Array | null,
    keySize: number,
    headers: { readonly bytes: Uint8Array; readonly length: number; readonly count: number } | null,
  ): boolean {
    const { ints, bytes } = this;
    const headerBytes = headers === null ? 0 : headers.length;
    const content = valueSize + keySize + headerBytes;
    const tail = ints[Lease.Tail] | 0;
    const next = (tail + ENTRY_BYTES + content + 7) & ~7;
    if (
      tail !== CLOSED &&
      content <= CONTENT_BYTES_MAX &&
      next <= ints[Lease.End] &&
      topic === ints[Lease.Topic] &&
      partition >= -1 &&
      partition < ints[Lease.PartitionCount]
    ) {
      const entry = tail >> 2;
      this.doubles[tail >> 3] = token;
      ints[entry + Entry.Partition] = partition;
      ints[entry + Entry.TicketFlags] = ticketFlags;
      ints[entry + Entry.ValueLength] = value === null ? Length.Null : valueSize;
      ints[entry + Entry.KeyLength] = key === null ? Length.Null : keySize;
      ints[entry + Entry.HeaderCount] = headers === null ? 0 : headers.count;
      ints[entry + Entry.HeaderBytes] = headerBytes;
      const at = tail + ENTRY_BYTES;
      if (value !== null) copy(value, valueSize, bytes, at);
      if (key !== null) copy(key, keySize, bytes, at + valueSize);
      if (headers !== null) copy(headers.bytes, headerBytes, bytes, at + valueSize + keySize);
      if (compareExchange(ints, Lease.Tail, tail, next) === tail) return true;
    }
    ints[Lease.Wanted] = content <= CONTENT_BYTES_MAX ? 1 : 0;
    return false;
  }
}

function copy(from: Uint8Array, size: number, to: Uint8Array, at: number): void {
  if (size > SHORT && size === from.length) to.set(from, at);
  else if (size > 4 * SHORT) to.set(from.subarray(0, size), at);
  else for (let i = 0; i < size; i++) to[at + i] = from[i];
}
