import type { rd_kafka_message_t } from '../../base/message';
import { free } from '../../base/allocations';
import { Ticket } from '../../binding/layout';
import { type Awaiter, Settlements } from './settlements';

// A power of two, as every size of the table is.
const SLOTS_MIN = 64;

/**
 * The JavaScript values that queued messages need back. The core carries only a slot's number,
 * and a message whose opaque is a number, null or undefined usually needs no slot.
 */
export class Slots {
  /** How many slots have an awaiter. */
  awaited = 0;
  #opaques: unknown[] = [];
  #payloads: (Uint8Array | null)[] = [];
  #awaiters: (Awaiter | null)[] = [];
  // When each slot was taken, counting from 1. It is 0 while the slot is vacant.
  #serials = new Float64Array(0);
  #lastSerial = 0;
  #taken = 0;
  #last = -1;
  readonly #toFree = new Set<number>();
  readonly #settlements = new Settlements();

  /** Whether the next `take` makes the table grow. Spare slots keep the search for one short. */
  get isFull(): boolean {
    return 4 * this.#taken >= 3 * this.#serials.length;
  }

  /**
   * Slots are given out in a circle, not most recent first. Collections move objects in the
   * table's order, so this keeps messages that were sent together close in memory.
   */
  take(opaque: unknown, payload: Uint8Array | null, awaiter: Awaiter | null): number {
    if (this.isFull) this.#grow();
    const serials = this.#serials;
    let slot = this.#last;
    do slot = (slot + 1) & (serials.length - 1);
    while (serials[slot] !== 0);
    this.#last = slot;
    serials[slot] = ++this.#lastSerial;
    this.#taken++;
    this.#opaques[slot] = opaque;
    this.#payloads[slot] = payload;
    this.#awaiters[slot] = awaiter;
    if (awaiter) this.awaited++;
    return slot;
  }

  /** Makes the end of the slot free its payload. */
  freeWith(slot: number): void {
    this.#toFree.add(slot);
  }

  /** The opaque of a ticket, which may have no slot. */
  opaque(flags: number, token: number): unknown {
    if (flags & Ticket.TokenIsSlot) return this.#opaques[token | 0];
    if (flags & Ticket.OpaqueIsNull) return null;
    return flags & Ticket.OpaqueIsUndefined ? undefined : token;
  }

  payload(slot: number): Uint8Array | null {
    return this.#payloads[slot];
  }

  /** Keeps the report of an awaited send for `settleAwaited`. Call it before `vacate`. */
  keepReport(slot: number, message: rd_kafka_message_t): void {
    const awaiter = this.#awaiters[slot];
    if (awaiter !== null) this.#settlements.add(awaiter, message, this.#serials[slot]);
  }

  /** Settles the promises that have their reports. */
  settleAwaited(): void {
    this.#settlements.settle();
  }

  /** Ends a slot. A payload to free is freed now, or else added to `freeLater`. */
  vacate(slot: number, freeLater?: Uint8Array[]): void {
    const payload = this.#payloads[slot];
    // The payload is looked at last: by now it has left the processor's caches.
    if (this.#toFree.size > 0 && this.#toFree.delete(slot) && payload) {
      if (freeLater) freeLater.push(payload);
      else free(payload);
    }
    if (this.#awaiters[slot] !== null) this.awaited--;
    this.#opaques[slot] = this.#payloads[slot] = this.#awaiters[slot] = null;
    this.#serials[slot] = 0;
    this.#taken--;
  }

  /** Ends every slot. */
  clear(): void {
    for (const awaiter of this.#awaiters) awaiter?.abandon?.();
    for (const slot of this.#toFree) this.vacate(slot);
    this.#opaques = [];
    this.#payloads = [];
    this.#awaiters = [];
    this.#serials = new Float64Array(0);
    this.awaited = this.#taken = 0;
  }

  #grow(): void {
    const before = this.#serials;
    this.#serials = new Float64Array(Math.max(SLOTS_MIN, 2 * before.length));
    this.#serials.set(before);
    for (let slot = before.length; slot < this.#serials.length; slot++)
      this.#opaques[slot] = this.#payloads[slot] = this.#awaiters[slot] = null;
    this.#last = before.length - 1;
  }
}
