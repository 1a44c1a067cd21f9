import * as k from '../index';

/** Why a message or a call failed. */
export interface Failure {
  readonly code: k.rd_kafka_resp_err_t;
  readonly text: string;
  /** Whether a failed message may be in the log all the same. */
  readonly status: k.rd_kafka_msg_status_t;
}

/** @internal A failure that left nothing in the log. */
export function refusal(code: k.rd_kafka_resp_err_t, text = k.rd_kafka_err2str(code)): Failure {
  return { code, text, status: k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED };
}

/** @internal A failure after which a message may be in the log, or may still get there. */
export function inDoubt(code: k.rd_kafka_resp_err_t, text: string): Failure {
  return { code, text, status: k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED };
}

/** @internal The failure in a delivery report, or null if the message was delivered. */
export function failureOfReport(report: k.rd_kafka_message_t): Failure | null {
  if (report.err === 0) return null;
  const text = k.rd_kafka_message_errstr(report) ?? '';
  return { code: report.err, text, status: k.rd_kafka_message_status(report) };
}

/** @internal The failure in the rejection of an awaited send. */
export function failureOfRejection(rejection: unknown): Failure {
  const {
    code = k.RD_KAFKA_RESP_ERR__FAIL,
    status = k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED,
    message: text = '',
  } = rejection as Partial<k.rd_kafka_produce_error_t>;
  return { code, text, status };
}

/** The base of each interface's errors. */
export class ProducerError extends Error {
  /** An `RD_KAFKA_RESP_ERR_*` constant. */
  readonly code: k.rd_kafka_resp_err_t;
  /** An `RD_KAFKA_MSG_STATUS_*` constant: whether a failed message may be in the log. */
  readonly status: k.rd_kafka_msg_status_t;

  constructor({ code, text, status }: Failure) {
    super(text);
    this.name = new.target.name;
    this.code = code;
    this.status = status;
  }
}
