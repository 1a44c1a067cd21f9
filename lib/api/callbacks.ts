import type { rd_kafka_resp_err_t } from './error-codes';
import type { rd_kafka_t } from './handle';
import type { rd_kafka_message_t } from './message';
import type { rd_kafka_topic_t } from './topic';

/** The older form of a delivery report. */
export type DrCallback<Opaque = unknown, MsgOpaque = unknown> = (
  rk: rd_kafka_t,
  payload: Buffer | null,
  len: number,
  err: rd_kafka_resp_err_t,
  opaque: Opaque,
  msg_opaque: MsgOpaque,
) => void;

/** A delivery report: runs once for each accepted message. */
export type DrMsgCallback<Opaque = unknown> = (
  rk: rd_kafka_t,
  rkmessage: rd_kafka_message_t,
  opaque: Opaque,
) => void;

/** An error of the client as a whole. All but `_FATAL` are recovered from. */
export type ErrorCallback<Opaque = unknown> = (
  rk: rd_kafka_t,
  err: rd_kafka_resp_err_t,
  reason: string,
  opaque: Opaque,
) => void;

/** One log line, with its syslog level and facility. */
export type LogCallback = (rk: rd_kafka_t, level: number, fac: string, buf: string) => void;

/** Statistics as JSON. The result is ignored. */
export type StatsCallback<Opaque = unknown> = (
  rk: rd_kafka_t,
  json: string,
  json_len: number,
  opaque: Opaque,
) => unknown;

/** A broker throttled a request, or stopped doing so. */
export type ThrottleCallback<Opaque = unknown> = (
  rk: rd_kafka_t,
  broker_name: string,
  broker_id: number,
  throttle_time_ms: number,
  opaque: Opaque,
) => void;

/** Picks a message's partition, from 0 to `partition_cnt - 1`. */
export type PartitionerCallback<TopicOpaque = unknown, MsgOpaque = unknown> = (
  rkt: rd_kafka_topic_t,
  keydata: Buffer | null,
  keylen: number,
  partition_cnt: number,
  rkt_opaque: TopicOpaque,
  msg_opaque: MsgOpaque,
) => number;

/** A conf's callbacks. One that was never set is absent; a `log_cb` of null silences logging. */
export interface ConfCallbacks {
  dr_cb?: DrCallback | null;
  dr_msg_cb?: DrMsgCallback | null;
  error_cb?: ErrorCallback | null;
  log_cb?: LogCallback | null;
  stats_cb?: StatsCallback | null;
  throttle_cb?: ThrottleCallback | null;
}
