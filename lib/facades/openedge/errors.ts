import * as k from '../../index';
import { type Failure, inDoubt, ProducerError, refusal } from '../../channel/failure';

/** A record or a call was refused, or failed. */
export class MessagingError extends ProducerError {}
/** The same call may be made again. */
export class MessagingErrorRetriable extends MessagingError {}
/** The transaction must be aborted. */
export class MessagingErrorAbort extends MessagingError {}
/** The producer can only be closed. */
export class MessagingErrorFatal extends MessagingError {}

/** @internal */
export function outOfTurn(text: string): MessagingError {
  return new MessagingError(refusal(k.RD_KAFKA_RESP_ERR__STATE, text));
}

/** @internal The error for a record that was refused, or failed. */
export function sendError(failure: Failure): MessagingError {
  if (failure.code === k.RD_KAFKA_RESP_ERR__FATAL) return new MessagingErrorFatal(failure);
  if (failure.code !== k.RD_KAFKA_RESP_ERR__STATE) return new MessagingError(failure);
  return outOfTurn('No transaction is open, or the open one has failed and must be aborted');
}

/** @internal Throws the error that a transactional call gave, if it gave one. */
export function raise(error: k.rd_kafka_error_t | null): void {
  if (error === null) return;
  const failure = inDoubt(k.rd_kafka_error_code(error), k.rd_kafka_error_string(error));
  if (k.rd_kafka_error_is_fatal(error)) throw new MessagingErrorFatal(failure);
  if (k.rd_kafka_error_txn_requires_abort(error)) throw new MessagingErrorAbort(failure);
  if (k.rd_kafka_error_is_retriable(error)) throw new MessagingErrorRetriable(failure);
  throw new MessagingError(failure);
}
