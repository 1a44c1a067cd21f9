// What native/binding/admin_exports.cpp adds to the addon.
import type { rd_kafka_resp_err_t } from '../base/errors/error-codes';
import { addon, type Port } from './addon';

/** What a request says of one topic. Each kind of request reads the fields that it needs. */
export interface TopicChange {
  readonly name: string;
  readonly partitionCount?: number;
  readonly replicaCount?: number;
  /** The brokers of each new partition. */
  readonly assignments?: readonly (readonly number[])[];
  readonly configs?: readonly { name: string; value: string | null }[];
}

/** How a request is made. */
export interface AdminSettings {
  requestTimeoutMs: number;
  operationTimeoutMs: number;
  validateOnly: boolean;
  /** -1 for the controller. */
  brokerId: number;
}

/** A request's outcome: an error for the whole request, or else a result for each topic. */
export type AdminAnswer = [
  code: rd_kafka_resp_err_t,
  text: string,
  topics: [name: string, code: rd_kafka_resp_err_t, text: string][],
];

/** The calls that start a request. Each gives its id. */
export type AdminCall = 'createTopics' | 'createPartitions' | 'deleteTopics';

type Start = (port: Port, topics: readonly TopicChange[], settings: AdminSettings) => number;

interface AdminAddon extends Record<AdminCall, Start> {
  takeAdminResults(port: Port): [id: number, ...AdminAnswer][];
  withdrawAdmin(port: Port, id: number): void;
}

/** The loaded binary's calls for topic administration. */
export const adminAddon = addon as typeof addon & AdminAddon;
