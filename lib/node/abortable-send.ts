import { RD_KAFKA_RESP_ERR__INTR, type rd_kafka_resp_err_t } from '../base/errors/error-codes';
import {
  type rd_kafka_message_t,
  RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED,
  type rd_kafka_msg_status_t,
} from '../base/messages/message';
import { addon } from '../binding/addon';
import type { Client } from '../client/client';
import { onAbort } from '../client/waits/waiting';

/** Why an awaited send rejected, if its signal came when the message was already queued. */
export interface rd_kafka_abort_error_t<Result = rd_kafka_message_t> extends Error {
  readonly name: 'AbortError';
  /** `_INTR`. */
  readonly code: rd_kafka_resp_err_t;
  /** `POSSIBLY_PERSISTED`: the message may still be delivered. */
  readonly status: rd_kafka_msg_status_t;
  /** The signal's reason. */
  readonly cause: unknown;
  /** Waits for the message after all, and settles as the send would have without its signal. */
  readonly resume: () => Promise<Result>;
}

/** @internal The two functions that settle a promise. */
export interface Resolvers<Result> {
  readonly resolve: (result: Result) => void;
  readonly reject: (reason: unknown) => void;
}

/** @internal The promise of a send with a signal, which ends the wait while the message goes on. */
export class AbortableSend<Result> implements Resolvers<Result> {
  #forgetSignal: (() => void) | undefined;
  #isSettled = false;
  // Set once the caller has stopped waiting.
  #late: Resolvers<Result> | undefined;
  #isResumed = false;

  constructor(
    private readonly client: Client,
    private readonly topic: string,
    private readonly promise: Resolvers<Result>,
  ) {}

  /** Call once the send is accepted, so that a send which waits for room is withdrawn first. */
  watch(signal: AbortSignal): void {
    if (this.#isSettled) return;
    if (signal.aborted) this.#abandon(signal.reason);
    else this.#forgetSignal = onAbort(signal, () => this.#abandon(signal.reason));
  }

  readonly resolve = (result: Result): void => {
    this.#end();
    (this.#late ?? this.promise).resolve(result);
  };

  readonly reject = (reason: unknown): void => {
    this.#end();
    (this.#late ?? this.promise).reject(reason);
    if (!this.#late || this.#isResumed) return;
    const { destroyed, port, hasOwnReports } = this.client;
    const { code } = reason as { code: rd_kafka_resp_err_t };
    if (!hasOwnReports && !destroyed) addon.addAbandonedFailure(port, this.topic, code);
  };

  #end(): void {
    this.#isSettled = true;
    this.#forgetSignal?.();
  }

  #abandon(cause: unknown): void {
    this.#forgetSignal?.();
    const late = new Promise<Result>((resolve, reject) => {
      this.#late = { resolve, reject };
    });
    // A failure that nobody resumes the wait for is logged, and is no unhandled rejection.
    late.catch(() => undefined);
    const text = 'The wait was aborted. The message is queued, and may still be delivered';
    const error: rd_kafka_abort_error_t<Result> = Object.assign(new Error(text), {
      name: 'AbortError' as const,
      code: RD_KAFKA_RESP_ERR__INTR as rd_kafka_resp_err_t,
      status: RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED as rd_kafka_msg_status_t,
      cause,
      resume: () => {
        this.#isResumed = true;
        return late;
      },
    });
    this.promise.reject(error);
  }
}
