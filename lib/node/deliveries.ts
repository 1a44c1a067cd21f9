// The outcomes of a stream's writes. A stream needs only a count and the first failure, so no write
// has a promise, and no delivered message's contents are copied for the stream.
import {
  type rd_kafka_message_t,
  RD_KAFKA_MSG_STATUS_NOT_PERSISTED,
} from '../base/messages/message';
import type { Client } from '../client/client';
import { type Awaiter, errorOf, type Outgoing, reportOf } from '../client/send/outgoing';

/** @internal One write's message, from its send to its outcome. */
export class Delivery implements Awaiter {
  hasEnded = false;

  constructor(
    private readonly deliveries: Deliveries,
    readonly message: Outgoing | null,
  ) {}

  get settlesAtOnce(): boolean {
    return true;
  }

  get ignoresContents(): boolean {
    return true;
  }

  settle(report: rd_kafka_message_t): void {
    this.deliveries.end(this, report.err === 0 ? null : errorOf(report));
  }

  abandon(reason: unknown): void {
    this.deliveries.end(this, reason as Error);
  }
}

/** @internal Sends a stream's messages, and counts their outcomes. */
export class Deliveries {
  unfinished = 0;
  firstFailure: Error | null = null;
  readonly #withdrawal = new AbortController();
  #watched: Delivery | null = null;
  #isNoticeDue = false;

  /** `onChange` runs after a failure, after a watched delivery, and once none is unfinished. */
  constructor(
    private readonly client: Client,
    private readonly onChange: () => void,
  ) {}

  send(message: Outgoing): Delivery {
    const { client } = this;
    const { signal } = this.#withdrawal;
    const delivery = (message.awaiter = new Delivery(this, client.isOwner ? null : message));
    this.unfinished++;
    try {
      signal.throwIfAborted();
      const code = client.send(message, signal);
      if (code !== 0) delivery.settle(reportOf(message, code, RD_KAFKA_MSG_STATUS_NOT_PERSISTED));
    } catch (error) {
      delivery.abandon(error);
    }
    return delivery;
  }

  /** Replaces the delivery that was watched before. */
  watch(delivery: Delivery): void {
    this.#watched = delivery;
    if (delivery.hasEnded) this.#noticeSoon();
  }

  /** Withdraws the messages that wait for room. */
  withdraw(reason: Error | null): void {
    this.#withdrawal.abort(reason ?? undefined);
  }

  end(delivery: Delivery, failure: Error | null): void {
    if (delivery.hasEnded) return;
    delivery.hasEnded = true;
    this.firstFailure ??= failure;
    if (--this.unfinished === 0 || failure || delivery === this.#watched) this.#noticeSoon();
  }

  // Deferred, as a stream's listeners must not run while reports are being served.
  #noticeSoon(): void {
    if (this.#isNoticeDue) return;
    this.#isNoticeDue = true;
    void Promise.resolve().then(() => {
      this.#isNoticeDue = false;
      if (this.#watched?.hasEnded) this.#watched = null;
      this.onChange();
    });
  }
}
