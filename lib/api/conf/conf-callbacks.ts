import { checkCallback } from '../../base/calls/arguments';
import type {
  ConfCallbacks,
  DrCallback,
  DrMsgCallback,
  ErrorCallback,
  LogCallback,
  StatsCallback,
  ThrottleCallback,
} from '../../base/callbacks/callbacks';
import { confs, type rd_kafka_conf_t } from '../../conf/state/conf-handles';

function setCallback(conf: rd_kafka_conf_t, name: keyof ConfCallbacks, callback: unknown): void {
  const call = `rd_kafka_conf_set_${name}`;
  const { callbacks } = confs.unwrap(call, 'conf', conf);
  Object.assign(callbacks, { [name]: checkCallback(call, name, callback) });
}

/** Sets the delivery report callback. With one set, the producer must be polled. */
export function rd_kafka_conf_set_dr_msg_cb<Opaque, MsgOpaque = unknown>(
  conf: rd_kafka_conf_t,
  dr_msg_cb: DrMsgCallback<Opaque, MsgOpaque> | null,
): void {
  setCallback(conf, 'dr_msg_cb', dr_msg_cb);
}

/** Sets the older delivery report callback, which runs only if there is no `dr_msg_cb`. */
export function rd_kafka_conf_set_dr_cb<Opaque, MsgOpaque>(
  conf: rd_kafka_conf_t,
  dr_cb: DrCallback<Opaque, MsgOpaque> | null,
): void {
  setCallback(conf, 'dr_cb', dr_cb);
}

/** Sets the callback for errors of the client as a whole. Without one they are logged. */
export function rd_kafka_conf_set_error_cb<Opaque>(
  conf: rd_kafka_conf_t,
  error_cb: ErrorCallback<Opaque> | null,
): void {
  setCallback(conf, 'error_cb', error_cb);
}

/** Sends log lines to a callback instead of standard error. `null` silences them. */
export function rd_kafka_conf_set_log_cb(conf: rd_kafka_conf_t, log_cb: LogCallback | null): void {
  setCallback(conf, 'log_cb', log_cb);
}

/** Sets the callback that gets statistics every `statistics.interval.ms`. */
export function rd_kafka_conf_set_stats_cb<Opaque>(
  conf: rd_kafka_conf_t,
  stats_cb: StatsCallback<Opaque> | null,
): void {
  setCallback(conf, 'stats_cb', stats_cb);
}

/** Sets the callback that is told when a broker throttles the producer. */
export function rd_kafka_conf_set_throttle_cb<Opaque>(
  conf: rd_kafka_conf_t,
  throttle_cb: ThrottleCallback<Opaque> | null,
): void {
  setCallback(conf, 'throttle_cb', throttle_cb);
}
