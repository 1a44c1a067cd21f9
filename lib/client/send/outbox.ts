// The path of every message, from checked arguments to the core's queue.
import { free, isAllocated } from '../../base/messages/allocations';
import { wrongType } from '../../base/calls/arguments';
import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR__QUEUE_FULL,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import { MessageFlag, NoPartition } from '../../base/messages/message-flags';
import { addon } from '../../binding/addon';
import { Ticket } from '../../binding/layout';
import type { Ring } from '../../binding/ring';
import type { Slots } from '../slots';
import type { Topics } from '../topics';
import type { Awaiter, Outgoing } from './outgoing';
import { Partitioning } from './partitioning';
import { type RoomMaker, SendQueue } from './send-queue';

const UNASSIGNED: number = NoPartition.Unassigned;
const EXCLUSIVE = MessageFlag.Free | MessageFlag.Copy;
const AWAITED = Ticket.Awaited | Ticket.ReportFailure | Ticket.ReportSuccess;
// A module constant, so that V8 can inline it.
const QUEUE_FULL = RD_KAFKA_RESP_ERR__QUEUE_FULL;

type Host = RoomMaker & { readonly topics: Topics };

/** Sends a handle's messages. */
export class Outbox {
  readonly waiting: SendQueue;
  readonly #host: Host;
  readonly #slots: Slots;
  readonly #ring: Ring;
  readonly #partitioning: Partitioning;

  constructor(host: Host, slots: Slots, ring: Ring) {
    this.#host = host;
    this.#slots = slots;
    this.#ring = ring;
    this.#partitioning = new Partitioning(host, host.topics, slots);
    this.waiting = new SendQueue(host, ring, this.#offer.bind(this));
  }

  /** Queues a message. If there is no room, it waits if it is awaited or has `F_BLOCK`. */
  send(message: Outgoing, signal?: AbortSignal): rd_kafka_resp_err_t {
    if ((message.flags & EXCLUSIVE) === EXCLUSIVE) return RD_KAFKA_RESP_ERR__INVALID_ARG;
    const code = this.waiting.size === 0 ? this.#offer(message) : QUEUE_FULL;
    return code === QUEUE_FULL ? this.waiting.join(message, signal) : code;
  }

  checkOpaque(call: string, opaque: unknown): void {
    if (!(this.#host.reportFlags & Ticket.ToOwner) || typeof opaque === 'number' || opaque == null)
      return;
    throw wrongType(call, 'msg_opaque', 'a number or null when reports go to the owner', opaque);
  }

  /** Whether any message waits for room or for its partitioner. */
  get hasWaitingMessages(): boolean {
    return this.waiting.size !== 0 || this.#partitioning.hasWaiting;
  }

  /** Whether any message may still need this handle's partitioner callback. */
  get hasUnplacedMessages(): boolean {
    return this.#partitioning.hasWaiting;
  }

  /** Places and queues the messages that wait, and frees the memory of a burst that is over. */
  advance(): void {
    this.#ring.resize();
    this.#ring.loans?.collect();
    if (this.#ring.isAtRest) this.#slots.shrink();
    this.#partitioning.placeWaiting();
    this.waiting.admit();
  }

  // Offers a message to the core once, whatever waits ahead of it.
  #offer(message: Outgoing): rd_kafka_resp_err_t {
    const { topic } = message;
    return topic.partitioner === null && topic.isOpen
      ? this.#write(message, message.partition, 0)
      : this.#offerSlowly(message);
  }

  // The slow path: a partitioner runs the caller's code, or the topic is closed and may have been freed.
  #offerSlowly(message: Outgoing): rd_kafka_resp_err_t {
    const host = this.#host;
    const { topic, partition } = message;
    let chosen: number | null = partition;
    if (topic.partitioner !== null && partition === UNASSIGNED) {
      // A partitioner may count its calls, so it is not asked about a message that will be refused.
      const refusal = this.#ring.refusal(message, true);
      if (refusal !== 0) return refusal;
      chosen = this.#partitioning.ask(message);
      if (host.destroyed) return RD_KAFKA_RESP_ERR__DESTROY;
    }
    const isReopened = !topic.isOpen;
    if (isReopened) host.topics.openForOneMessage(topic);
    try {
      // A spool must know a partitioner's choice from the caller's own.
      const isChosen = host.hasSpool && chosen !== partition;
      if (chosen !== null)
        return this.#write(message, chosen, isChosen ? Ticket.AskPartitioner : 0);
      // A message that must wait for its partitioner may not go under a lease.
      topic.checkedAt = 0;
      const code = this.#write(message, UNASSIGNED, Ticket.AskPartitioner);
      if (code === 0) this.#partitioning.askLater(topic);
      return code;
    } finally {
      if (isReopened) topic.release();
    }
  }

  // Gives the message its ticket. No caller's code runs from here on.
  #write(message: Outgoing, partition: number, ticket: number): rd_kafka_resp_err_t {
    const { opaque } = message;
    const isBare = message.awaiter === null && message.held === null;
    if (!isBare || typeof opaque !== 'number')
      return this.#writeWithSlot(message, partition, ticket);
    return this.#ring.send(message, partition, ticket | this.#host.reportFlags, opaque);
  }

  // An interceptor only watches. Its acknowledgement does not tell the program of a failure.
  #flagsOf({ isUnawaited }: Awaiter): number {
    if (isUnawaited !== true) return AWAITED;
    return AWAITED | Ticket.NoPromise | (this.#host.hasOwnReports ? 0 : Ticket.NoCallback);
  }

  #writeWithSlot(message: Outgoing, partition: number, ticket: number): rd_kafka_resp_err_t {
    const { awaiter, opaque, held } = message;
    ticket |= awaiter === null ? this.#host.reportFlags : this.#flagsOf(awaiter);
    // A backlog on the disk must not keep its payloads in memory.
    const { hasSpool, port } = this.#host;
    const isHeld =
      held !== null &&
      !hasSpool &&
      (ticket & (Ticket.ReportFailure | Ticket.ToOwner)) === Ticket.ReportFailure;
    const isBare = !isHeld && awaiter === null;
    let token = 0;
    if (isBare && typeof opaque === 'number') {
      token = opaque;
    } else if (isBare && opaque == null) {
      ticket |= opaque === null ? Ticket.OpaqueIsNull : Ticket.OpaqueIsUndefined;
    } else if (ticket & Ticket.ToOwner) {
      this.checkOpaque('rd_kafka_produce', opaque);
    } else if (ticket !== 0) {
      token = this.#slots.take(opaque, isHeld ? held : null, awaiter);
      ticket |= isHeld ? Ticket.TokenIsSlot | Ticket.PayloadIsHeld : Ticket.TokenIsSlot;
      if (hasSpool) addon.noteOpaque(port, typeof opaque === 'number' ? opaque : null);
    }
    const code = this.#ring.send(message, partition, ticket, token);
    // A spooled message's report has a copy of the payload, which an interceptor must read instead.
    if (code === 0 && hasSpool) {
      message.held = null;
      // An attached handle may end before the core reports, and then makes the report itself.
      if (this.#host.isOwner) message.payload = null;
    }
    if (code !== 0) {
      if (ticket & Ticket.TokenIsSlot) this.#slots.vacate(token);
    } else if (message.flags & MessageFlag.Free && held !== null && isAllocated(held)) {
      if (isHeld) this.#slots.freeWith(token);
      else free(held);
    }
    return code;
  }
}
