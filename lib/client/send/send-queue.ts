import { RD_KAFKA_RESP_ERR__QUEUE_FULL, type rd_kafka_resp_err_t } from '../../base/error-codes';
import { addon } from '../../binding/addon';
import type { Client } from '../client';

/** An awaited send that found the queue full. */
export interface WaitingSend {
  /** Tries the core's queue again. */
  offer(): rd_kafka_resp_err_t;
  /** It has stopped waiting: it was accepted if the code is 0. */
  leave(code: rd_kafka_resp_err_t): void;
}

/** The awaited sends that wait for room, in call order. */
export class SendQueue {
  size = 0;
  readonly #sends = new Set<WaitingSend>();
  // One iterator for life: a new one would step again over every entry deleted so far.
  readonly #upcoming = this.#sends.values();
  #first: WaitingSend | undefined;
  // Its partitioner may be running, and then it is too late to fail it: the core is about to take it.
  #offered: WaitingSend | undefined;

  constructor(private readonly client: Client) {}

  add(send: WaitingSend): void {
    this.#sends.add(send);
    this.#publish();
    if (this.size > 1) return;
    addon.expedite(this.client.port);
    // The room may be held by reports whose own wake has passed.
    addon.wake(this.client.port);
  }

  /** Takes back a send. False if it waits no longer. */
  withdraw(send: WaitingSend): boolean {
    if (send === this.#offered) return false;
    this.#sends.delete(send);
    if (send === this.#first) this.#first = undefined;
    this.#publish();
    // The next may be small enough to fit, and a flush may be over.
    addon.wake(this.client.port);
    return true;
  }

  /** Moves sends into the core's queue while it has room. */
  admit(): void {
    if (this.size === 0 || this.#offered) return;
    try {
      for (let send; (send = this.#offered = this.#peek());) {
        const code = send.offer();
        if (code === RD_KAFKA_RESP_ERR__QUEUE_FULL) break;
        if (this.#sends.delete(send)) this.#dismiss(send, code);
      }
    } finally {
      this.#offered = undefined;
      this.#publish();
    }
    if (this.size > 0) addon.expedite(this.client.port);
  }

  /** Fails every send that waits. */
  rejectAll(code: rd_kafka_resp_err_t): void {
    const spared = this.client.destroyed ? undefined : this.#offered;
    for (const send of this.#sends) {
      if (send !== spared && this.#sends.delete(send)) this.#dismiss(send, code);
    }
    this.#first = spared;
    // A flush may be over.
    if (this.size > 0 && !this.client.destroyed) addon.wake(this.client.port);
    this.#publish();
  }

  #dismiss(send: WaitingSend, code: rd_kafka_resp_err_t): void {
    // A commit that waited for this send must not go through without it.
    if (code !== 0 && !this.client.destroyed) addon.waitingSendFailed(this.client.port, code);
    send.leave(code);
  }

  #peek(): WaitingSend | undefined {
    if (this.#first && this.#sends.has(this.#first)) return this.#first;
    return (this.#first = this.#sends.size === 0 ? undefined : this.#upcoming.next().value);
  }

  #publish(): void {
    if (this.size === this.#sends.size) return;
    this.size = this.#sends.size;
    if (!this.client.destroyed) addon.setWaitingSends(this.client.port, this.size);
    this.client.updateKeepAlive();
  }
}
