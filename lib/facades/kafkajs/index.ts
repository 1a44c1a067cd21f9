// KafkaJS's producer.
export type { Conf } from '../common/conf';
export * from './errors/classes';
export type {
  ConnectEvent,
  DisconnectEvent,
  InstrumentationEvent,
  ProducerEvents,
  RemoveInstrumentationEventListener,
  RequestEvent,
  RequestQueueSizeEvent,
  RequestTimeoutEvent,
} from './monitoring/events';
export { Kafka } from './kafka';
export {
  type logCreator,
  type LogEntry,
  type Logger,
  type LoggerEntryContent,
  logLevel,
} from './monitoring/logger';
export type { BrokersFunction, KafkaConfig } from './options/client';
export type { ProducerConfig } from './options/producer';
export {
  type ICustomPartitioner,
  type PartitionerArgs,
  Partitioners,
  type PartitionMetadata,
} from './messages/partitioners';
export type { Producer } from './producer';
export {
  CompressionCodecs,
  CompressionTypes,
  type IHeaders,
  type Message,
  type ProducerBatch,
  type ProducerRecord,
  type RecordMetadata,
  type Sender,
  type TopicMessages,
} from './messages/records';
export type { RetryOptions } from './options/retry';
export type { OauthbearerProviderResponse, SASLMechanism, SASLOptions } from './options/security';
export type { Offsets, PartitionOffset, TopicOffsets, Transaction } from './session/transaction';
