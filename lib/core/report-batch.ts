// Reads the packs that native/binding/report_pack.cpp writes. Records are parsed only on demand.
import type { rd_kafka_resp_err_t } from '../api/error-codes';
import type { Header } from '../api/headers';
import type { MessageSource, rd_kafka_msg_status_t } from '../api/message';
import { Descriptor, NoPartition, Ticket } from './layout';

/** An amount of queue room. */
export interface Load {
  messages: number;
  bytes: number;
}

const TICKET_BYTES = 16;
const NOT_PLAIN = Ticket.TokenIsSlot | Ticket.OpaqueIsUndefined | Ticket.Foreign | Ticket.Blameless;
// What `subarray` constructs, without the lookups that it repeats for every message.
type SliceConstructor = new (memory: ArrayBufferLike, at: number, length: number) => Buffer;
const Slice = (Buffer as unknown as { [Symbol.species]: SliceConstructor })[Symbol.species];

const enum Place {
  Timestamp,
  Key,
  KeyLength,
  Value,
  ValueLength,
  Size,
}

class RecordReader {
  constructor(
    private readonly bytes: Buffer,
    public at: number,
  ) {}

  // For lengths, which fit 31 bits.
  length(): number {
    const { bytes } = this;
    let bits = 0;
    for (let shift = 0, byte = 0x80; byte > 0x7f; shift += 7) {
      byte = bytes[this.at++];
      bits |= (byte & 0x7f) << shift;
    }
    return (bits >>> 1) ^ -(bits & 1);
  }

  skipVarint(): void {
    while (this.bytes[this.at++] > 0x7f);
  }

  // Arithmetic rather than shifts, as a timestamp's delta may pass 32 bits.
  timestampDelta(): number {
    let byte = this.bytes[this.at++];
    const isNegative = (byte & 1) === 1;
    let magnitude = (byte & 0x7f) >> 1;
    for (let scale = 64; byte > 0x7f; scale *= 128) {
      byte = this.bytes[this.at++];
      magnitude += (byte & 0x7f) * scale;
    }
    return isNegative ? -magnitude - 1 : magnitude;
  }

  field(): Buffer | null {
    const length = this.length();
    return length < 0 ? null : this.bytes.subarray(this.at, (this.at += length));
  }
}

interface Pack {
  readonly memory: ArrayBufferLike;
  readonly bytes: Buffer;
  readonly doubles: Float64Array;
  readonly ints: Int32Array;
}

/** The reports of one batch. Its messages share a topic, a partition and an outcome. */
export class ReportBatch implements MessageSource {
  readonly count: number;
  readonly topicIndex: number;
  readonly partition: number;
  readonly error: rd_kafka_resp_err_t;
  /** Negative if the messages have no offsets. */
  readonly baseOffset: number;
  readonly #pack: Pack;
  readonly #descriptorAt: number;
  // In units of four bytes.
  readonly #ticketsAt: number;
  readonly #unclaimed: Load;
  #claimedUpTo = 0;
  #isPlain: boolean | null = null;
  #places: Int32Array | null = null;

  private constructor(pack: Pack, descriptorAt: number) {
    this.#pack = pack;
    this.#descriptorAt = descriptorAt;
    this.#ticketsAt = this.#read(Descriptor.TicketsAt) >> 2;
    this.count = this.#read(Descriptor.Count) | 0;
    this.topicIndex = this.#read(Descriptor.Topic) | 0;
    const partition = this.#read(Descriptor.Partition) | 0;
    this.partition = partition === NoPartition.Invalid ? NoPartition.Unassigned : partition;
    this.error = (this.#read(Descriptor.Error) | 0) as rd_kafka_resp_err_t;
    this.baseOffset = this.#read(Descriptor.BaseOffset);
    this.#unclaimed = {
      messages: this.#read(Descriptor.LoadMessages),
      bytes: this.#read(Descriptor.LoadBytes),
    };
  }

  /** The batches of a pack, in order. There is at least one. */
  static unpack(bytes: Buffer): ReportBatch[] {
    // A pack has its memory to itself.
    const memory = bytes.buffer;
    const doubles = new Float64Array(memory, 0, bytes.length >>> 3);
    const ints = new Int32Array(memory, 0, bytes.length >>> 2);
    const pack = { memory, bytes, doubles, ints };
    const descriptorsEnd = doubles[Descriptor.TicketsAt] / doubles.BYTES_PER_ELEMENT;
    const batches = [];
    for (let at = 0; at < descriptorsEnd; at += Descriptor.Size) {
      batches.push(new ReportBatch(pack, at));
    }
    return batches;
  }

  get status(): rd_kafka_msg_status_t {
    return this.#read(Descriptor.Persisted) as rd_kafka_msg_status_t;
  }

  get brokerId(): number {
    return this.#read(Descriptor.BrokerId);
  }

  get appendTime(): number {
    return this.#read(Descriptor.AppendTime);
  }

  get detail(): string {
    const at = this.#read(Descriptor.DetailAt);
    return this.#pack.bytes.toString('utf8', at, at + this.#read(Descriptor.DetailBytes));
  }

  /** Whether all its messages are this reader's, with opaques that are all numbers or all null. */
  get isPlain(): boolean {
    // Remembered, as it is asked again after each callback that yields or throws.
    return (this.#isPlain ??= this.#hasPlainTickets());
  }

  /** The tickets as doubles, of which every second is a token. */
  get tickets(): Float64Array {
    return this.#pack.doubles.subarray(this.#ticketsAt >> 1);
  }

  /** A message's `Ticket` flags. */
  flags(index: number): number {
    return this.#pack.ints[this.#ticketAt(index) + 3] >>> 16;
  }

  /** A message's slot, or its opaque if that is a number. */
  token(index: number): number {
    return this.#pack.doubles[this.#ticketAt(index) >> 1];
  }

  latency(index: number): number {
    const enqueuedAfter = this.#pack.ints[this.#ticketAt(index) + 2];
    return this.#read(Descriptor.SettledAfterMicros) - enqueuedAfter;
  }

  createTime(index: number): number {
    const reader = new RecordReader(this.#pack.bytes, this.#place(index, Place.Timestamp));
    return this.#read(Descriptor.BaseTimestamp) + reader.timestampDelta();
  }

  payload(index: number): Buffer | null {
    return this.#slice(this.#place(index, Place.Value), this.#place(index, Place.ValueLength));
  }

  payloadLength(index: number): number {
    return Math.max(0, this.#place(index, Place.ValueLength));
  }

  key(index: number): Buffer | null {
    return this.#slice(this.#place(index, Place.Key), this.#place(index, Place.KeyLength));
  }

  keyLength(index: number): number {
    return Math.max(0, this.#place(index, Place.KeyLength));
  }

  headers(index: number): Header[] {
    const packedBytes = this.flags(index) & Ticket.PayloadIsHeld ? 0 : this.payloadLength(index);
    const reader = new RecordReader(
      this.#pack.bytes,
      this.#place(index, Place.Value) + packedBytes,
    );
    return Array.from({ length: reader.length() }, () => ({
      name: reader.field()?.toString() ?? '',
      value: reader.field(),
    }));
  }

  /** Moves into `load` the room of the messages before `end`, unless it was claimed before. */
  claimLoad(end: number, load: Load): void {
    const unclaimed = this.#unclaimed;
    let { messages, bytes } = unclaimed;
    if (end < this.count) {
      messages = bytes = 0;
      for (let index = this.#claimedUpTo; index < end; index++) {
        if (this.flags(index) & Ticket.Foreign) continue;
        messages++;
        bytes += this.payloadLength(index);
      }
    }
    this.#claimedUpTo = end;
    unclaimed.messages -= messages;
    unclaimed.bytes -= bytes;
    load.messages += messages;
    load.bytes += bytes;
  }

  #read(field: Descriptor): number {
    return this.#pack.doubles[this.#descriptorAt + field];
  }

  #ticketAt(index: number): number {
    return this.#ticketsAt + index * (TICKET_BYTES / 4);
  }

  #hasPlainTickets(): boolean {
    const { ints } = this.#pack;
    const first = this.flags(0);
    if (first & NOT_PLAIN) return false;
    for (let at = this.#ticketsAt + 3, end = this.#ticketAt(this.count); at < end; at += 4) {
      if (ints[at] >>> 16 !== first) return false;
    }
    return true;
  }

  #slice(at: number, length: number): Buffer | null {
    return length < 0 ? null : new Slice(this.#pack.memory, at, length);
  }

  #place(index: number, place: Place): number {
    return (this.#places ??= this.#locateRecords())[index * Place.Size + place];
  }

  #locateRecords(): Int32Array {
    const places = new Int32Array(this.count * Place.Size);
    const reader = new RecordReader(this.#pack.bytes, this.#read(Descriptor.RecordsAt) | 0);
    for (let index = 0, at = 0; index < this.count; index++, at += Place.Size) {
      const length = reader.length();
      const end = reader.at + length;
      places[at + Place.Timestamp] = ++reader.at; // Past the attributes.
      reader.skipVarint();
      reader.skipVarint(); // The offset's delta.
      const keyLength = (places[at + Place.KeyLength] = reader.length());
      places[at + Place.Key] = reader.at;
      reader.at += Math.max(0, keyLength);
      const valueLength = (places[at + Place.ValueLength] = reader.length());
      places[at + Place.Value] = reader.at;
      // A pack leaves out the payloads that their senders hold.
      reader.at = this.flags(index) & Ticket.PayloadIsHeld ? end - valueLength : end;
    }
    return places;
  }
}
