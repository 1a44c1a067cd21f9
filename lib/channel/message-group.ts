import * as k from '../index';
import { type Failure, failureOfReport, refusal } from './failure';
import type { Message } from './message';
import { produceNow } from './produce';

/**
 * Messages for one topic that share an outcome. The group is their opaque, so it counts their
 * reports without a promise for each.
 */
export class MessageGroup {
  /** The first failure among the messages. */
  failure: Failure | null = null;
  /** Whether any of the messages is, or may be, in the log. */
  mayBeStored = false;
  /** For each partition, the report with the lowest offset. */
  readonly firstReports = new Map<number, k.rd_kafka_message_t>();
  /** Resolves when every message has its outcome. */
  readonly settled: Promise<void>;
  #unreported = 0;
  #resolve!: () => void;

  /** Queues the messages, up to the first that is refused. */
  constructor(rk: k.rd_kafka_t, rkt: k.rd_kafka_topic_t, messages: readonly Message[]) {
    this.settled = new Promise((resolve) => (this.#resolve = resolve));
    try {
      for (const message of messages) {
        const code = produceNow(rk, rkt, message, this);
        if (code !== 0) {
          this.failure = refusal(code);
          break;
        }
        this.#unreported++;
      }
    } catch {
      // A buffer has been transferred. The group must still wait for the messages before that one.
      this.failure = refusal(k.RD_KAFKA_RESP_ERR__INVALID_ARG);
    }
    if (this.#unreported === 0) this.#resolve();
  }

  addReport(report: k.rd_kafka_message_t): void {
    if (report.err === 0) {
      this.mayBeStored = true;
      const first = this.firstReports.get(report.partition);
      if (!first || report.offset < first.offset) this.firstReports.set(report.partition, report);
    } else {
      this.failure ??= failureOfReport(report);
      this.mayBeStored ||=
        k.rd_kafka_message_status(report) !== k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED;
    }
    if (--this.#unreported === 0) this.#resolve();
  }

  /** Stops waiting for reports, though the messages may yet be sent. */
  abandon(failure: Failure): void {
    if (this.#unreported === 0) return;
    this.failure ??= failure;
    this.mayBeStored = true;
    this.#resolve();
  }
}
