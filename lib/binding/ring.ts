// The writing end of native/producer/queue/rings.h, which says why it is safe.
import { type Bytes, hasShrunk, prefixOf } from '../base/arguments';
import {
  RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE,
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE,
  type rd_kafka_resp_err_t,
} from '../base/error-codes';
import { addon, type Port } from './addon';
import {
  headerBytesAtLeast,
  headerBytesAtMost,
  headersHaveShrunk,
  HeaderWriter,
  type OutgoingHeader,
  scratchWriter,
} from './header-writer';
import { Entry, EntryField, RingControlField } from './layout';
import { copyShort } from './short-copy';

/** What the core last said of a topic. A lease covers it while its terms are current. */
export interface RingTopic {
  readonly index: number;
  terms: number;
  partitionCount: number;
}

/** What only some messages have. */
export interface Extras {
  /** 0 means now. */
  readonly timestamp: number;
  /** Only the first `headerCount` count. */
  readonly headers: readonly OutgoingHeader[];
  readonly headerCount: number;
}

/** What an entry is written from. Sizes are those of `checkBytes`. */
export interface RingMessage extends Extras {
  readonly topic: RingTopic;
  readonly payload: Bytes;
  readonly size: number;
  readonly key: Bytes;
  readonly keySize: number;
}

/** What became of an entry. */
export const enum Written {
  Accepted,
  NeedsVerdict,
  NeedsVerdictAndContent,
  /** A buffer has been freed since it was checked. */
  Invalid,
}

const enum Limit {
  /** Up to this, a loop beats a call into V8 or Node. */
  ShortBytes = 16,
  MessagesPerClockReading = 64,
}

// Bound once: a global is slow to look up in a `vm` context, and a method anywhere.
const { submit, wallClock } = addon;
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

// Text counts by its UTF-16 length, which is a lower bound and costs nothing to find.
function sizeAtLeast(data: Bytes, size: number): number {
  return Math.min(0x7fffffff, typeof data === 'string' ? data.length : size);
}

function lengthBeside(data: Bytes, size: number): number {
  if (data === null) return Entry.Null;
  return size < 0 ? Entry.Text : size;
}

/** A slot for one entry, and then a ring, which may have no bytes. */
class RingMemory {
  readonly bytes: Buffer;
  readonly words: DataView;
  // V8 inlines a DataView's methods for integers only.
  readonly doubles: Float64Array;
  readonly headers: HeaderWriter;

  constructor(readonly ringBytes: number) {
    // It is written before it is read, and clearing it would make all of it resident.
    this.bytes = Buffer.allocUnsafeSlow(ringBytes + (ringBytes === 0 ? 1 : 2) * Entry.SlotBytes);
    this.words = new DataView(this.bytes.buffer);
    this.doubles = new Float64Array(this.bytes.buffer);
    this.headers = new HeaderWriter(this.bytes);
  }

  /** Gives how many bytes it took. */
  put(data: Uint8Array | string, size: number, at: number): number {
    if (typeof data === 'string') return this.#putText(data, at);
    if (size <= (Limit.ShortBytes as number)) copyShort(data, size, this.words, at);
    else set.call(this.bytes, prefixOf(data, size), at);
    return size;
  }

  #putText(text: string, at: number): number {
    const { bytes } = this;
    if (text.length <= (Limit.ShortBytes as number)) {
      let seen = 0;
      for (let i = 0; i < text.length; i++) seen |= bytes[at + i] = text.charCodeAt(i);
      if (seen < 0x80) return text.length;
    }
    return utf8Write.call(bytes, text, at, 3 * text.length);
  }
}

/** Hands a handle's messages to the core. */
export class Ring {
  readonly #port: Port;
  readonly #control: Int32Array;
  readonly #bytesMax: number;
  #memory = new RingMemory(0);
  // The lease's terms, which change only within a call of this thread.
  #terms = 0;
  #contentBytesMax = 0;
  readonly #now = new Float64Array(1);
  #readingsLeft = 0;

  /** `bytesMax` is `message.max.bytes`. */
  constructor(port: Port, control: Int32Array, bytesMax: number) {
    this.#port = port;
    this.#control = control;
    this.#bytesMax = bytesMax;
    addon.useRing(port, this.#memory.bytes, 0);
  }

  /** Whether there has been no burst for a while. */
  get isAtRest(): boolean {
    return this.#memory.ringBytes === 0;
  }

  get isLeased(): boolean {
    return this.#control[RingControlField.Tail] !== 0;
  }

  /** Writes the message's entry. Under a lease that is all; otherwise the core judges it now. */
  send(message: RingMessage, partition: number, flags: number, token: number): rd_kafka_resp_err_t {
    const { topic, payload, size, key, keySize } = message;
    const written = this.write(
      topic,
      partition,
      flags,
      token,
      payload,
      size,
      key,
      keySize,
      message,
    );
    if (written === Written.Accepted) return 0;
    if (written === Written.Invalid) return RD_KAFKA_RESP_ERR__INVALID_ARG;
    return this.#submit(message, written === Written.NeedsVerdict);
  }

  /** An entry that no lease accepts has no effect until it is submitted. */
  write(
    topic: RingTopic,
    partition: number,
    flags: number,
    token: number,
    payload: Bytes,
    size: number,
    key: Bytes,
    keySize: number,
    { timestamp, headers, headerCount }: Extras,
  ): Written {
    let atMost = sizeAtMost(payload, size) + sizeAtMost(key, keySize);
    if (headerCount !== 0) {
      if (headersHaveShrunk(headers, headerCount)) return Written.Invalid;
      atMost += headerBytesAtMost(headerBytesAtLeast(headers, headerCount), headerCount);
    }
    if (hasShrunk(payload, size) || hasShrunk(key, keySize)) return Written.Invalid;
    const isInline = atMost <= (Entry.ContentBytesMax as number);

    const control = this.#control;
    const memory = this.#memory;
    const tail = control[RingControlField.Tail];
    const isLeased =
      tail !== 0 &&
      atMost <= this.#contentBytesMax &&
      tail + Entry.Bytes + atMost <= control[RingControlField.End] &&
      control[RingControlField.Written] < control[RingControlField.WrittenMax] &&
      topic.terms === this.#terms &&
      partition >= -1 &&
      partition < topic.partitionCount;
    const start = isLeased ? Entry.SlotBytes + (tail & (memory.ringBytes - 1)) : 0;

    let at = start + Entry.Bytes;
    let valueLength: number = Entry.Null;
    let keyLength: number = Entry.Null;
    let headerBytes = 0;
    if (isInline) {
      if (payload !== null) at += valueLength = memory.put(payload, size, at);
      if (key !== null) at += keyLength = memory.put(key, keySize, at);
      if (headerCount !== 0) headerBytes = memory.headers.write(headers, headerCount, at) - at;
    }
    const { words, doubles } = memory;
    const isStamped = isLeased && timestamp === 0;
    if (isStamped && this.#readingsLeft-- === 0) this.#readClock();
    doubles[(start >> 3) + EntryField.Token] = token;
    doubles[(start >> 3) + EntryField.TimestampMs] = isStamped ? this.#now[0] : timestamp;
    words.setInt32(start + 4 * EntryField.Topic, topic.index, true);
    words.setInt32(start + 4 * EntryField.Partition, partition, true);
    // Two fields at a time.
    words.setInt32(start + 2 * EntryField.TicketFlags, flags | (valueLength << 16), true);
    words.setInt32(
      start + 2 * EntryField.KeyLength,
      (keyLength & 0xffff) | (headerBytes << 16),
      true,
    );

    if (isLeased) {
      control[RingControlField.Written]++;
      const next = (tail + at + headerBytes - start + 7) & ~7;
      if (compareExchange(control, RingControlField.Tail, tail, next) === tail)
        return Written.Accepted;
    }
    control[RingControlField.SubmittedAt] = start;
    return isInline ? Written.NeedsVerdict : Written.NeedsVerdictAndContent;
  }

  /** Why a message would be refused, or 0. Without `needsRoom`, even by an empty queue. */
  refusal({ payload, size, key, keySize }: RingMessage, needsRoom: boolean): rd_kafka_resp_err_t {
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

  #readClock(): void {
    this.#readingsLeft = Limit.MessagesPerClockReading - 1;
    this.#now[0] = wallClock();
  }

  #submit(message: RingMessage, isInline: boolean): rd_kafka_resp_err_t {
    const control = this.#control;
    this.#readingsLeft = 0;
    if (isInline) submit(this.#port);
    else control[RingControlField.Verdict] = this.#submitBeside(message);
    const verdict = control[RingControlField.Verdict] as rd_kafka_resp_err_t;
    if (verdict !== 0) return verdict;
    const { topic } = message;
    topic.partitionCount = control[RingControlField.PartitionCount];
    this.#terms = control[RingControlField.Terms];
    this.#contentBytesMax = control[RingControlField.ContentBytesMax];
    topic.terms = topic.partitionCount === 0 ? 0 : this.#terms;
    this.resize();
    return 0;
  }

  #submitBeside(message: RingMessage): number {
    const { payload, size, key, keySize, headers, headerCount } = message;
    const control = this.#control;
    // What is far too large is refused before it is encoded.
    if (Math.max(sizeAtLeast(payload, size), sizeAtLeast(key, keySize)) > this.#bytesMax)
      return this.refusal(message, false);
    let encoded = null;
    control[RingControlField.HeaderBytes] = 0;
    if (headerCount !== 0) {
      const atLeast = headerBytesAtLeast(headers, headerCount);
      if (atLeast > this.#bytesMax) return RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
      const writer = scratchWriter(headerBytesAtMost(atLeast, headerCount));
      if (writer === null) return RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE;
      control[RingControlField.HeaderBytes] = writer.write(headers, headerCount, 0);
      encoded = writer.bytes;
    }
    control[RingControlField.ValueLength] = lengthBeside(payload, size);
    control[RingControlField.KeyLength] = lengthBeside(key, keySize);
    submit(this.#port, payload, key, encoded);
    return control[RingControlField.Verdict];
  }
}
