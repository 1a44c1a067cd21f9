// Writes the entries that native/producer/queue/rings.h reads. That file says why a lease is safe.
import { type Bytes, hasShrunk } from '../base/calls/arguments';
import {
  RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE,
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE,
  type rd_kafka_resp_err_t,
} from '../base/errors/error-codes';
import { MessageFlag } from '../base/messages/message-flags';
import { addon, type Port } from './addon';
import {
  headerBytesAtLeast,
  headerBytesAtMost,
  FieldWriter,
  type OutgoingHeader,
  scratchWriter,
} from './field-writer';
import { Entry, EntryField, RingControlField, Ticket } from './layout';
import type { Loans } from './loans';

/** What the core last said of a topic. A lease covers the topic while `checkedAt` is current. */
export interface RingTopic {
  readonly index: number;
  /** `Topics::revision` when the core last accepted a message for this topic, or 0. */
  checkedAt: number;
  partitionCount: number;
}

export interface KeptMessage {
  /** See `heldPayload`. Set if the payload may since have been replaced by a copy. */
  readonly held?: Uint8Array | null;
}

/** Makes each message's ticket. None of its methods runs a caller's code. */
export interface TicketMaker<Kept> {
  /** The flags for a message that has a number for its opaque, and nothing else for JavaScript to keep. */
  readonly bareFlags: number;
  flagsFor(opaque: unknown, held: Uint8Array | null, kept: Kept | null): number;
  /** Negative if the ticket needs a slot, and there is no memory for it. */
  tokenFor(ticket: number, opaque: unknown, held: Uint8Array | null, kept: Kept | null): number;
  /** Call for a refused message, and for one with a held payload. */
  conclude(
    code: rd_kafka_resp_err_t,
    ticket: number,
    token: number,
    msgflags: number,
    held: Uint8Array | null,
  ): void;
}

interface KeyAndPayload {
  readonly payload: Bytes;
  readonly size: number;
  readonly key: Bytes;
  readonly keySize: number;
}

type RingSettings = Readonly<Record<'message.max.bytes' | 'queue.buffering.max.ms', number>>;

// In a burst. It must be a power of two.
const MESSAGES_PER_CLOCK_READING = 64;

// Less the microseconds that the two clocks round away.
const CLOCK_TICK_MS = 0.997;

// With a shorter linger, the wait for the core's next sweep would be much of a message's latency.
const SHORT_LINGER_MS = 2;

// Bound once: a global is slow to look up in a `vm` context, and a method anywhere.
const { now, submit, wallClock } = addon;
const { compareExchange } = Atomics;

/** The caller's buffer, which the report returns. Null with `F_COPY`, or for text. */
export function heldPayload(flags: number, payload: Bytes, size: number): Uint8Array | null {
  return flags & MessageFlag.Copy || size < 0 ? null : (payload as Uint8Array | null);
}

// A UTF-16 unit takes at most three bytes.
function sizeAtMost(data: Bytes, size: number): number {
  return size < 0 ? 3 * (data as string).length : size;
}

// Text counts by its UTF-16 length, which is a lower bound and costs nothing to find.
function sizeAtLeast(data: Bytes, size: number): number {
  return Math.min(0x7fffffff, typeof data === 'string' ? data.length : size);
}

function largeFieldLength(data: Bytes, size: number): number {
  if (data === null) return Entry.Null;
  return size < 0 ? Entry.Text : size;
}

/** Room for one entry, and then a ring, which may have no bytes. */
class RingMemory extends FieldWriter {
  readonly ints = new Int32Array(this.bytes.buffer);
  readonly doubles = new Float64Array(this.bytes.buffer);

  constructor(readonly ringBytes: number) {
    super(ringBytes + (ringBytes === 0 ? 1 : 2) * Entry.SlotBytes);
  }
}

/** Hands a handle's messages to the core. */
export class Ring<Kept extends KeptMessage = KeptMessage> {
  readonly #tickets: TicketMaker<Kept>;
  readonly #port: Port;
  readonly #control: Int32Array;
  readonly #bytesMax: number;
  #memory = new RingMemory(0);
  #now = 0;
  // On the core's clock. Until then the time of day stays in the millisecond of `#now`.
  #nextTickAt = 0;
  // The clocks are read for the entries of a lease whose numbers have none of these bits.
  #clockMask = 0;
  #mayEndLease: boolean;

  /** `loans` is null if every value is copied. */
  constructor(
    port: Port,
    control: Int32Array,
    settings: RingSettings,
    tickets: TicketMaker<Kept>,
    readonly loans: Loans | null,
  ) {
    this.#tickets = tickets;
    this.#port = port;
    this.#control = control;
    this.#bytesMax = settings['message.max.bytes'];
    this.#mayEndLease = settings['queue.buffering.max.ms'] < SHORT_LINGER_MS;
    addon.useRing(port, this.#memory.bytes, 0);
  }

  /** Whether there has been no burst for a while. */
  get isAtRest(): boolean {
    return this.#memory.ringBytes === 0;
  }

  /**
   * Writes a message's entry. Without a lease, the core then accepts or refuses the entry at once.
   * Sizes are those of `checkBytes`, a timestamp of 0 means now, and only the first `headerCount`
   * headers count. `kept` is the message's object, if it has needed one, or else its awaiter.
   *
   * The fields come one by one and straight from the produce call, as a further call on the
   * way would add about a tenth to a small message's cost.
   */
  send(
    topic: RingTopic,
    partition: number,
    flags: number,
    payload: Bytes,
    size: number,
    key: Bytes,
    keySize: number,
    opaque: unknown,
    timestamp: number,
    headers: readonly OutgoingHeader[],
    headerCount: number,
    kept: Kept | null,
  ): rd_kafka_resp_err_t {
    let atMost = sizeAtMost(payload, size) + sizeAtMost(key, keySize);
    if (headerCount !== 0) {
      const atLeast = headerBytesAtLeast(headers, headerCount);
      if (atLeast < 0) return RD_KAFKA_RESP_ERR__INVALID_ARG;
      atMost += headerBytesAtMost(atLeast, headerCount);
    }
    if (hasShrunk(payload, size) || hasShrunk(key, keySize)) return RD_KAFKA_RESP_ERR__INVALID_ARG;

    const tickets = this.#tickets;
    const held = kept?.held === undefined ? heldPayload(flags, payload, size) : kept.held;
    const isBare = kept === null && held === null && typeof opaque === 'number';
    const ticket = isBare ? tickets.bareFlags : tickets.flagsFor(opaque, held, kept);
    const token = isBare ? opaque : tickets.tokenFor(ticket, opaque, held, kept);
    if (ticket & Ticket.TokenIsSlot && token < 0) return RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE;

    const control = this.#control;
    const memory = this.#memory;
    const tail = control[RingControlField.Tail];
    const written = control[RingControlField.Written];
    const isLeased =
      tail !== 0 &&
      atMost <= control[RingControlField.ContentBytesMax] &&
      tail + Entry.Bytes + atMost <= control[RingControlField.End] &&
      written < control[RingControlField.WrittenMax] &&
      topic.checkedAt === control[RingControlField.TopicsRevision] &&
      partition >= -1 &&
      partition < topic.partitionCount;
    // Without a lease, the entry goes at the start of the memory, ahead of the ring.
    let start = 0;
    if (isLeased) {
      start = (Entry.SlotBytes + (tail & (memory.ringBytes - 1))) | 0;
      control[RingControlField.Written] = written + 1;
      if ((written & this.#clockMask) === 0) this.#readClocks(start);
    }

    const isInline = atMost <= (Entry.ContentBytesMax as number);
    let at = start + Entry.Bytes;
    let valueLength: number = Entry.Null;
    let keyLength: number = Entry.Null;
    let headerBytes = 0;
    if (isInline) {
      if (payload !== null) at += valueLength = memory.put(payload, size, at);
      if (key !== null) at += keyLength = memory.put(key, keySize, at);
      if (headerCount !== 0) headerBytes = memory.putHeaders(headers, headerCount, at) - at;
    }
    const { ints, doubles } = memory;
    const entry = start >> 2;
    doubles[(start >> 3) + EntryField.Token] = token;
    // Two stores, as V8 would allocate a number that may be either.
    if (timestamp === 0 && start !== 0) doubles[(start >> 3) + EntryField.TimestampMs] = this.#now;
    else doubles[(start >> 3) + EntryField.TimestampMs] = timestamp;
    ints[entry + EntryField.Topic] = topic.index | 0;
    ints[entry + EntryField.Partition] = partition | 0;
    // Two fields at a time.
    ints[entry + (EntryField.TicketFlags >> 1)] = ticket | (valueLength << 16);
    ints[entry + (EntryField.KeyLength >> 1)] = (keyLength & 0xffff) | (headerBytes << 16);

    let error: rd_kafka_resp_err_t = 0;
    const next = (tail + at + headerBytes - start + 7) & ~7;
    if (start === 0 || compareExchange(control, RingControlField.Tail, tail, next) !== tail) {
      control[RingControlField.SubmittedAt] = start;
      error = isInline
        ? this.#submit()
        : this.#submitLarge(flags, payload, size, key, keySize, headers, headerCount);
      if (error === 0) this.#noteAccepted(topic);
    }
    if (error !== 0 || held !== null) tickets.conclude(error, ticket, token, flags, held);
    return error;
  }

  /** Why a message would be refused, or 0. Without `needsRoom`, a full queue is no reason. */
  refusal({ payload, size, key, keySize }: KeyAndPayload, needsRoom: boolean): rd_kafka_resp_err_t {
    const keyBytes = sizeAtLeast(key, keySize);
    return addon.refusal(this.#port, keyBytes, sizeAtLeast(payload, size), needsRoom);
  }

  /** Gives the ring the size that the core wants. */
  resize(): void {
    const wanted = this.#control[RingControlField.BytesWanted];
    if (wanted === this.#memory.ringBytes) return;
    let memory;
    try {
      memory = new RingMemory(wanted);
    } catch {
      // Messages go without a lease until there is memory.
      return;
    }
    addon.useRing(this.#port, memory.bytes, wanted);
    this.#memory = memory;
  }

  #readClocks(start: number): void {
    const isSteady = this.#control[RingControlField.IsSteady] !== 0;
    this.#clockMask = isSteady ? 0 : MESSAGES_PER_CLOCK_READING - 1;
    if (!isSteady) {
      this.#now = wallClock();
      return;
    }
    const writtenAt = (this.#memory.doubles[(start >> 3) + EntryField.WrittenAtMs] = now());
    if (writtenAt < this.#nextTickAt) return;
    this.#now = wallClock();
    this.#nextTickAt = writtenAt + CLOCK_TICK_MS - (this.#now % 1);
  }

  #submit(): rd_kafka_resp_err_t {
    submit(this.#port);
    return this.#control[RingControlField.Error] as rd_kafka_resp_err_t;
  }

  #noteAccepted(topic: RingTopic): void {
    const control = this.#control;
    topic.partitionCount = control[RingControlField.PartitionCount];
    topic.checkedAt = topic.partitionCount === 0 ? 0 : control[RingControlField.TopicsRevision];
    this.resize();
    if (this.#mayEndLease && control[RingControlField.Tail] !== 0) void this.#endLeaseSoon();
  }

  // Ends the lease when the caller's synchronous code has returned. Fake timers do not delay
  // `await`.
  async #endLeaseSoon(): Promise<void> {
    this.#mayEndLease = false;
    await Promise.resolve();
    this.#mayEndLease = true;
    if (this.#control[RingControlField.Tail] !== 0) addon.endLease(this.#port);
  }

  #submitLarge(
    flags: number,
    payload: Bytes,
    size: number,
    key: Bytes,
    keySize: number,
    headers: readonly OutgoingHeader[],
    headerCount: number,
  ): rd_kafka_resp_err_t {
    const control = this.#control;
    // What is far too large is refused before it is encoded.
    if (Math.max(sizeAtLeast(payload, size), sizeAtLeast(key, keySize)) > this.#bytesMax)
      return this.refusal({ payload, size, key, keySize }, false);
    let encoded = null;
    control[RingControlField.HeaderBytes] = 0;
    if (headerCount !== 0) {
      const atLeast = headerBytesAtLeast(headers, headerCount);
      if (atLeast > this.#bytesMax) return RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
      const writer = scratchWriter(headerBytesAtMost(atLeast, headerCount));
      if (writer === null) return RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE;
      control[RingControlField.HeaderBytes] = writer.putHeaders(headers, headerCount, 0);
      encoded = writer.bytes;
    }
    control[RingControlField.ValueLength] = largeFieldLength(payload, size);
    control[RingControlField.KeyLength] = largeFieldLength(key, keySize);
    if (!this.loans?.submit(flags, payload, size, key, encoded))
      submit(this.#port, payload, key, encoded);
    return control[RingControlField.Error] as rd_kafka_resp_err_t;
  }
}
