import * as k from '../../index';
import { type Failure, ProducerError } from '../../channel/failure';

/** A record or a call failed. */
export class KafkaError extends ProducerError {}
/** Time ran out: for room in the buffer, a delivery, a flush or metadata. */
export class KafkaTimeoutError extends KafkaError {}
/** The record is larger than `max_request_size` or `buffer_memory`, or than the broker allows. */
export class MessageSizeTooLargeError extends KafkaError {}
/** The producer is closed, or the one that it is attached to. */
export class IllegalStateError extends KafkaError {}

const CLASSES = new Map<number, typeof KafkaError>([
  [k.RD_KAFKA_RESP_ERR__TIMED_OUT, KafkaTimeoutError],
  [k.RD_KAFKA_RESP_ERR__MSG_TIMED_OUT, KafkaTimeoutError],
  [k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, MessageSizeTooLargeError],
  [k.RD_KAFKA_RESP_ERR__STATE, IllegalStateError],
  [k.RD_KAFKA_RESP_ERR__DESTROY, IllegalStateError],
]);

/** @internal */
export function errorOf(failure: Failure): KafkaError {
  return new (CLASSES.get(failure.code) ?? KafkaError)(failure);
}
