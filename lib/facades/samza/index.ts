// Apache Samza's producer interface.
export type { Data } from '../../channel/message';
export type { Conf } from '../common/conf';
export * from './envelope';
export type { PartitionKey } from './partition-key';
export * from './producer';
