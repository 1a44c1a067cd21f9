// The producers of Progress OpenEdge's `OpenEdge.Messaging`.
export type { Data } from '../../channel/message';
export type { Headers } from '../common/checks';
export type { Conf } from '../common/conf';
export {
  MessagingError,
  MessagingErrorAbort,
  MessagingErrorFatal,
  MessagingErrorRetriable,
} from './errors';
export { type IConsumer, TopicPartitionOffset } from './offsets';
export * from './producer';
export type { ISendResponse } from './response';
export * from './transactional-producer';
