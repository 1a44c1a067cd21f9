// Turns the library's error codes into the errors that KafkaJS gives in their place.
import * as k from '../../../index';
import type { RetryPolicy } from '../options/retry';
import {
  KafkaJSConnectionError,
  type KafkaJSError,
  KafkaJSNonRetriableError,
  KafkaJSNumberOfRetriesExceeded,
  KafkaJSProtocolError,
  KafkaJSRequestTimeoutError,
  KafkaJSSASLAuthenticationError,
  KafkaJSServerDoesNotSupportApiKey,
} from './classes';

// Where KafkaJS's name for a code is not librdkafka's.
const TYPES: Partial<Record<string, string>> = {
  INVALID_MSG: 'CORRUPT_MESSAGE',
  UNKNOWN_TOPIC_OR_PART: 'UNKNOWN_TOPIC_OR_PARTITION',
  INVALID_MSG_SIZE: 'INVALID_FETCH_SIZE',
  MSG_SIZE_TOO_LARGE: 'MESSAGE_TOO_LARGE',
  STALE_CTRL_EPOCH: 'STALE_CONTROLLER_EPOCH',
  COORDINATOR_LOAD_IN_PROGRESS: 'GROUP_LOAD_IN_PROGRESS',
  COORDINATOR_NOT_AVAILABLE: 'GROUP_COORDINATOR_NOT_AVAILABLE',
  NOT_COORDINATOR: 'NOT_COORDINATOR_FOR_GROUP',
  TOPIC_EXCEPTION: 'INVALID_TOPIC_EXCEPTION',
};

// The codes that KafkaJS calls retriable.
const RETRIABLE = new Set([
  2, 3, 5, 6, 7, 9, 13, 14, 15, 16, 19, 20, 41, 51, 56, 70, 71, 72, 74, 75, 78, 80, 83, 84, 88,
]);

// The broker's code behind one of the library's own.
const BROKER_CODES = new Map<number, k.rd_kafka_resp_err_t>([
  [k.RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC, k.RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART],
  [k.RD_KAFKA_RESP_ERR__FENCED, k.RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH],
  [k.RD_KAFKA_RESP_ERR_PRODUCER_FENCED, k.RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH],
  [k.RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD, k.RD_KAFKA_RESP_ERR_INVALID_RECORD],
]);

const CLASSES = new Map<number, new (text: string) => KafkaJSError>([
  [k.RD_KAFKA_RESP_ERR__TRANSPORT, KafkaJSConnectionError],
  [k.RD_KAFKA_RESP_ERR__RESOLVE, KafkaJSConnectionError],
  [k.RD_KAFKA_RESP_ERR__SSL, KafkaJSConnectionError],
  [k.RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN, KafkaJSConnectionError],
  [k.RD_KAFKA_RESP_ERR__TIMED_OUT, KafkaJSRequestTimeoutError],
  [k.RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE, KafkaJSRequestTimeoutError],
  [k.RD_KAFKA_RESP_ERR__MSG_TIMED_OUT, KafkaJSRequestTimeoutError],
  [k.RD_KAFKA_RESP_ERR__AUTHENTICATION, KafkaJSSASLAuthenticationError],
  [k.RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE, KafkaJSServerDoesNotSupportApiKey],
]);

/** @internal */
export function errorOf(given: k.rd_kafka_resp_err_t, message: string): KafkaJSError {
  const code = BROKER_CODES.get(given) ?? given;
  if (code < k.RD_KAFKA_RESP_ERR_UNKNOWN)
    return new (CLASSES.get(code) ?? KafkaJSNonRetriableError)(message);
  const name = k.rd_kafka_err2name(code);
  const type = TYPES[name] ?? name;
  return new KafkaJSProtocolError({ message, type, code, retriable: RETRIABLE.has(code) });
}

/** @internal The error of a call that is given up on: one that is retriable has had its retries. */
export function afterRetries(error: KafkaJSError, retry: RetryPolicy): KafkaJSError {
  if (!error.retriable) return error;
  const details = { retryCount: retry.retries, retryTime: retry.waitMs(retry.retries) };
  return new KafkaJSNumberOfRetriesExceeded(error, details);
}

/** @internal KafkaJS's form of an exception from a check or from the caller's own code. */
export function nonRetriable(cause: unknown): KafkaJSNonRetriableError {
  if (cause instanceof KafkaJSNonRetriableError) return cause;
  const { message } = Object(cause) as Partial<Error>;
  return new KafkaJSNonRetriableError(message ?? String(cause), { cause });
}
