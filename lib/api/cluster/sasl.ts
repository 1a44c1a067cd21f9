// The calls that give a running producer its SASL credentials.
import {
  checkArray,
  checkErrstr,
  checkInt64,
  checkString,
  checkStringOrNull,
  writeText,
} from '../../base/calls/arguments';
import type { Out } from '../../base/calls/cell';
import { newError, type rd_kafka_error_t } from '../../base/errors/error';
import {
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR__NOT_CONFIGURED,
  RD_KAFKA_RESP_ERR__STATE,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import type { rd_kafka_t } from '../../base/handles/handle';
import { mechanismOf } from '../../conf/resolve/resolve-security';
import { native } from '../../security/native';
import { orRefusal } from '../../security/refusal';
import { type Extension, setToken } from '../../security/token';
import { clientOf } from '../../client/client';

/**
 * Sets the OAUTHBEARER token that later logins present. `md_lifetime_ms` is its expiry in
 * milliseconds since 1970, and `extensions` holds names and values in turn.
 *
 * Returns 0, `_INVALID_ARG`, or `_STATE` if the mechanism is another, with the cause in `errstr`.
 */
export function rd_kafka_oauthbearer_set_token(
  rk: rd_kafka_t,
  token_value: string,
  md_lifetime_ms: number | bigint,
  md_principal_name: string,
  extensions: readonly string[] | null,
  extension_size: number,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_oauthbearer_set_token';
  const { conf, producerNumber } = clientOf(call, rk);
  const value = checkString(call, 'token_value', token_value);
  const expiryMs = checkInt64(call, 'md_lifetime_ms', md_lifetime_ms);
  const principal = checkString(call, 'md_principal_name', md_principal_name);
  const flat = Array.from(
    checkArray(call, 'extensions', extensions ?? [], extension_size),
    (text) => checkString(call, 'each extension', text),
  );
  checkErrstr(call, errstr, errstr_size);
  if (mechanismOf(conf.settings) !== 'OAUTHBEARER') {
    writeText(errstr, 'The producer does not use SASL OAUTHBEARER', errstr_size);
    return RD_KAFKA_RESP_ERR__STATE;
  }
  const refusal = orRefusal(() => {
    if (flat.length % 2 !== 0) return 'extension_size must be even: it counts names and values';
    const pairs = Array.from({ length: flat.length / 2 }, (_, index): Extension => [
      flat[2 * index],
      flat[2 * index + 1],
    ]);
    setToken(producerNumber, { value, expiryMs, principal, extensions: pairs });
    return undefined;
  });
  if (refusal === undefined) return RD_KAFKA_RESP_ERR_NO_ERROR;
  writeText(errstr, refusal, errstr_size);
  return RD_KAFKA_RESP_ERR__INVALID_ARG;
}

/**
 * Says that no token could be had. The error callback gets `errstr`, and the refresh is tried again.
 * Returns 0, `_INVALID_ARG` for an empty text, or `_STATE` if the mechanism is another.
 */
export function rd_kafka_oauthbearer_set_token_failure(
  rk: rd_kafka_t,
  errstr: string | null,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_oauthbearer_set_token_failure';
  const { conf, producerNumber } = clientOf(call, rk);
  checkStringOrNull(call, 'errstr', errstr);
  if (mechanismOf(conf.settings) !== 'OAUTHBEARER') return RD_KAFKA_RESP_ERR__STATE;
  if (!errstr) return RD_KAFKA_RESP_ERR__INVALID_ARG;
  native.failToken(producerNumber, errstr);
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/**
 * Replaces the user name and password of later PLAIN and SCRAM logins. Open connections go on as
 * they are, and other mechanisms are not affected. Gives `_STATE` if the conf left out
 * `security.protocol`, as the producer then never logs in.
 */
export function rd_kafka_sasl_set_credentials(
  rk: rd_kafka_t,
  username: string | null,
  password: string | null,
): rd_kafka_error_t | null {
  const call = 'rd_kafka_sasl_set_credentials';
  const { conf, producerNumber } = clientOf(call, rk);
  checkStringOrNull(call, 'username', username);
  checkStringOrNull(call, 'password', password);
  if (!username || !password)
    return newError(RD_KAFKA_RESP_ERR__INVALID_ARG, 'A user name and a password are needed');
  if ((username + password).includes('\0'))
    return newError(RD_KAFKA_RESP_ERR__INVALID_ARG, 'Credentials cannot hold a NUL character');
  if (!conf.explicit.includes('security.protocol'))
    return newError(RD_KAFKA_RESP_ERR__STATE, 'There is no login: `security.protocol` is not set');
  if (mechanismOf(conf.settings) !== 'OAUTHBEARER')
    native.setPassword(producerNumber, username, password);
  return null;
}

/**
 * Makes the token refresh callback run from the event loop too, with no polling. Gives
 * `_NOT_CONFIGURED` unless the conf had `rd_kafka_conf_enable_sasl_queue`.
 */
export function rd_kafka_sasl_background_callbacks_enable(rk: rd_kafka_t): rd_kafka_error_t | null {
  const client = clientOf('rd_kafka_sasl_background_callbacks_enable', rk);
  if (!client.conf.saslQueue) {
    const text = 'There is no SASL queue: call rd_kafka_conf_enable_sasl_queue first';
    return newError(RD_KAFKA_RESP_ERR__NOT_CONFIGURED, text);
  }
  client.refreshTokensInBackground();
  return null;
}
