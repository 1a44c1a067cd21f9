// KafkaJS's producer.
export type { Conf } from '../common/conf';
export * from './errors';
export type {
  ConnectEvent,
  DisconnectEvent,
  InstrumentationEvent,
  ProducerEvents,
  RemoveInstrumentationEventListener,
  RequestEvent,
  RequestTimeoutEvent,
} from './events';
export { Kafka } from './kafka';
export {
  type logCreator,
  type LogEntry,
  type Logger,
  type LoggerEntryContent,
  logLevel,
} from './logger';
export type { BrokersFunction, KafkaConfig, ProducerConfig } from './options';
export {
  type ICustomPartitioner,
  type PartitionerArgs,
  Partitioners,
  type PartitionMetadata,
} from './partitioners';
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
} from './records';
export type { RetryOptions } from './retry';
export type { OauthbearerProviderResponse, SASLMechanism, SASLOptions } from './security';
export type { Offsets, PartitionOffset, TopicOffsets, Transaction } from './transaction';
