import type { rd_kafka_resp_err_t } from '../../base/errors/error-codes';
import { ConfChains } from '../../conf/interceptors/conf-chains';
import { confs, type rd_kafka_conf_t } from '../../conf/state/conf-handles';
import type {
  rd_kafka_interceptor_f_on_conf_destroy_t,
  rd_kafka_interceptor_f_on_conf_dup_t,
  rd_kafka_interceptor_f_on_conf_set_t,
  rd_kafka_interceptor_f_on_new_t,
} from '../../conf/interceptors/interceptor-types';

function add(
  conf: rd_kafka_conf_t,
  chain: Extract<keyof ConfChains, `on_${string}`>,
  name: string,
  method: unknown,
  opaque: unknown,
): rd_kafka_resp_err_t {
  const call = `rd_kafka_conf_interceptor_add_${chain}`;
  return ConfChains.of(confs.unwrap(call, 'conf', conf))[chain].add(call, name, method, opaque);
}

/**
 * Adds a function that `rd_kafka_new` and `rd_kafka_attach` call with each handle made from `conf`.
 * Like its siblings, it returns `_CONFLICT` if that name and function were added before.
 */
export function rd_kafka_conf_interceptor_add_on_new<Opaque>(
  conf: rd_kafka_conf_t,
  ic_name: string,
  on_new: rd_kafka_interceptor_f_on_new_t<Opaque>,
  ic_opaque: Opaque,
): rd_kafka_resp_err_t {
  return add(conf, 'on_new', ic_name, on_new, ic_opaque);
}

/** Adds a function that `rd_kafka_conf_set` asks before it looks at a property itself. */
export function rd_kafka_conf_interceptor_add_on_conf_set<Opaque>(
  conf: rd_kafka_conf_t,
  ic_name: string,
  on_conf_set: rd_kafka_interceptor_f_on_conf_set_t<Opaque>,
  ic_opaque: Opaque,
): rd_kafka_resp_err_t {
  return add(conf, 'on_conf_set', ic_name, on_conf_set, ic_opaque);
}

/** Adds a function that `rd_kafka_conf_dup` and `rd_kafka_conf_dup_filter` call with the copy. */
export function rd_kafka_conf_interceptor_add_on_conf_dup<Opaque>(
  conf: rd_kafka_conf_t,
  ic_name: string,
  on_conf_dup: rd_kafka_interceptor_f_on_conf_dup_t<Opaque>,
  ic_opaque: Opaque,
): rd_kafka_resp_err_t {
  return add(conf, 'on_conf_dup', ic_name, on_conf_dup, ic_opaque);
}

/**
 * Adds a function that runs once: when the last handle made from `conf` is destroyed, or in
 * `rd_kafka_conf_destroy` if there is none. It may be added more than once.
 */
export function rd_kafka_conf_interceptor_add_on_conf_destroy<Opaque>(
  conf: rd_kafka_conf_t,
  ic_name: string,
  on_conf_destroy: rd_kafka_interceptor_f_on_conf_destroy_t<Opaque>,
  ic_opaque: Opaque,
): rd_kafka_resp_err_t {
  return add(conf, 'on_conf_destroy', ic_name, on_conf_destroy, ic_opaque);
}
