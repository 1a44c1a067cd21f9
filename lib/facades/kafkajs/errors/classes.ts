// The classes that a KafkaJS producer's program can meet, with KafkaJS's ancestry.
import type * as k from '../../../index';

/** The base of every error. */
export class KafkaJSError extends Error {
  override name = 'KafkaJSError';
  readonly retriable: boolean;
  /** On the error of a send: whether any of its messages may be in the log all the same. */
  declare readonly status?: k.rd_kafka_msg_status_t;

  constructor(what: Error | string, details: { retriable?: boolean; cause?: unknown } = {}) {
    const { retriable = true, cause } = details;
    super(typeof what === 'string' ? what : what.message, cause === undefined ? {} : { cause });
    this.retriable = retriable;
  }
}

/** Repeating the call will not help. */
export class KafkaJSNonRetriableError extends KafkaJSError {
  override name = 'KafkaJSNonRetriableError';

  constructor(what: Error | string, { cause }: { cause?: unknown } = {}) {
    super(what, { retriable: false, cause });
  }
}

/** A broker's refusal, with Kafka's number for it and KafkaJS's name. */
export class KafkaJSProtocolError extends KafkaJSError {
  override name = 'KafkaJSProtocolError';
  readonly type: string;
  readonly code: number;

  constructor(refusal: { message: string; type: string; code: number; retriable?: boolean }) {
    super(refusal.message, { retriable: refusal.retriable });
    this.type = refusal.type;
    this.code = refusal.code;
  }
}

/** The retries, or the time for them, ran out. `cause` is the last error. */
export class KafkaJSNumberOfRetriesExceeded extends KafkaJSNonRetriableError {
  override name = 'KafkaJSNumberOfRetriesExceeded';
  readonly retryCount: number;
  readonly retryTime: number;

  constructor(cause: Error, details: { retryCount: number; retryTime: number }) {
    super(cause, { cause });
    this.retryCount = details.retryCount;
    this.retryTime = details.retryTime;
  }
}

/** No broker could be reached. */
export class KafkaJSConnectionError extends KafkaJSError {
  override name = 'KafkaJSConnectionError';
}

/** A broker did not answer in time. */
export class KafkaJSRequestTimeoutError extends KafkaJSError {
  override name = 'KafkaJSRequestTimeoutError';
}

/** The login was refused, or there was no token for it. */
export class KafkaJSSASLAuthenticationError extends KafkaJSNonRetriableError {
  override name = 'KafkaJSSASLAuthenticationError';
}

/** The broker is too old for the call. */
export class KafkaJSServerDoesNotSupportApiKey extends KafkaJSNonRetriableError {
  override name = 'KafkaJSServerDoesNotSupportApiKey';
}

/** A part of KafkaJS that this package does not have. */
export class KafkaJSNotImplemented extends KafkaJSNonRetriableError {
  override name = 'KafkaJSNotImplemented';
}

/** Never thrown here. It lets a program's `instanceof` stand. */
export class KafkaJSConnectionClosedError extends KafkaJSConnectionError {
  override name = 'KafkaJSConnectionClosedError';
}

/** Never thrown here. */
export class KafkaJSBrokerNotFound extends KafkaJSError {
  override name = 'KafkaJSBrokerNotFound';
}

/** Never thrown here. */
export class KafkaJSNoBrokerAvailableError extends KafkaJSError {
  override name = 'KafkaJSNoBrokerAvailableError';
}

/** Never thrown here. */
export class KafkaJSMetadataNotLoaded extends KafkaJSError {
  override name = 'KafkaJSMetadataNotLoaded';
}

/** Never thrown here. */
export class KafkaJSTopicMetadataNotLoaded extends KafkaJSMetadataNotLoaded {
  override name = 'KafkaJSTopicMetadataNotLoaded';
}

/** Never thrown here. */
export class KafkaJSGroupCoordinatorNotFound extends KafkaJSNonRetriableError {
  override name = 'KafkaJSGroupCoordinatorNotFound';
}

/** Never thrown here. */
export class KafkaJSTimeout extends KafkaJSNonRetriableError {
  override name = 'KafkaJSTimeout';
}

/** Never thrown here. */
export class KafkaJSLockTimeout extends KafkaJSTimeout {
  override name = 'KafkaJSLockTimeout';
}
