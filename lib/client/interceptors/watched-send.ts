import {
  RD_KAFKA_RESP_ERR__PURGE_QUEUE,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import {
  type rd_kafka_message_t,
  RD_KAFKA_MSG_STATUS_NOT_PERSISTED,
} from '../../base/messages/message';
import { type Awaiter, type Outgoing, reportOf } from '../send/outgoing';
import type { MessageView } from './message-view';

/** Runs `on_acknowledgement` for watched sends. */
export interface SendWatcher {
  /** How many watched sends in the core's queue have no promise. */
  unawaited: number;
  runOnAcknowledgement(rkmessage: rd_kafka_message_t): void;
}

/**
 * A message that still needs its `on_acknowledgement`. It replaces the message's awaiter, and calls
 * the real awaiter if there is any. Every way in which a message can end settles the awaiter, so no
 * acknowledgement is missed.
 */
export class WatchedSend implements Awaiter {
  readonly isUnawaited: boolean;
  readonly #awaiter: Awaiter | null;
  #isAcknowledged = false;

  constructor(
    private readonly watcher: SendWatcher,
    readonly message: Outgoing,
    private readonly view: MessageView,
    private readonly signal?: AbortSignal,
  ) {
    this.#awaiter = message.awaiter;
    this.isUnawaited = message.awaiter === null;
    message.awaiter = this;
  }

  readonly resolve = (report: rd_kafka_message_t): void => {
    this.acknowledge(report);
    if (this.#awaiter) this.#awaiter.resolve(report);
    else this.watcher.unawaited--;
  };

  readonly reject = (reason: unknown): void => {
    if (this.signal?.aborted && reason === this.signal.reason)
      this.refuse(RD_KAFKA_RESP_ERR__PURGE_QUEUE);
    else this.acknowledge((reason as { rkmessage: rd_kafka_message_t }).rkmessage);
    if (this.#awaiter) this.#awaiter.reject(reason);
    else this.watcher.unawaited--;
  };

  /** Only the first call counts. */
  acknowledge(report: rd_kafka_message_t): void {
    if (this.#isAcknowledged) return;
    this.#isAcknowledged = true;
    this.view.adopt(report);
    this.watcher.runOnAcknowledgement(this.view.rkmessage);
  }

  /** Acknowledges a message that never reached the core's queue. */
  refuse(code: rd_kafka_resp_err_t): void {
    this.acknowledge(reportOf(this.message, code, RD_KAFKA_MSG_STATUS_NOT_PERSISTED));
  }
}
