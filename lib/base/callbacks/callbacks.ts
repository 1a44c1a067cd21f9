import type { Cell } from '../calls/cell';
import type { rd_kafka_resp_err_t } from '../errors/error-codes';
import type { rd_kafka_event_t } from '../handles/event-handle';
import type { rd_kafka_t } from '../handles/handle';
import type { rd_kafka_message_t } from '../messages/message';
import type { rd_kafka_topic_t } from '../handles/topic-handle';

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
export type DrMsgCallback<Opaque = unknown, MsgOpaque = unknown> = (
  rk: rd_kafka_t,
  rkmessage: rd_kafka_message_t<MsgOpaque>,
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

/** An event from the background queue. */
export type BackgroundEventCallback<Opaque = unknown> = (
  rk: rd_kafka_t,
  rkev: rd_kafka_event_t,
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

/**
 * Must call `rd_kafka_oauthbearer_set_token` or `_set_token_failure`, now or later. A throw or a
 * rejected promise counts as a failure.
 */
export type OauthbearerTokenRefreshCallback<Opaque = unknown> = (
  rk: rd_kafka_t,
  oauthbearer_config: string | null,
  opaque: Opaque,
) => unknown;

/**
 * Judges one certificate of a broker's chain, given as DER. It returns 1 to accept, and must then
 * also set a nonzero `x509_error` to 0. Depth 0 is the broker's own certificate.
 */
export type SslCertVerifyCallback<Opaque = unknown> = (
  rk: rd_kafka_t,
  broker_name: string,
  broker_id: number,
  x509_error: Cell<number>,
  depth: number,
  buf: Buffer,
  size: number,
  errstr: Cell<string>,
  errstr_size: number,
  opaque: Opaque,
) => number | boolean;

/** A conf's callbacks. One that was never set is absent; a `log_cb` of null silences logging. */
export interface ConfCallbacks {
  background_event_cb?: BackgroundEventCallback | null;
  dr_cb?: DrCallback | null;
  dr_msg_cb?: DrMsgCallback | null;
  error_cb?: ErrorCallback | null;
  log_cb?: LogCallback | null;
  oauthbearer_token_refresh_cb?: OauthbearerTokenRefreshCallback | null;
  'ssl.certificate.verify_cb'?: SslCertVerifyCallback | null;
  stats_cb?: StatsCallback | null;
  throttle_cb?: ThrottleCallback | null;
}
