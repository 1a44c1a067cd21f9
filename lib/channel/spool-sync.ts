import * as k from '../index';
import { type Failure, inDoubt, refusal } from './failure';
import type { AwaitedMessage } from './message';
import { Pending } from './pending';
import { INT32_MAX } from './properties';

/** Says that messages are in the spool, or why not. */
export type StoringEnd = (failure?: Failure | null) => void;

/** What a sync needs of its channel. */
export interface SpooledChannel {
  readonly rk: k.rd_kafka_t;
  readonly hasSpool: boolean;
  readonly isDestroyed: boolean;
}

interface Refusals {
  first: Failure | null;
  count: number;
}

const IGNORE: StoringEnd = () => undefined;

function notSynced(code: k.rd_kafka_resp_err_t): Failure {
  return inDoubt(code, `The spool was not synced: ${k.rd_kafka_err2str(code)}`);
}

/**
 * Waits until a channel's messages are on the spool's device, those still in JavaScript included.
 *
 * An interface's sender does not wait to hear whether its message was refused, and a sync cannot
 * know whose message that was. So a refusal fails every sync until one has reported it.
 */
export class SpoolSync {
  readonly #unstored = new Pending();
  #refusals: Refusals = { first: null, count: 0 };

  constructor(private readonly channel: SpooledChannel) {}

  /** Makes later syncs wait for messages that are on their way to the spool. */
  beginStoring(): StoringEnd {
    if (!this.channel.hasSpool) return IGNORE;
    const round = this.#unstored.begin();
    let hasEnded = false;
    return (failure) => {
      if (hasEnded) return;
      hasEnded = true;
      if (failure) {
        this.#refusals.first ??= { ...failure, text: `A message was not spooled: ${failure.text}` };
        this.#refusals.count++;
      }
      this.#unstored.end(round);
    };
  }

  /** The same message, which later syncs wait for. */
  track(message: AwaitedMessage): AwaitedMessage {
    if (!this.channel.hasSpool) return message;
    const endStoring = this.beginStoring();
    // The callbacks must not refer to `message`, or its bytes would stay in memory until the report.
    const { queued, failed } = message;
    return {
      ...message,
      queued() {
        endStoring();
        queued?.();
      },
      failed(failure) {
        endStoring(failure);
        failed(failure);
      },
    };
  }

  /** Gives null once the messages sent so far are synced, or else the reason why they may not be. */
  async wait(timeoutMs: number): Promise<Failure | null> {
    if (!this.channel.hasSpool)
      return refusal(k.RD_KAFKA_RESP_ERR__NOT_CONFIGURED, 'There is no queue.spool.directory');
    const deadline = performance.now() + timeoutMs;
    const refusals = this.#refusals;
    if (this.#unstored.count > 0 && !(await this.#unstored.settledWithin(timeoutMs)))
      return notSynced(k.RD_KAFKA_RESP_ERR__TIMED_OUT);
    const { count } = refusals;
    const code = await this.#sync(deadline - performance.now());
    // The sender of a message that was refused meanwhile may have yet to ask for its own sync.
    if (count > 0 && refusals.count === count && refusals === this.#refusals)
      this.#refusals = { first: null, count: 0 };
    return refusals.first ?? (code === 0 ? null : notSynced(code));
  }

  async #sync(timeoutMs: number): Promise<k.rd_kafka_resp_err_t> {
    if (this.channel.isDestroyed) return k.RD_KAFKA_RESP_ERR__DESTROY;
    const limitMs = timeoutMs > INT32_MAX ? -1 : Math.ceil(Math.max(0, timeoutMs));
    return k.rd_kafka_spool_sync_async(this.channel.rk, limitMs);
  }
}
