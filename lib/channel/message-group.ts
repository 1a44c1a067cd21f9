// Messages for one topic that are sent in one call, and whose outcomes come together.
import * as k from '../index';
import { type Failure, failureOfRejection, failureOfReport, refusal } from './failure';
import type { Message } from './message';
import { timestampOf } from './produce';

const FLAGS = k.RD_KAFKA_MSG_F_COPY | k.RD_KAFKA_MSG_F_PARTITION;
const UNASSIGNED = k.RD_KAFKA_PARTITION_UA;

/** How a group's messages ended. */
export interface GroupOutcome {
  /** The reports of the messages that were delivered. */
  readonly delivered: readonly k.rd_kafka_message_t[];
  /** The failures of the others, by their indexes in the group, in order. */
  readonly failures: ReadonlyMap<number, Failure>;
}

/** What a group does when the queue is full. With `refuse`, no message follows a refused one. */
export type WhenFull = 'wait' | 'refuse';

const NO_FAILURES: GroupOutcome['failures'] = new Map();

function outcomeOf(reports: readonly k.rd_kafka_message_t[]): GroupOutcome {
  const failures = new Map<number, Failure>();
  for (const [index, report] of reports.entries()) {
    const failure = failureOfReport(report);
    if (failure) failures.set(index, failure);
  }
  return { delivered: reports.filter(({ err }) => err === 0), failures };
}

function allFailed(count: number, failure: Failure): GroupOutcome {
  const failures = new Map(Array.from({ length: count }, (_, index) => [index, failure]));
  return { delivered: [], failures };
}

function awaitedMessageOf(message: Message, opaque: number): k.rd_kafka_awaited_message_t {
  const { key, value, headers, timestamp, partition = UNASSIGNED } = message;
  if (!headers?.length && timestamp === undefined)
    return { payload: value, key, partition, _private: opaque };
  const time = timestampOf(message);
  return { payload: value, key, partition, _private: opaque, headers, timestamp: time };
}

/** A group that has been sent. It keeps none of its messages' bytes. */
export class MessageGroup {
  /** Resolves when every message has its outcome. */
  readonly outcome: Promise<GroupOutcome>;
  readonly #count: number;
  readonly #firstFailure = k.cell<k.rd_kafka_message_t | null>(null);
  #misuse: Failure | null = null;
  #resolve!: (outcome: GroupOutcome) => void;

  constructor(
    rkt: k.rd_kafka_topic_t,
    messages: readonly Message[],
    opaque: number,
    whenFull: WhenFull,
  ) {
    this.#count = messages.length;
    this.outcome = new Promise((resolve) => (this.#resolve = resolve));
    const batch = messages.map((message) => awaitedMessageOf(message, opaque));
    const options = { failFast: whenFull === 'refuse', firstFailure: this.#firstFailure };
    try {
      this.#await(
        k.rd_kafka_produce_batch_async(
          rkt,
          UNASSIGNED,
          FLAGS,
          batch,
          batch.length,
          undefined,
          options,
        ),
      );
    } catch {
      // A buffer has been transferred since it was checked, so no message was queued.
      this.#misuse = refusal(k.RD_KAFKA_RESP_ERR__INVALID_ARG);
      this.abandon(this.#misuse);
    }
  }

  /** The first failure so far. Right after the send, it can only be a refusal. */
  get failure(): Failure | null {
    const report = this.#firstFailure.value;
    return report ? failureOfReport(report) : this.#misuse;
  }

  /** Stops waiting for reports, and gives every message this failure. */
  abandon(failure: Failure): void {
    this.#resolve(allFailed(this.#count, failure));
  }

  #await(sent: Promise<k.rd_kafka_message_t[]>): void {
    sent.then(
      (delivered) => this.#resolve({ delivered, failures: NO_FAILURES }),
      (rejection: Partial<k.rd_kafka_batch_error_t>) => {
        if (rejection.reports) this.#resolve(outcomeOf(rejection.reports));
        else this.abandon(failureOfRejection(rejection));
      },
    );
  }
}
