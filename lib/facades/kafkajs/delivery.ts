import * as k from '../../index';
import type { CheckedMessage, RecordMetadata } from './records';

// Bound once, as each use would call a getter.
const { rd_kafka_produce, RD_KAFKA_MSG_F_COPY } = k;

/** @internal Why a message was refused or failed. */
export interface MessageFailure {
  readonly code: k.rd_kafka_resp_err_t;
  readonly text: string;
}

function appendTimeOf(report: k.rd_kafka_message_t): number {
  const type = k.cell<k.rd_kafka_timestamp_type_t>();
  const time = k.rd_kafka_message_timestamp(report, type);
  return type.value === k.RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME ? time : -1;
}

/**
 * @internal One call's messages for one topic. It is their opaque, and so counts their reports with
 * no promise for each.
 */
export class Delivery {
  failure: MessageFailure | undefined;
  /** Whether any of the messages is, or may be, in the log. */
  mayBeStored = false;
  readonly settled: Promise<void>;
  readonly #firstReports = new Map<number, k.rd_kafka_message_t>();
  #unreported = 0;
  #resolve!: () => void;

  /** Queues the messages, up to the first that is refused. */
  constructor(
    rk: k.rd_kafka_t,
    private readonly rkt: k.rd_kafka_topic_t,
    messages: readonly CheckedMessage[],
  ) {
    this.settled = new Promise((resolve) => (this.#resolve = resolve));
    for (const message of messages) {
      const code = this.#produce(rk, message);
      if (code !== 0) {
        this.failure = { code, text: k.rd_kafka_err2str(code) };
        break;
      }
      this.#unreported++;
    }
    if (this.#unreported === 0) this.#resolve();
  }

  /** For the report callback. */
  note(report: k.rd_kafka_message_t): void {
    if (report.err === 0) {
      this.mayBeStored = true;
      const first = this.#firstReports.get(report.partition);
      if (!first || report.offset < first.offset) this.#firstReports.set(report.partition, report);
    } else {
      this.failure ??= { code: report.err, text: k.rd_kafka_message_errstr(report) ?? '' };
      this.mayBeStored ||=
        k.rd_kafka_message_status(report) !== k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED;
    }
    if (--this.#unreported === 0) this.#resolve();
  }

  /** Stops waiting for reports, though the messages may yet be sent. */
  abandon(failure: MessageFailure): void {
    if (this.#unreported === 0) return;
    this.failure ??= failure;
    this.mayBeStored = true;
    this.#resolve();
  }

  /** By partition. */
  results(): RecordMetadata[] {
    const topicName = k.rd_kafka_topic_name(this.rkt);
    return Array.from(this.#firstReports, ([partition, report]) => ({
      topicName,
      partition,
      errorCode: 0,
      baseOffset: String(Math.max(-1, report.offset)),
      logAppendTime: String(appendTimeOf(report)),
    })).sort((one, other) => one.partition - other.partition);
  }

  #produce(rk: k.rd_kafka_t, message: CheckedMessage): k.rd_kafka_resp_err_t {
    const { key, value, partition, headers, timestamp } = message;
    try {
      if (headers === null && timestamp === 0) {
        const result = rd_kafka_produce(
          this.rkt,
          partition,
          RD_KAFKA_MSG_F_COPY,
          value,
          -1,
          key,
          -1,
          this,
        );
        return result === 0 ? 0 : k.rd_kafka_last_error();
      }
      const fields = [
        k.RD_KAFKA_V_RKT(this.rkt),
        k.RD_KAFKA_V_PARTITION(partition),
        k.RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        k.RD_KAFKA_V_KEY(key, -1),
        k.RD_KAFKA_V_VALUE(value, -1),
        k.RD_KAFKA_V_TIMESTAMP(timestamp),
        k.RD_KAFKA_V_OPAQUE(this),
      ];
      for (const [name, data] of headers ?? []) fields.push(k.RD_KAFKA_V_HEADER(name, data, -1));
      return k.rd_kafka_error_code(k.rd_kafka_produceva(rk, fields, fields.length));
    } catch {
      // A buffer has been transferred. The call must still wait for the messages before it.
      return k.RD_KAFKA_RESP_ERR__INVALID_ARG;
    }
  }
}
