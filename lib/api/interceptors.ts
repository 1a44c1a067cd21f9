// The interceptors of a handle, which its conf's `on_new` adds.
import { RD_KAFKA_RESP_ERR__STATE, type rd_kafka_resp_err_t } from '../base/errors/error-codes';
import type { rd_kafka_t } from '../base/handles/handle';
import { Ticket } from '../binding/layout';
import type {
  rd_kafka_interceptor_f_on_acknowledgement_t,
  rd_kafka_interceptor_f_on_broker_state_change_t,
  rd_kafka_interceptor_f_on_destroy_t,
  rd_kafka_interceptor_f_on_request_sent_t,
  rd_kafka_interceptor_f_on_response_received_t,
  rd_kafka_interceptor_f_on_send_t,
} from '../conf/interceptors/interceptor-types';
import { clientOf } from '../client/client';
import type { HandleChains } from '../client/interceptors/handle-chains';
import { openChains } from '../client/interceptors/install';

function add(
  rk: rd_kafka_t,
  chain: Extract<keyof HandleChains, `on_${string}`>,
  name: string,
  method: unknown,
  opaque: unknown,
): rd_kafka_resp_err_t {
  const call = `rd_kafka_interceptor_add_${chain}`;
  const client = clientOf(call, rk);
  const chains = openChains.get(client);
  if (!chains) throw new TypeError(`${call}: it may be called only from an on_new interceptor`);
  // A report goes to only one handle, so intercepting it here would take it from the owner.
  if (chain === 'on_acknowledgement' && client.reportFlags & Ticket.ToOwner)
    return RD_KAFKA_RESP_ERR__STATE;
  return chains[chain].add(call, name, method, opaque);
}

/**
 * Adds a function that runs inside every produce call, before the partitioner. Like its siblings, it
 * throws outside `on_new`, and returns `_CONFLICT` if that name and function were added before.
 */
export function rd_kafka_interceptor_add_on_send<Opaque>(
  rk: rd_kafka_t,
  ic_name: string,
  on_send: rd_kafka_interceptor_f_on_send_t<Opaque>,
  ic_opaque: Opaque,
): rd_kafka_resp_err_t {
  return add(rk, 'on_send', ic_name, on_send, ic_opaque);
}

/**
 * Adds a function that runs once for each message, however it ends, before any report callback.
 * Returns `_STATE` on an attached handle whose reports go to the owner.
 */
export function rd_kafka_interceptor_add_on_acknowledgement<Opaque>(
  rk: rd_kafka_t,
  ic_name: string,
  on_acknowledgement: rd_kafka_interceptor_f_on_acknowledgement_t<Opaque>,
  ic_opaque: Opaque,
): rd_kafka_resp_err_t {
  return add(rk, 'on_acknowledgement', ic_name, on_acknowledgement, ic_opaque);
}

/** Adds a function that runs last when the handle is destroyed. */
export function rd_kafka_interceptor_add_on_destroy<Opaque>(
  rk: rd_kafka_t,
  ic_name: string,
  on_destroy: rd_kafka_interceptor_f_on_destroy_t<Opaque>,
  ic_opaque: Opaque,
): rd_kafka_resp_err_t {
  return add(rk, 'on_destroy', ic_name, on_destroy, ic_opaque);
}

/** Adds a function that is told of each request. Its calls are queued like log lines. */
export function rd_kafka_interceptor_add_on_request_sent<Opaque>(
  rk: rd_kafka_t,
  ic_name: string,
  on_request_sent: rd_kafka_interceptor_f_on_request_sent_t<Opaque>,
  ic_opaque: Opaque,
): rd_kafka_resp_err_t {
  return add(rk, 'on_request_sent', ic_name, on_request_sent, ic_opaque);
}

/** Adds a function that is told of each response. Its calls are queued like log lines. */
export function rd_kafka_interceptor_add_on_response_received<Opaque>(
  rk: rd_kafka_t,
  ic_name: string,
  on_response_received: rd_kafka_interceptor_f_on_response_received_t<Opaque>,
  ic_opaque: Opaque,
): rd_kafka_resp_err_t {
  return add(rk, 'on_response_received', ic_name, on_response_received, ic_opaque);
}

/** Adds a function that is told of brokers' states. Its calls are queued like log lines. */
export function rd_kafka_interceptor_add_on_broker_state_change<Opaque>(
  rk: rd_kafka_t,
  ic_name: string,
  on_broker_state_change: rd_kafka_interceptor_f_on_broker_state_change_t<Opaque>,
  ic_opaque: Opaque,
): rd_kafka_resp_err_t {
  return add(rk, 'on_broker_state_change', ic_name, on_broker_state_change, ic_opaque);
}
