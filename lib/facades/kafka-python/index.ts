// kafka-python's producer.
export type { Data } from '../../channel/message';
export type { Headers } from '../common/checks';
export type { Conf } from '../common/conf';
export {
  IllegalStateError,
  KafkaError,
  KafkaTimeoutError,
  MessageSizeTooLargeError,
} from './errors';
export type { Metrics } from './metrics';
export type { KafkaProducerOptions, Serializer } from './options';
export { KafkaProducer } from './producer';
export type { ProducerRecord, RecordMetadata } from './record';
export type { KafkaProducerToken } from './sharing';
export type { AbstractTokenProvider } from './token-provider';
