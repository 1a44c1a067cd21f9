// The options of an admin request.
import { checkErrstr, checkInt32, writeText } from '../../base/calls/arguments';
import type { Out } from '../../base/calls/cell';
import {
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import type { rd_kafka_t } from '../../base/handles/handle';
import { OpaqueType } from '../../base/calls/opaque';
import type { AdminSettings } from '../../binding/admin';
import { type Client, clientOf } from '../../client/client';

/** Options for any request. */
export const RD_KAFKA_ADMIN_OP_ANY = 0;
/** Options for `rd_kafka_CreateTopics`. */
export const RD_KAFKA_ADMIN_OP_CREATETOPICS = 1;
/** Options for `rd_kafka_DeleteTopics`. */
export const RD_KAFKA_ADMIN_OP_DELETETOPICS = 2;
/** Options for `rd_kafka_CreatePartitions`. */
export const RD_KAFKA_ADMIN_OP_CREATEPARTITIONS = 3;
/** The request that options are meant for. */
export type rd_kafka_admin_op_t = 0 | 1 | 2 | 3;

/** The timeouts and other options of admin requests. Calls that take them copy them. */
export class rd_kafka_AdminOptions_t {
  declare private readonly brand: never;
}

/** @internal */
export interface AdminOptions extends AdminSettings {
  readonly forApi: number;
  opaque: unknown;
}

const TIMEOUT_MS_MAX = 3_600_000;
const INT32_MAX = 2 ** 31 - 1;

const allOptions = new OpaqueType<rd_kafka_AdminOptions_t, AdminOptions>('rd_kafka_AdminOptions_t');

function defaultsOf({ conf }: Client, forApi: number): AdminOptions {
  const timeoutMs = conf.settings['socket.timeout.ms'];
  return {
    forApi,
    requestTimeoutMs: timeoutMs,
    operationTimeoutMs: timeoutMs,
    validateOnly: false,
    brokerId: -1,
    opaque: null,
  };
}

/** @internal Checks an options argument, which may be null, and gives a copy of what it says. */
export function copyOptions(call: string, client: Client, options: unknown): AdminOptions {
  if (options === null) return defaultsOf(client, RD_KAFKA_ADMIN_OP_ANY);
  return { ...allOptions.unwrap(call, 'options', options) };
}

/** @internal Fills `errstr`, and gives `_INVALID_ARG` if there is a flaw. */
export function refusalFor(
  flaw: string | null,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_resp_err_t {
  if (flaw === null) return RD_KAFKA_RESP_ERR_NO_ERROR;
  writeText(errstr, flaw, errstr_size);
  return RD_KAFKA_RESP_ERR__INVALID_ARG;
}

/** @internal Says so if a number is out of its range. */
export function rangeFlaw(name: string, value: number, min: number, max: number): string | null {
  return value >= min && value <= max
    ? null
    : `${name} must be from ${min} to ${max}, not ${value}`;
}

const NUMBERS = {
  request_timeout: ['requestTimeoutMs', 'timeout_ms', 0, TIMEOUT_MS_MAX],
  operation_timeout: ['operationTimeoutMs', 'timeout_ms', -1, TIMEOUT_MS_MAX],
  broker: ['brokerId', 'broker_id', 0, INT32_MAX],
} as const;

function setNumber(
  option: keyof typeof NUMBERS,
  ...[options, value, errstr, errstr_size]: Parameters<typeof rd_kafka_AdminOptions_set_broker>
): rd_kafka_resp_err_t {
  const call = `rd_kafka_AdminOptions_set_${option}`;
  const [field, name, min, max] = NUMBERS[option];
  const state = allOptions.unwrap(call, 'options', options);
  const flaw = rangeFlaw(name, checkInt32(call, name, value), min, max);
  checkErrstr(call, errstr, errstr_size);
  if (flaw === null) state[field] = value;
  return refusalFor(flaw, errstr, errstr_size);
}

/** Makes options with the defaults, or gives null for a request that is not offered. */
export function rd_kafka_AdminOptions_new(
  rk: rd_kafka_t,
  for_api: rd_kafka_admin_op_t,
): rd_kafka_AdminOptions_t | null {
  const call = 'rd_kafka_AdminOptions_new';
  const client = clientOf(call, rk);
  const forApi = checkInt32(call, 'for_api', for_api);
  if (forApi < RD_KAFKA_ADMIN_OP_ANY || forApi > RD_KAFKA_ADMIN_OP_CREATEPARTITIONS) return null;
  return allOptions.wrap(new rd_kafka_AdminOptions_t(), defaultsOf(client, forApi));
}

/** Ends the options. Requests that were made with them go on. */
export function rd_kafka_AdminOptions_destroy(options: rd_kafka_AdminOptions_t): void {
  allOptions.destroy('rd_kafka_AdminOptions_destroy', 'options', options);
}

/**
 * Limits the whole request, with finding the controller and every retry: from 0 to 3,600,000, and
 * `socket.timeout.ms` by default. Returns 0 or `_INVALID_ARG`.
 */
export function rd_kafka_AdminOptions_set_request_timeout(
  options: rd_kafka_AdminOptions_t,
  timeout_ms: number,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_resp_err_t {
  return setNumber('request_timeout', options, timeout_ms, errstr, errstr_size);
}

/**
 * Sets how long the broker may wait for the change to be complete: from -1 to 3,600,000, and
 * `socket.timeout.ms` by default. 0 and -1 stand for the request timeout. Returns 0 or
 * `_INVALID_ARG`.
 */
export function rd_kafka_AdminOptions_set_operation_timeout(
  options: rd_kafka_AdminOptions_t,
  timeout_ms: number,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_resp_err_t {
  return setNumber('operation_timeout', options, timeout_ms, errstr, errstr_size);
}

/**
 * Has the broker check the request and change nothing. Returns 0, or `_INVALID_ARG` for a number
 * other than 0 and 1, or for options that are meant for `rd_kafka_DeleteTopics`.
 */
export function rd_kafka_AdminOptions_set_validate_only(
  options: rd_kafka_AdminOptions_t,
  true_or_false: boolean | number,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_AdminOptions_set_validate_only';
  const state = allOptions.unwrap(call, 'options', options);
  const given = typeof true_or_false === 'boolean' ? Number(true_or_false) : true_or_false;
  const value = checkInt32(call, 'true_or_false', given);
  checkErrstr(call, errstr, errstr_size);
  const flaw =
    state.forApi === RD_KAFKA_ADMIN_OP_DELETETOPICS
      ? 'DeleteTopics has no validate_only'
      : rangeFlaw('true_or_false', value, 0, 1);
  if (flaw === null) state.validateOnly = value === 1;
  return refusalFor(flaw, errstr, errstr_size);
}

/** Sends requests to this broker in place of the controller. Returns 0 or `_INVALID_ARG`. */
export function rd_kafka_AdminOptions_set_broker(
  options: rd_kafka_AdminOptions_t,
  broker_id: number,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_resp_err_t {
  return setNumber('broker', options, broker_id, errstr, errstr_size);
}

/** Sets what `rd_kafka_event_opaque` gives for a result. */
export function rd_kafka_AdminOptions_set_opaque(
  options: rd_kafka_AdminOptions_t,
  ev_opaque: unknown,
): void {
  allOptions.unwrap('rd_kafka_AdminOptions_set_opaque', 'options', options).opaque = ev_opaque;
}
