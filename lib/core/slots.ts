import type { rd_kafka_message_t } from '../api/message';
import { free } from './allocations';
import { Ticket } from './layout';

/** Settles the promise of an awaited send. */
export interface Awaiter {
  settle(message: rd_kafka_message_t): void;
  /** For a send whose handle was destroyed before any report was made. */
  abandon(): void;
}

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
  #vacant: number[] = [];
  readonly #toFree = new Set<number>();

  get isFull(): boolean {
    return this.#vacant.length === 0;
  }

  take(opaque: unknown, payload: Uint8Array | null, awaiter: Awaiter | null): number {
    const slot = this.#vacant.pop() ?? this.#opaques.length;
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

  awaiter(slot: number): Awaiter | null {
    return this.#awaiters[slot];
  }

  /** Ends a slot. A payload to free is freed now, or else added to `freeLater`. */
  vacate(slot: number, freeLater?: Uint8Array[]): void {
    const payload = this.#payloads[slot];
    // The payload is looked at last: by now it has left the processor's caches.
    if (this.#toFree.size > 0 && this.#toFree.delete(slot) && payload) {
      if (freeLater) freeLater.push(payload);
      else free(payload);
    }
    if (this.#awaiters[slot]) this.awaited--;
    this.#opaques[slot] = this.#payloads[slot] = this.#awaiters[slot] = null;
    this.#vacant.push(slot);
  }

  /** Ends every slot. */
  clear(): void {
    for (const awaiter of this.#awaiters) awaiter?.abandon();
    for (const slot of this.#toFree) this.vacate(slot);
    this.#opaques = [];
    this.#payloads = [];
    this.#awaiters = [];
    this.#vacant = [];
    this.awaited = 0;
  }
}
