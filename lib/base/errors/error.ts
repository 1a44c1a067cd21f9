import { format } from 'node:util';
import { checkInt32, checkStringOrNull, wrongType } from '../calls/arguments';
import { RD_KAFKA_RESP_ERR_NO_ERROR, type rd_kafka_resp_err_t } from './error-codes';
import { rd_kafka_err2name, rd_kafka_err2str } from './error-text';

/** What a caller can do about an error. */
export interface ErrorFlags {
  readonly fatal?: boolean;
  readonly retriable?: boolean;
  readonly txnRequiresAbort?: boolean;
}

/** A failure, read with `rd_kafka_error_code` and its siblings. Success is `null`. */
export class rd_kafka_error_t {
  declare private readonly brand: never;

  /** @internal */
  constructor(
    /** @internal */ readonly code: rd_kafka_resp_err_t,
    /** @internal */ readonly text: string,
    /** @internal */ readonly flags: ErrorFlags,
  ) {}
}

/** Makes an error. Without a text it takes the code's. */
export function newError(
  code: rd_kafka_resp_err_t,
  text = '',
  flags: ErrorFlags = {},
): rd_kafka_error_t {
  return new rd_kafka_error_t(code, text || rd_kafka_err2str(code), flags);
}

function checkError(call: string, error: unknown): rd_kafka_error_t | null {
  if (error === null || error instanceof rd_kafka_error_t) return error;
  throw wrongType(call, 'error', 'an rd_kafka_error_t or null', error);
}

/** Makes an error. `fmt` is expanded by `util.format`; with `null` the text is the code's. */
export function rd_kafka_error_new(
  code: rd_kafka_resp_err_t,
  fmt: string | null,
  ...args: unknown[]
): rd_kafka_error_t {
  checkInt32('rd_kafka_error_new', 'code', code);
  checkStringOrNull('rd_kafka_error_new', 'fmt', fmt);
  return newError(code, fmt === null ? '' : format(fmt, ...args));
}

/** The error's code; 0 for `null`. */
export function rd_kafka_error_code(error: rd_kafka_error_t | null): rd_kafka_resp_err_t {
  return checkError('rd_kafka_error_code', error)?.code ?? RD_KAFKA_RESP_ERR_NO_ERROR;
}

/** The name of the error's code; empty for `null`. */
export function rd_kafka_error_name(error: rd_kafka_error_t | null): string {
  const checked = checkError('rd_kafka_error_name', error);
  return checked ? rd_kafka_err2name(checked.code) : '';
}

/** The error's text; empty for `null`. */
export function rd_kafka_error_string(error: rd_kafka_error_t | null): string {
  return checkError('rd_kafka_error_string', error)?.text ?? '';
}

/** 1 if the producer can no longer be used. */
export function rd_kafka_error_is_fatal(error: rd_kafka_error_t | null): 0 | 1 {
  return checkError('rd_kafka_error_is_fatal', error)?.flags.fatal ? 1 : 0;
}

/** 1 if the same call may be made again. */
export function rd_kafka_error_is_retriable(error: rd_kafka_error_t | null): 0 | 1 {
  return checkError('rd_kafka_error_is_retriable', error)?.flags.retriable ? 1 : 0;
}

/** 1 if the transaction must be aborted before another can begin. */
export function rd_kafka_error_txn_requires_abort(error: rd_kafka_error_t | null): 0 | 1 {
  return checkError('rd_kafka_error_txn_requires_abort', error)?.flags.txnRequiresAbort ? 1 : 0;
}

/** Does nothing: an error holds no resource. */
export function rd_kafka_error_destroy(error: rd_kafka_error_t | null): void {
  checkError('rd_kafka_error_destroy', error);
}
