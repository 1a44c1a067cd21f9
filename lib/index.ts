export type { Bytes, TextSink } from './api/arguments';
export * from './api/cell';
export * from './api/errno';
export * from './api/error-codes';
export * from './api/error-text';
export {
  rd_kafka_error_code,
  rd_kafka_error_destroy,
  rd_kafka_error_is_fatal,
  rd_kafka_error_is_retriable,
  rd_kafka_error_name,
  rd_kafka_error_new,
  rd_kafka_error_string,
  type rd_kafka_error_t,
  rd_kafka_error_txn_requires_abort,
} from './api/error';
