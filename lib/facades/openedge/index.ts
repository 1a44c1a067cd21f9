// The producers of Progress OpenEdge's `OpenEdge.Messaging`.
export type { Data, Headers } from '../common/checks';
export type { Conf } from '../common/conf';
export {
  MessagingError,
  MessagingErrorAbort,
  MessagingErrorFatal,
  MessagingErrorRetriable,
} from './errors';
export { type IConsumer, TopicPartitionOffset } from './offsets';
export * from './producer';
export * from './transactional-producer';
