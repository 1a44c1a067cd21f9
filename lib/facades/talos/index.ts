// The producer of Xiaomi's Talos.
export type { Data } from '../../channel/message';
export type { Conf } from '../common/conf';
export {
  GalaxyTalosException,
  type Message,
  ProducerNotActiveException,
  type UserMessageCallback,
  type UserMessageResult,
} from './message';
export * from './producer';
export type { TalosProperties } from './properties';
