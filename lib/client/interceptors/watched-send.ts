import {
  RD_KAFKA_RESP_ERR__PURGE_QUEUE,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import {
  type rd_kafka_message_t,
  RD_KAFKA_MSG_STATUS_NOT_PERSISTED,
} from '../../base/messages/message';
import { type Awaiter, type Outgoing, reportOf, type Watchers } from '../send/outgoing';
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
  readonly watchers: Watchers;
  readonly #awaiter: Awaiter | null;
  #isAcknowledged = false;

  constructor(
    private readonly watcher: SendWatcher,
    readonly message: Outgoing,
    private readonly view: MessageView,
  ) {
    this.#awaiter = message.awaiter;
    this.watchers = message.awaiter === null ? 'alone' : 'withPromise';
    message.awaiter = this;
  }

  get skipsWaiting(): boolean | undefined {
    return this.#awaiter === null || this.#awaiter.skipsWaiting;
  }

  settle(report: rd_kafka_message_t): void {
    this.acknowledge(report);
    if (this.#awaiter) this.#awaiter.settle(report);
    else this.watcher.unawaited--;
  }

  abandon(reason: unknown, withdrawn: Outgoing | null): void {
    this.refuse(RD_KAFKA_RESP_ERR__PURGE_QUEUE);
    this.#awaiter?.abandon(reason, withdrawn);
  }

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
