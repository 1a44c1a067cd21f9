// The path of every message, from checked arguments to the core's queue.
import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR__QUEUE_FULL,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import { MessageFlag, NoPartition } from '../../base/messages/message-flags';
import type { Ring } from '../../binding/ring';
import type { Slots } from '../slots';
import type { Topic, Topics } from '../topics';
import type { Kept, Outgoing } from './outgoing';
import { Partitioning } from './partitioning';
import { type RoomMaker, SendQueue } from './send-queue';

const UNASSIGNED: number = NoPartition.Unassigned;
const EXCLUSIVE = MessageFlag.Free | MessageFlag.Copy;
// A module constant, so that V8 can inline it.
const QUEUE_FULL = RD_KAFKA_RESP_ERR__QUEUE_FULL;

type Host = RoomMaker & { readonly topics: Topics };

function hasBothFlags(flags: number): boolean {
  return (flags & EXCLUSIVE) === EXCLUSIVE;
}

// Otherwise a partitioner runs the caller's code, or the topic is closed and may have been freed.
function isDirect(topic: Topic): boolean {
  return topic.partitioner === null && topic.isOpen;
}

/** Sends a handle's messages. */
export class Outbox {
  readonly waiting: SendQueue;
  readonly #host: Host;
  readonly #slots: Slots;
  readonly #ring: Ring<Kept>;
  readonly #partitioning: Partitioning;

  constructor(host: Host, slots: Slots, ring: Ring<Kept>) {
    this.#host = host;
    this.#slots = slots;
    this.#ring = ring;
    this.#partitioning = new Partitioning(host, host.topics, slots);
    this.waiting = new SendQueue(host, ring, this.#offer.bind(this));
  }

  /** Queues a message. If there is no room, it waits if it is awaited or has `F_BLOCK`. */
  send(message: Outgoing, signal?: AbortSignal): rd_kafka_resp_err_t {
    if (hasBothFlags(message.flags)) return RD_KAFKA_RESP_ERR__INVALID_ARG;
    const code = this.waiting.size === 0 ? this.#offer(message) : QUEUE_FULL;
    return code === QUEUE_FULL ? this.waiting.join(message, signal) : code;
  }

  /** Whether a message may go straight to the ring, with no `Outgoing`. */
  isClearFor(topic: Topic, flags: number): boolean {
    return this.waiting.size === 0 && isDirect(topic) && !hasBothFlags(flags);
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
    return isDirect(message.topic)
      ? this.#write(message, message.partition, false)
      : this.#offerSlowly(message);
  }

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
      if (chosen !== null) return this.#write(message, chosen, isChosen);
      // A message that must wait for its partitioner may not go under a lease.
      topic.checkedAt = 0;
      const code = this.#write(message, UNASSIGNED, true);
      if (code === 0) this.#partitioning.askLater(topic);
      return code;
    } finally {
      if (isReopened) topic.release();
    }
  }

  #write(message: Outgoing, partition: number, isForPartitioner: boolean): rd_kafka_resp_err_t {
    message.isForPartitioner = isForPartitioner;
    const code = this.#ring.send(
      message.topic,
      partition,
      message.flags,
      message.payload,
      message.size,
      message.key,
      message.keySize,
      message.opaque,
      message.timestamp,
      message.headers,
      message.headerCount,
      message,
    );
    // A spooled message's report has a copy of the payload, which an interceptor must read instead.
    if (code === 0 && this.#host.hasSpool) {
      message.held = null;
      // An attached handle may end before the core reports, and then makes the report itself.
      if (this.#host.isOwner) message.payload = null;
    }
    return code;
  }
}
