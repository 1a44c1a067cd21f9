import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__QUEUE_FULL,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import { FifoMap } from '../../base/fifo-map';
import { RD_KAFKA_MSG_STATUS_NOT_PERSISTED } from '../../base/messages/message';
import { MessageFlag } from '../../base/messages/message-flags';
import { addon } from '../../binding/addon';
import type { Ring } from '../../binding/ring';
import type { HandleBase } from '../handle-base';
import { onAbort, type Wait } from '../waits/waiting';
import { detach, type Kept, type Outgoing, reportOf } from './outgoing';

/** The operations of a handle that can free room in the queue. */
export interface RoomMaker extends HandleBase {
  serve(): number;
  releaseServed(): boolean;
  needsEventsDestroyed(): boolean;
  wait<Result>(timeoutMs: number, wait: Wait<Result>): Result;
}

interface Place {
  /** How many sends were added before this send. */
  readonly serial: number;
  readonly forgetSignal: (() => void) | undefined;
}

/** Gives 0 once some sends are all queued, or the error of one that has failed. */
export type SendWatch = () => rd_kafka_resp_err_t | undefined;

interface FailedSend {
  serial: number;
  code: rd_kafka_resp_err_t;
}

/**
 * Where messages wait for room: awaited sends in call order, and a send with `F_BLOCK` after those.
 */
export class SendQueue {
  /** How many awaited sends wait. A field, as every produce call reads it. */
  size = 0;
  readonly #sends = new FifoMap<Outgoing, Place>();
  #added = 0;
  // The promises of `whenPassed`, oldest first. Each resolves once `added` sends have left.
  readonly #marks = new Set<{ readonly added: number; readonly resolve: () => void }>();
  // The next send to fail fills this in, for the watches that were made before.
  #nextFailure: FailedSend = { serial: Infinity, code: 0 };
  // The sends with lower serials are watched.
  #watchedUntil = 0;
  // The send that `admit` is offering. A purge or an abort from its partitioner does not affect
  // this send.
  #offered: Outgoing | undefined;

  constructor(
    private readonly client: RoomMaker,
    private readonly ring: Ring<Kept>,
    private readonly offer: (message: Outgoing) => rd_kafka_resp_err_t,
  ) {}

  /**
   * Takes a message that found no room, or found other sends waiting. Returns 0 if the message is
   * queued, or now waits.
   */
  join(message: Outgoing, signal?: AbortSignal): rd_kafka_resp_err_t {
    const { client } = this;
    if (client.releaseServed() || this.size > 0) {
      const code = this.#offerInTurn(message);
      if (code !== RD_KAFKA_RESP_ERR__QUEUE_FULL) return code;
    }
    if (message.awaiter && !message.awaiter.skipsWaiting) return this.#add(message, signal);
    const blocks = message.flags & MessageFlag.Block && !client.isInCallback;
    return blocks ? this.#block(message) : RD_KAFKA_RESP_ERR__QUEUE_FULL;
  }

  /** Moves sends into the core's queue while it has room. */
  admit(): void {
    if (this.size === 0 || this.#offered) return;
    try {
      for (let send; (send = this.#offered = this.#sends.firstKey);) {
        const code = this.offer(send);
        if (code === RD_KAFKA_RESP_ERR__QUEUE_FULL) break;
        this.#dismiss(send, code);
      }
    } finally {
      this.#offered = undefined;
      this.#publish();
    }
    if (this.size > 0) addon.expedite(this.client.port);
  }

  /** Fails every send that waits. */
  rejectAll(code: rd_kafka_resp_err_t): void {
    if (this.size === 0) return;
    const spared = this.client.destroyed ? undefined : this.#offered;
    // The list is copied, as an interceptor may answer each failure with a new send.
    for (const send of this.#sends.keys()) if (send !== spared) this.#dismiss(send, code);
    // These sends may be all that a flush was waiting for.
    if (!this.client.destroyed) addon.wake(this.client.port);
    this.#publish();
  }

  /** Resolves once every send that waits now has been queued or has been rejected. */
  whenPassed(): Promise<void> {
    if (this.size === 0) return Promise.resolve();
    return new Promise((resolve) => this.#marks.add({ added: this.#added, resolve }));
  }

  /** Watches the sends that wait now, and wakes the handle as they leave. Null if none waits. */
  watch(): SendWatch | null {
    if (this.size === 0) return null;
    const added = (this.#watchedUntil = this.#added);
    // Sends fail in their order, so if the next to fail is a later send, these have all left.
    const failure = this.#nextFailure;
    return () => {
      if (failure.serial < added) return failure.code;
      return this.#passed >= added ? 0 : undefined;
    };
  }

  // The sends with lower serials have all left.
  get #passed(): number {
    const first = this.#sends.firstKey;
    return (first && this.#sends.get(first)?.serial) ?? this.#added;
  }

  #offerInTurn(message: Outgoing): rd_kafka_resp_err_t {
    if (this.size === 0) return this.offer(message);
    return this.ring.refusal(message, false) || RD_KAFKA_RESP_ERR__QUEUE_FULL;
  }

  // A blocked message is not among the waiting sends, so the callbacks that run meanwhile can produce.
  #block(message: Outgoing): rd_kafka_resp_err_t {
    const { client } = this;
    return client.wait(Infinity, {
      step: () => {
        client.serve();
        if (client.destroyed) return undefined;
        const code = this.#offerInTurn(message);
        if (code !== RD_KAFKA_RESP_ERR__QUEUE_FULL || client.needsEventsDestroyed()) return code;
        addon.expedite(client.port);
        return undefined;
      },
      timedOut: () => RD_KAFKA_RESP_ERR__QUEUE_FULL,
      destroyed: () => RD_KAFKA_RESP_ERR__DESTROY,
    });
  }

  #add(send: Outgoing, signal?: AbortSignal): 0 {
    detach(send);
    const forgetSignal = signal && onAbort(signal, this.#withdraw.bind(this, send, signal));
    this.#sends.append(send, { serial: this.#added++, forgetSignal });
    this.size++;
    send.topic.countWaitingSend(1);
    this.#publish();
    if (this.size > 1) return 0;
    addon.expedite(this.client.port);
    // Reports that nobody has served may be using the room, and no further wake would come for them.
    addon.wake(this.client.port);
    return 0;
  }

  #withdraw(send: Outgoing, signal: AbortSignal): void {
    if (send === this.#offered) return;
    this.#remove(send);
    send.awaiter?.abandon(signal.reason, send);
    this.#publish();
    // The next send may be small enough to fit, and a flush may have been waiting for this send.
    if (!this.client.destroyed) addon.wake(this.client.port);
  }

  #dismiss(send: Outgoing, code: rd_kafka_resp_err_t): void {
    const place = this.#remove(send);
    place?.forgetSignal?.();
    if (!place || code === 0 || !send.awaiter) return;
    Object.assign(this.#nextFailure, { serial: place.serial, code });
    this.#nextFailure = { serial: Infinity, code: 0 };
    // A commit that waited for this send must not go through without it.
    if (!this.client.destroyed) addon.waitingSendFailed(this.client.port, code);
    send.awaiter.settle(reportOf(send, code, RD_KAFKA_MSG_STATUS_NOT_PERSISTED));
  }

  // Undefined if the send no longer waits.
  #remove(send: Outgoing): Place | undefined {
    const place = this.#sends.get(send);
    if (!place) return undefined;
    this.#sends.delete(send);
    this.size--;
    send.topic.countWaitingSend(-1);
    if (place.serial < this.#watchedUntil && !this.client.destroyed) addon.wake(this.client.port);
    return place;
  }

  // The core needs the count for a commit, for a drain, and to keep the process alive.
  #publish(): void {
    if (!this.client.destroyed) addon.setWaitingSends(this.client.port, this.size);
    if (this.#marks.size > 0) this.#resolveMarks();
  }

  #resolveMarks(): void {
    const passed = this.#passed;
    for (const mark of this.#marks) {
      if (mark.added > passed) return;
      this.#marks.delete(mark);
      mark.resolve();
    }
  }
}
