import { free } from '../base/messages/allocations';
import { RD_KAFKA_RESP_ERR__DESTROY } from '../base/errors/error-codes';
import {
  type rd_kafka_message_t,
  RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED,
} from '../base/messages/message';
import { addon } from '../binding/addon';
import { Ticket } from '../binding/layout';
import type { ReportBatch } from '../binding/report-batch';
import type { HandleBase } from './handle-base';
import { type Awaiter, reportOf } from './send/outgoing';
import { Settlements } from './settlements';

// Powers of two, as every size of the table is.
const SLOTS_MIN = 64;
const SLOTS_KEPT_MAX = 4096;

const VACANT = {};

// In place of a serial. Asking the awaiter itself at its report would cost a cache miss.
const AT_ONCE = -1;

// `fetchOpaques` stores its unused result here, or V8 would remove the loop.
const fetched = new Int32Array(1);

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
  // In which order the slots with an awaiter were taken.
  #serials = new Float64Array(0);
  #lastSerial = 0;
  #settlements = new Settlements();
  #taken = 0;
  #held = 0;
  #last = -1;
  readonly #toFree = new Set<number>();

  constructor(private readonly client: HandleBase) {}

  /**
   * Slots are given out in a circle, not most recent first. Collections move objects in the
   * table's order, so this keeps messages that were sent together close in memory.
   *
   * Gives -1 if there is no memory for another slot.
   */
  take(opaque: unknown, payload: Uint8Array | null, awaiter: Awaiter | null): number {
    if (this.#isCrowded() && !this.#makeRoom()) return -1;
    const opaques = this.#opaques;
    let slot = this.#last;
    do slot = (slot + 1) & (opaques.length - 1);
    while (opaques[slot] !== VACANT);
    this.#last = slot;
    this.#taken++;
    opaques[slot] = opaque;
    // Each array is written only if it is needed, as each costs a cache miss.
    if (payload !== null) {
      this.#payloads[slot] = payload;
      this.#held++;
    }
    if (awaiter !== null) {
      this.#awaiters[slot] = awaiter;
      this.#serials[slot] = awaiter.settlesAtOnce ? AT_ONCE : ++this.#lastSerial;
      this.awaited++;
    }
    return slot;
  }

  /** Makes `vacate` free the slot's payload. */
  freeWith(slot: number): void {
    this.#toFree.add(slot);
  }

  /** As `opaque`, and ends the ticket's slot, which may have no payload and no awaiter. */
  takeOpaque(flags: number, token: number): unknown {
    if (!(flags & Ticket.TokenIsSlot)) return this.opaque(flags, token);
    const opaque = this.#opaques[token | 0];
    this.#opaques[token | 0] = VACANT;
    this.#taken--;
    return opaque;
  }

  /** The opaque of a ticket, which may have no slot. */
  opaque(flags: number, token: number): unknown {
    if (flags & Ticket.TokenIsSlot) return this.#opaques[token | 0];
    if (flags & Ticket.OpaqueIsNull) return null;
    return flags & Ticket.OpaqueIsUndefined ? undefined : token;
  }

  /**
   * Loads a batch's opaques into the CPU caches. The opaques lie far apart in memory. In this short
   * loop the cache misses overlap, whereas each callback would wait for its own miss.
   */
  fetchOpaques(batch: ReportBatch): void {
    const opaques = this.#opaques;
    let functions = 0;
    // `typeof` must read the object, and runs none of a caller's code.
    for (let index = 0; index < batch.count; index++)
      if (typeof opaques[batch.token(index) | 0] === 'function') functions++;
    fetched[0] = functions;
  }

  payload(slot: number): Uint8Array | null {
    return this.#payloads[slot];
  }

  awaiter(slot: number): Awaiter | null {
    return this.#awaiters[slot];
  }

  /** Keeps the report of an awaited send for `settleAwaited`. Call it before `vacate`. */
  keepReport(slot: number, report: rd_kafka_message_t): void {
    const awaiter = this.#awaiters[slot];
    if (awaiter === null) return;
    const serial = this.#serials[slot];
    if (serial === AT_ONCE) awaiter.settle(report);
    else this.#settlements.add(awaiter, report, serial);
  }

  /** Settles the promises that have their reports. */
  settleAwaited(): void {
    this.#settlements.settle();
  }

  /** Ends a slot. A payload to free is freed now, or else added to `freeLater`. */
  vacate(slot: number, freeLater?: Uint8Array[]): void {
    this.#opaques[slot] = VACANT;
    this.#taken--;
    if (this.#held !== 0) this.#dropPayload(slot, freeLater);
    if (this.awaited === 0 || this.#awaiters[slot] === null) return;
    this.#awaiters[slot] = null;
    this.awaited--;
  }

  /** Ends the slots of the messages that settled without a report. */
  reclaim(): void {
    if (!this.client.hasSpentSlots) return;
    for (const slot of addon.takeSpentSlots(this.client.port)) this.vacate(slot);
  }

  /** Frees a large table that no message uses. */
  shrink(): void {
    if (this.#taken === 0 && this.#serials.length > SLOTS_KEPT_MAX) this.clear();
  }

  /** Ends every slot. */
  clear(): void {
    this.settleAwaited();
    this.#settlements = new Settlements();
    const unknownFate = RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED;
    for (const awaiter of this.#awaiters) {
      if (awaiter?.message)
        awaiter.settle(reportOf(awaiter.message, RD_KAFKA_RESP_ERR__DESTROY, unknownFate));
      else
        awaiter?.abandon(
          new RangeError('There was no memory for the report of this message'),
          null,
        );
    }
    for (const slot of this.#toFree) this.vacate(slot);
    this.#opaques = [];
    this.#payloads = [];
    this.#awaiters = [];
    this.#serials = new Float64Array(0);
    this.awaited = this.#taken = this.#held = 0;
  }

  #dropPayload(slot: number, freeLater?: Uint8Array[]): void {
    const payload = this.#payloads[slot];
    if (payload === null) return;
    this.#payloads[slot] = null;
    this.#held--;
    if (this.#toFree.size === 0 || !this.#toFree.delete(slot)) return;
    if (freeLater) freeLater.push(payload);
    else free(payload);
  }

  // Spare slots keep the search for a vacant slot short.
  #isCrowded(): boolean {
    return 4 * this.#taken >= 3 * this.#opaques.length;
  }

  #makeRoom(): boolean {
    this.reclaim();
    if (!this.#isCrowded()) return true;
    const before = this.#serials;
    try {
      this.#serials = new Float64Array(Math.max(SLOTS_MIN, 2 * before.length));
    } catch {
      return false;
    }
    this.#serials.set(before);
    for (let slot = before.length; slot < this.#serials.length; slot++) {
      this.#opaques[slot] = VACANT;
      this.#payloads[slot] = this.#awaiters[slot] = null;
    }
    this.#last = before.length - 1;
    return true;
  }
}
