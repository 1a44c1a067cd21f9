// Reads the packs that native/binding/report_pack.cpp writes. Records are parsed only on demand.
import { nodeWorkerThreads } from '../base/builtins';
import { RD_KAFKA_OFFSET_INVALID } from '../base/cluster/topic-partition';
import type { rd_kafka_resp_err_t } from '../base/errors/error-codes';
import type { Header } from '../base/messages/headers';
import type { MessageSource, rd_kafka_msg_status_t } from '../base/messages/message';
import { NoPartition } from '../base/messages/message-flags';
import {
  Descriptor,
  DescriptorField,
  RecordSummary,
  RecordSummaryField,
  Ticket,
  TicketField,
} from './layout';
import { RecordCursor } from './record-cursor';

/** An amount of queue room. */
export interface Load {
  messages: number;
  bytes: number;
}

// What `subarray` constructs, without the lookups that it repeats for every message.
type SliceConstructor = new (memory: ArrayBufferLike, at: number, length: number) => Buffer;
const Slice = (Buffer as unknown as { [Symbol.species]: SliceConstructor })[Symbol.species];

/** Views of the memory that holds one or more packs. */
export interface Pack {
  readonly memory: ArrayBufferLike;
  readonly bytes: Buffer;
  readonly doubles: Float64Array;
  readonly ints: Int32Array;
}

/** `bytes` must have its memory to itself. */
export function packOf(bytes: Buffer): Pack {
  const memory = bytes.buffer;
  // Transferring one report's payload to a worker would take away every report in the pack.
  nodeWorkerThreads().markAsUntransferable(memory);
  const doubles = new Float64Array(memory, 0, bytes.length >>> 3);
  const ints = new Int32Array(memory, 0, bytes.length >>> 2);
  return { memory, bytes, doubles, ints };
}

/** The reports of one batch. Its messages share a topic, a partition and an outcome. */
export class ReportBatch implements MessageSource {
  declare readonly count: number;
  declare readonly topicIndex: number;
  declare readonly partition: number;
  declare readonly error: rd_kafka_resp_err_t;
  declare readonly hasOffsets: boolean;
  /** The flags of every ticket, or -1 if they differ or some are not this reader's. */
  declare readonly commonFlags: number;
  /** False if the pack has no keys, payloads or headers for these messages. */
  declare readonly hasContents: boolean;
  readonly #pack: Pack;
  readonly #descriptorAt: number;
  // In units of four bytes.
  readonly #ticketsAt: number = 0;
  #claimedUpTo = 0;
  #cursor: RecordCursor | null = null;

  private constructor(pack: Pack, at: number) {
    const { doubles } = pack;
    this.#pack = pack;
    this.#descriptorAt = at;
    this.#ticketsAt = doubles[at + DescriptorField.TicketsAt] >> 2;
    this.commonFlags = doubles[at + DescriptorField.CommonFlags] | 0;
    this.count = doubles[at + DescriptorField.Count] | 0;
    this.topicIndex = doubles[at + DescriptorField.Topic] | 0;
    const partition = doubles[at + DescriptorField.Partition] | 0;
    this.partition = partition === NoPartition.Invalid ? NoPartition.Unassigned : partition;
    this.error = (doubles[at + DescriptorField.Error] | 0) as rd_kafka_resp_err_t;
    this.hasOffsets = this.error === 0 && doubles[at + DescriptorField.BaseOffset] >= 0;
    this.hasContents = doubles[at + DescriptorField.HasContents] !== 0;
  }

  /** The batches of the pack that starts at this byte, in order. There is at least one. */
  static unpack(pack: Pack, start: number): ReportBatch[] {
    const first = start >> 3;
    const descriptorsEnd = pack.doubles[first + DescriptorField.TicketsAt] >> 3;
    const batches = [];
    for (let at = first; at < descriptorsEnd; at += Descriptor.Bytes / 8) {
      batches.push(new ReportBatch(pack, at));
    }
    return batches;
  }

  get status(): rd_kafka_msg_status_t {
    return this.#read(DescriptorField.Persisted) as rd_kafka_msg_status_t;
  }

  get brokerId(): number {
    return this.#read(DescriptorField.BrokerId);
  }

  get appendTime(): number {
    return this.#read(DescriptorField.AppendTime);
  }

  get detail(): string {
    const at = this.#read(DescriptorField.DetailAt);
    return this.#pack.bytes.toString('utf8', at, at + this.#read(DescriptorField.DetailBytes));
  }

  /** A message's `Ticket` flags. */
  flags(index: number): number {
    return this.commonFlags >= 0
      ? this.commonFlags
      : this.#pack.ints[this.#ticketAt(index) + (TicketField.Flags >> 1)] >>> 16;
  }

  /** Whether every message is this reader's, and has a slot. */
  get hasOnlySlots(): boolean {
    return this.commonFlags >= 0 && (this.commonFlags & Ticket.TokenIsSlot) !== 0;
  }

  /** A message's slot, or its opaque if that is a number. */
  token(index: number): number {
    return this.#pack.doubles[(this.#ticketAt(index) >> 1) + TicketField.Token];
  }

  /** The pack as doubles, for a loop that reads the tokens from `firstToken` on. */
  get doubles(): Float64Array {
    return this.#pack.doubles;
  }

  get firstToken(): number {
    return (this.#ticketsAt >> 1) + TicketField.Token;
  }

  offset(index: number): number {
    return this.hasOffsets
      ? this.#read(DescriptorField.BaseOffset) + index
      : RD_KAFKA_OFFSET_INVALID;
  }

  latency(index: number): number {
    const enqueuedAfter = this.#pack.ints[this.#ticketAt(index) + TicketField.EnqueuedAfter];
    return this.#read(DescriptorField.SettledAfterMicros) - enqueuedAfter;
  }

  /** Whether a message's payload is held in a slot, and so is not in the pack. */
  isHeld(index: number): boolean {
    return (this.flags(index) & Ticket.PayloadIsHeld) !== 0;
  }

  createTime(index: number): number {
    const delta = this.hasContents
      ? this.#record(index).timestampDelta()
      : this.#summary(index, RecordSummaryField.TimestampDelta);
    return this.#read(DescriptorField.BaseTimestamp) + delta;
  }

  payload(index: number): Buffer | null {
    const { valueAt, valueLength } = this.#record(index);
    return this.#slice(valueAt, valueLength);
  }

  payloadLength(index: number): number {
    if (!this.hasContents) return this.#summary(index, RecordSummaryField.ValueBytes);
    return Math.max(0, this.#record(index).valueLength);
  }

  key(index: number): Buffer | null {
    const { keyAt, keyLength } = this.#record(index);
    return this.#slice(keyAt, keyLength);
  }

  keyLength(index: number): number {
    if (!this.hasContents) return this.#summary(index, RecordSummaryField.KeyBytes);
    return Math.max(0, this.#record(index).keyLength);
  }

  headers(index: number): Header[] {
    return this.#record(index).headers();
  }

  /** Moves into `load` the room of the messages before `end`, unless it was claimed before. */
  claimLoad(end: number, load: Load): void {
    // The descriptor's load fields count the room that is not claimed yet.
    const { doubles } = this.#pack;
    const at = this.#descriptorAt;
    let messages = doubles[at + DescriptorField.LoadMessages];
    let bytes = doubles[at + DescriptorField.LoadBytes];
    if (end < this.count) {
      messages = bytes = 0;
      for (let index = this.#claimedUpTo; index < end; index++) {
        if (this.flags(index) & Ticket.Foreign) continue;
        messages++;
        bytes += this.payloadLength(index);
      }
    }
    this.#claimedUpTo = end;
    doubles[at + DescriptorField.LoadMessages] -= messages;
    doubles[at + DescriptorField.LoadBytes] -= bytes;
    load.messages += messages;
    load.bytes += bytes;
  }

  #read(field: DescriptorField): number {
    return this.#pack.doubles[this.#descriptorAt + field];
  }

  #ticketAt(index: number): number {
    return this.#ticketsAt + index * (Ticket.Bytes / 4);
  }

  #summary(index: number, field: RecordSummaryField): number {
    const at = this.#read(DescriptorField.RecordsAt) + index * RecordSummary.Bytes;
    return this.#pack.ints[(at >> 2) + field];
  }

  #slice(at: number, length: number): Buffer | null {
    return length < 0 ? null : new Slice(this.#pack.memory, at, length);
  }

  #record(index: number): RecordCursor {
    return (this.#cursor ?? this.#openCursor()).moveTo(index);
  }

  #openCursor(): RecordCursor {
    const first = this.#read(DescriptorField.RecordsAt) | 0;
    return (this.#cursor = new RecordCursor(this.#pack.bytes, first, this));
  }
}
