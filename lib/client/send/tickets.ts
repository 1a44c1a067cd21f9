import { wrongType } from '../../base/calls/arguments';
import type { rd_kafka_resp_err_t } from '../../base/errors/error-codes';
import { free, isAllocated } from '../../base/messages/allocations';
import { MessageFlag } from '../../base/messages/message-flags';
import { addon } from '../../binding/addon';
import { Ticket } from '../../binding/layout';
import type { TicketMaker } from '../../binding/ring';
import type { HandleBase } from '../handle-base';
import type { Slots } from '../slots';
import { type Awaiter, type Kept, Outgoing } from './outgoing';

const AWAITED = Ticket.Awaited | Ticket.TokenIsSlot | Ticket.ReportFailure | Ticket.ReportSuccess;

/** Decides how each message is reported, and keeps in a slot what its report needs. */
export class Tickets implements TicketMaker<Kept> {
  readonly bareFlags: number;
  readonly #host: HandleBase;
  readonly #slots: Slots;
  readonly #hasSpool: boolean;
  readonly #awaitedFlags: number;
  // A ticket with one of these flags needs no held payload, as a failure's report can have a copy.
  readonly #flagsWithoutHolding: number;

  /** With `lends`, a batch may have no copy of a payload. */
  constructor(host: HandleBase, slots: Slots, lends: boolean) {
    this.#host = host;
    this.#slots = slots;
    this.bareFlags = host.reportFlags;
    this.#hasSpool = host.hasSpool;
    const hasContents = host.conf.settings['delivery.report.contents'];
    this.#awaitedFlags = hasContents ? AWAITED : AWAITED | Ticket.NoContents;
    this.#flagsWithoutHolding = lends ? Ticket.ToOwner : Ticket.ToOwner | Ticket.NoContents;
  }

  checkOpaque(call: string, opaque: unknown): void {
    if (!(this.bareFlags & Ticket.ToOwner) || typeof opaque === 'number' || opaque == null) return;
    throw wrongType(call, 'msg_opaque', 'a number or null when reports go to the owner', opaque);
  }

  flagsFor(opaque: unknown, held: Uint8Array | null, kept: Kept | null): number {
    let flags = kept === null ? this.bareFlags : this.#flagsOf(kept);
    if (held !== null && this.#holds(flags)) flags |= Ticket.TokenIsSlot | Ticket.PayloadIsHeld;
    if (flags & Ticket.TokenIsSlot || typeof opaque === 'number') return flags;
    if (opaque == null)
      return flags | (opaque === null ? Ticket.OpaqueIsNull : Ticket.OpaqueIsUndefined);
    if (flags & Ticket.ToOwner) this.checkOpaque('rd_kafka_produce', opaque);
    return flags === 0 ? 0 : flags | Ticket.TokenIsSlot;
  }

  tokenFor(ticket: number, opaque: unknown, held: Uint8Array | null, kept: Kept | null): number {
    if (!(ticket & Ticket.TokenIsSlot)) return typeof opaque === 'number' ? opaque : 0;
    const payload = ticket & Ticket.PayloadIsHeld ? held : null;
    const slot = this.#slots.take(opaque, payload, kept instanceof Outgoing ? kept.awaiter : kept);
    if (this.#hasSpool)
      addon.noteOpaque(this.#host.port, typeof opaque === 'number' ? opaque : null);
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
    return (flags & deciding) === (Ticket.ReportFailure as number) && !this.#hasSpool;
  }

  #flagsOf(kept: Kept): number {
    if (!(kept instanceof Outgoing)) return this.#awaitedFlagsOf(kept);
    const { awaiter, isForPartitioner } = kept;
    const flags = awaiter === null ? this.bareFlags : this.#awaitedFlagsOf(awaiter);
    return isForPartitioner ? flags | Ticket.AskPartitioner : flags;
  }

  // An interceptor may read any report's contents. Its acknowledgement does not tell the program of
  // a failure.
  #awaitedFlagsOf({ watchers, ignoresContents }: Awaiter): number {
    if (ignoresContents && !this.#host.hasOwnReports) return AWAITED | Ticket.NoContents;
    if (watchers === undefined) return this.#awaitedFlags;
    if (watchers === 'withPromise') return AWAITED;
    return AWAITED | Ticket.NoPromise | (this.#host.hasOwnReports ? 0 : Ticket.NoCallback);
  }
}
