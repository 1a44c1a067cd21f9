// The functions that an interceptor is made of. A result other than 0 is logged, as is a throw.
import type { Cell } from '../../base/calls/cell';
import type { rd_kafka_resp_err_t } from '../../base/errors/error-codes';
import type { rd_kafka_t } from '../../base/handles/handle';
import type { rd_kafka_message_t } from '../../base/messages/message';
import type { rd_kafka_conf_res_t } from '../state/access';
import type { rd_kafka_conf_t } from '../state/conf-handles';

/** Takes or refuses a property, or passes it on with `RD_KAFKA_CONF_UNKNOWN`. It sees secrets. */
export type rd_kafka_interceptor_f_on_conf_set_t<Opaque = unknown> = (
  conf: rd_kafka_conf_t,
  name: string,
  val: string | null,
  errstr: Cell<string>,
  errstr_size: number,
  ic_opaque: Opaque,
) => rd_kafka_conf_res_t;

/** A conf was copied. The copy has no interceptors but those that are added here. */
export type rd_kafka_interceptor_f_on_conf_dup_t<Opaque = unknown> = (
  new_conf: rd_kafka_conf_t,
  old_conf: rd_kafka_conf_t,
  filter_cnt: number,
  filter: readonly string[] | null,
  ic_opaque: Opaque,
) => rd_kafka_resp_err_t;

/** A conf's use has ended. */
export type rd_kafka_interceptor_f_on_conf_destroy_t<Opaque = unknown> = (
  ic_opaque: Opaque,
) => rd_kafka_resp_err_t;

/** A handle is being made. Only here can `rd_kafka_interceptor_add_on_*` be called. */
export type rd_kafka_interceptor_f_on_new_t<Opaque = unknown> = (
  rk: rd_kafka_t,
  conf: rd_kafka_conf_t,
  ic_opaque: Opaque,
  errstr: Cell<string>,
  errstr_size: number,
) => rd_kafka_resp_err_t;

/** A handle has been destroyed, and every message of it acknowledged. */
export type rd_kafka_interceptor_f_on_destroy_t<Opaque = unknown> = (
  rk: rd_kafka_t,
  ic_opaque: Opaque,
) => rd_kafka_resp_err_t;

/** A message is about to be queued. Its headers may be edited, and nothing else. */
export type rd_kafka_interceptor_f_on_send_t<Opaque = unknown> = (
  rk: rd_kafka_t,
  rkmessage: rd_kafka_message_t,
  ic_opaque: Opaque,
) => rd_kafka_resp_err_t;

/** A message was delivered, failed or was refused. `rkmessage` is the object that `on_send` got. */
export type rd_kafka_interceptor_f_on_acknowledgement_t<Opaque = unknown> = (
  rk: rd_kafka_t,
  rkmessage: rd_kafka_message_t,
  ic_opaque: Opaque,
) => rd_kafka_resp_err_t;

/** A request of `size` bytes was written to a broker's connection. `sockfd` is -1. */
export type rd_kafka_interceptor_f_on_request_sent_t<Opaque = unknown> = (
  rk: rd_kafka_t,
  sockfd: number,
  brokername: string,
  brokerid: number,
  ApiKey: number,
  ApiVersion: number,
  CorrId: number,
  size: number,
  ic_opaque: Opaque,
) => rd_kafka_resp_err_t;

/** A response came after `rtt` microseconds; or none will, and `size` is 0 and `rtt` -1. */
export type rd_kafka_interceptor_f_on_response_received_t<Opaque = unknown> = (
  rk: rd_kafka_t,
  sockfd: number,
  brokername: string,
  brokerid: number,
  ApiKey: number,
  ApiVersion: number,
  CorrId: number,
  size: number,
  rtt: number,
  err: rd_kafka_resp_err_t,
  ic_opaque: Opaque,
) => rd_kafka_resp_err_t;

/** A broker became known, or its state changed. States are named as in the statistics. */
export type rd_kafka_interceptor_f_on_broker_state_change_t<Opaque = unknown> = (
  rk: rd_kafka_t,
  broker_id: number,
  secproto: string,
  name: string,
  port: number,
  state: string,
  ic_opaque: Opaque,
) => rd_kafka_resp_err_t;
