import { wrongType } from '../../base/calls/arguments';
import type { rd_kafka_resp_err_t } from '../../base/errors/error-codes';
import { free, isAllocated } from '../../base/messages/allocations';
import { MessageFlag } from '../../base/messages/message-flags';
import { addon } from '../../binding/addon';
import { Ticket } from '../../binding/layout';
import type { HandleBase } from '../handle-base';
import type { Slots } from '../slots';
import type { Awaiter } from './outgoing';

const AWAITED = Ticket.Awaited | Ticket.ReportFailure | Ticket.ReportSuccess;

/**
 * Makes each message's ticket. A send calls `flagsFor`, `tokenFor` and `conclude`, and runs none of
 * a caller's code between those.
 */
export class Tickets {
  readonly #host: HandleBase;
  readonly #slots: Slots;
  readonly #awaitedFlags: number;
  // A ticket with one of these flags needs no held payload, as a failure's report can have a copy.
  readonly #flagsWithoutHolding: number;

  /** With `lends`, a batch may have no copy of a payload. */
  constructor(host: HandleBase, slots: Slots, lends: boolean) {
    this.#host = host;
    this.#slots = slots;
    const hasContents = host.conf.settings['delivery.report.contents'];
    this.#awaitedFlags = hasContents ? AWAITED : AWAITED | Ticket.NoContents;
    this.#flagsWithoutHolding = lends ? Ticket.ToOwner : Ticket.ToOwner | Ticket.NoContents;
  }

  checkOpaque(call: string, opaque: unknown): void {
    if (!(this.#host.reportFlags & Ticket.ToOwner) || typeof opaque === 'number' || opaque == null)
      return;
    throw wrongType(call, 'msg_opaque', 'a number or null when reports go to the owner', opaque);
  }

  flagsFor(opaque: unknown, held: Uint8Array | null, awaiter: Awaiter | null): number {
    const flags = awaiter === null ? this.#host.reportFlags : this.#flagsOf(awaiter);
    if (held !== null && this.#holds(flags))
      return flags | Ticket.TokenIsSlot | Ticket.PayloadIsHeld;
    if (awaiter !== null) return flags | Ticket.TokenIsSlot;
    if (typeof opaque === 'number') return flags;
    if (opaque == null)
      return flags | (opaque === null ? Ticket.OpaqueIsNull : Ticket.OpaqueIsUndefined);
    if (flags & Ticket.ToOwner) this.checkOpaque('rd_kafka_produce', opaque);
    return flags === 0 ? 0 : flags | Ticket.TokenIsSlot;
  }

  tokenFor(
    ticket: number,
    opaque: unknown,
    held: Uint8Array | null,
    awaiter: Awaiter | null,
  ): number {
    if (!(ticket & Ticket.TokenIsSlot)) return typeof opaque === 'number' ? opaque : 0;
    const slot = this.#slots.take(opaque, ticket & Ticket.PayloadIsHeld ? held : null, awaiter);
    const { hasSpool, port } = this.#host;
    if (hasSpool) addon.noteOpaque(port, typeof opaque === 'number' ? opaque : null);
    return slot;
  }

  /** Takes back a refused message's slot, or sees to it that a payload with `F_FREE` is freed. */
  conclude(
    code: rd_kafka_resp_err_t,
    ticket: number,
    token: number,
    msgflags: number,
    held: Uint8Array | null,
  ): void {
    if (code !== 0) {
      if (ticket & Ticket.TokenIsSlot) this.#slots.vacate(token);
    } else if (msgflags & MessageFlag.Free && held !== null && isAllocated(held)) {
      if (ticket & Ticket.PayloadIsHeld) this.#slots.freeWith(token);
      else free(held);
    }
  }

  // A backlog on the disk must not keep its payloads in memory.
  #holds(flags: number): boolean {
    const deciding = Ticket.ReportFailure | this.#flagsWithoutHolding;
    return (flags & deciding) === (Ticket.ReportFailure as number) && !this.#host.hasSpool;
  }

  // An interceptor may read any report's contents. Its acknowledgement does not tell the program of
  // a failure.
  #flagsOf({ watchers }: Awaiter): number {
    if (watchers === undefined) return this.#awaitedFlags;
    if (watchers === 'withPromise') return AWAITED;
    return AWAITED | Ticket.NoPromise | (this.#host.hasOwnReports ? 0 : Ticket.NoCallback);
  }
}
