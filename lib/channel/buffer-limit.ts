import { AsyncResource } from 'node:async_hooks';
import * as k from '../index';
import { type Failure, ProducerError, refusal } from './failure';
import { afterOutcome, type AwaitedMessage, messageSize, withCopiedBytes } from './message';

/** A limit that an interface sets on the keys, values and headers that await delivery. */
export interface BufferOptions {
  readonly bytesMax: number;
  /** How long a message may wait for room before it fails with `_TIMED_OUT`. */
  readonly waitMsMax: number;
}

/** What the limit needs of its channel. */
export interface BufferOutlet {
  /** `signal` withdraws the message if the library's queue has no room for it in time. */
  produce(message: AwaitedMessage, signal: AbortSignal): void;
  whenQueued(): Promise<void>;
  endLingering(): void;
}

interface Blocked {
  readonly message: AwaitedMessage;
  readonly size: number;
  readonly timer: NodeJS.Timeout;
  /** An interceptor must see the sender's async context, not that of the report that made room. */
  readonly sender: AsyncResource;
}

/**
 * Makes messages wait, in order, until the buffer has room. The library's own limit cannot stand in
 * for this: it counts whole KiB, and no keys or headers.
 */
export class BufferLimit {
  availableBytes: number;
  readonly #blocked = new Set<Blocked>();
  #isAdmissionDue = false;
  #signalOfThisTurn: AbortSignal | undefined;

  constructor(
    private readonly options: BufferOptions,
    private readonly outlet: BufferOutlet,
  ) {
    this.availableBytes = options.bytesMax;
  }

  /** Produces the message now or later, or fails it. */
  add(message: AwaitedMessage): void {
    const size = messageSize(message);
    const { bytesMax } = this.options;
    if (size > bytesMax) {
      const text = `The message has ${size} bytes, and the whole buffer only ${bytesMax}`;
      message.failed(refusal(k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, text));
    } else if (this.#blocked.size === 0 && size <= this.availableBytes) {
      this.#produce(message, size);
    } else {
      this.#block(withCopiedBytes(message), size);
    }
  }

  /** Produces every message that waits, whatever the limit. */
  admitAll(): void {
    for (const blocked of this.#blocked) this.#admit(blocked);
  }

  failAll(failure: Failure): void {
    for (const blocked of this.#blocked) this.#fail(blocked, failure);
  }

  get #timedOut(): Failure {
    const text = `The buffer had no room for ${this.options.waitMsMax} ms`;
    return refusal(k.RD_KAFKA_RESP_ERR__TIMED_OUT, text);
  }

  #block(message: AwaitedMessage, size: number): void {
    const timer = setTimeout(() => {
      this.#fail(blocked, this.#timedOut);
      this.#admitSoon();
    }, this.options.waitMsMax);
    const blocked: Blocked = { message, size, timer, sender: new AsyncResource('BufferLimit') };
    this.#blocked.add(blocked);
    // Lingering would only keep a full buffer full.
    this.outlet.endLingering();
  }

  #remove(blocked: Blocked): void {
    clearTimeout(blocked.timer);
    this.#blocked.delete(blocked);
  }

  #fail(blocked: Blocked, failure: Failure): void {
    this.#remove(blocked);
    blocked.message.failed(failure);
  }

  #admit(blocked: Blocked): void {
    this.#remove(blocked);
    blocked.sender.runInAsyncScope(() => {
      this.#produce(blocked.message, blocked.size);
    });
    this.outlet.endLingering();
  }

  #produce(message: AwaitedMessage, size: number): void {
    this.availableBytes -= size;
    const counted = afterOutcome(message, () => {
      this.availableBytes += size;
      this.#admitSoon();
    });
    this.outlet.produce(counted, (this.#signalOfThisTurn ??= this.#makeSignal()));
  }

  // Deferred, so that it runs once for a whole batch of reports.
  #admitSoon(): void {
    if (this.#isAdmissionDue || this.#blocked.size === 0) return;
    this.#isAdmissionDue = true;
    void Promise.resolve().then(() => {
      this.#isAdmissionDue = false;
      for (const blocked of this.#blocked) {
        if (blocked.size > this.availableBytes) return;
        this.#admit(blocked);
      }
    });
  }

  // The library's queue or spool can be full too. The sends of one turn share a timer for that.
  #makeSignal(): AbortSignal {
    const controller = new AbortController();
    void Promise.resolve().then(async () => {
      this.#signalOfThisTurn = undefined;
      const timer = setTimeout(() => {
        controller.abort(new ProducerError(this.#timedOut));
      }, this.options.waitMsMax);
      await this.outlet.whenQueued();
      clearTimeout(timer);
    });
    return controller.signal;
  }
}
