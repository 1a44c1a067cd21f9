import * as k from '../../index';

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

/** @internal What the rejection of an awaited send says. */
export function failureOf(rk: k.rd_kafka_t, rejection: unknown): Failure {
  const {
    code = k.RD_KAFKA_RESP_ERR__FAIL,
    status = k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED,
    message = '',
  } = rejection as Partial<k.rd_kafka_produce_error_t>;
  const text = k.cell(message);
  if (code === k.RD_KAFKA_RESP_ERR__FATAL) k.rd_kafka_fatal_error(rk, text);
  return { code, text: text.value, status };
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
