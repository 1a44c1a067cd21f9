import {
  type Bytes,
  checkCallback,
  checkErrstr,
  checkInt32,
  checkTruth,
  copyBytes,
} from '../../base/calls/arguments';
import type {
  OauthbearerTokenRefreshCallback,
  SslCertVerifyCallback,
} from '../../base/callbacks/callbacks';
import type { Out } from '../../base/calls/cell';
import {
  invalid,
  RD_KAFKA_CONF_OK,
  type rd_kafka_conf_res_t,
  report,
} from '../../conf/state/access';
import { confs, type rd_kafka_conf_t } from '../../conf/state/conf-handles';
import { MATERIAL_BYTES_MAX } from '../../security/files';
import { readCertificates, readKey, readPkcs12 } from '../../security/pem';
import { orRefusal, Refusal } from '../../security/refusal';

/** The client's certificate, with any that link it to its CA. */
export const RD_KAFKA_CERT_PUBLIC_KEY = 0;
/** The client's private key. */
export const RD_KAFKA_CERT_PRIVATE_KEY = 1;
/** The CA certificates to trust. */
export const RD_KAFKA_CERT_CA = 2;
/** The number of certificate types. */
export const RD_KAFKA_CERT__CNT = 3;
/** What `rd_kafka_conf_set_ssl_cert` is given. */
export type rd_kafka_cert_type_t = 0 | 1 | 2;

/** A PKCS#12 store. */
export const RD_KAFKA_CERT_ENC_PKCS12 = 0;
/** Binary X.509, or a binary key. */
export const RD_KAFKA_CERT_ENC_DER = 1;
/** PEM text. */
export const RD_KAFKA_CERT_ENC_PEM = 2;
/** The number of encodings. */
export const RD_KAFKA_CERT_ENC__CNT = 3;
/** How a certificate or key is encoded. */
export type rd_kafka_cert_enc_t = 0 | 1 | 2;

const PROPERTY_BY_TYPE = ['ssl_certificate', 'ssl_key', 'ssl_ca'] as const;
const SOURCE = 'The buffer';

function fromPkcs12(type: number, bytes: Buffer, password: string): string {
  const { key, certificate, others } = readPkcs12(SOURCE, bytes, password);
  const pem = [certificate && certificate + others, key, others][type];
  if (pem !== '') return pem;
  const wanted = type === RD_KAFKA_CERT_CA ? 'CA certificate' : 'private key with its certificate';
  throw new Refusal(`${SOURCE} holds no ${wanted}`);
}

function toPem(type: number, encoding: number, bytes: Buffer | null, password: string): string {
  if (type < 0 || type >= RD_KAFKA_CERT__CNT) throw new Refusal(`Invalid certificate type ${type}`);
  if (encoding < 0 || encoding >= RD_KAFKA_CERT_ENC__CNT)
    throw new Refusal(`Invalid certificate encoding ${encoding}`);
  if (!bytes?.length) throw new Refusal(`${SOURCE} is empty`);
  if (bytes.length > MATERIAL_BYTES_MAX) throw new Refusal(`${SOURCE} exceeds 16 MiB`);
  if (encoding === RD_KAFKA_CERT_ENC_PKCS12) return fromPkcs12(type, bytes, password);
  return type === RD_KAFKA_CERT_PRIVATE_KEY
    ? readKey(SOURCE, bytes, password)
    : readCertificates(SOURCE, bytes);
}

/**
 * Sets a certificate or key from memory. If it is encrypted, set `ssl.key.password` first, also
 * for a PKCS#12 store.
 */
export function rd_kafka_conf_set_ssl_cert(
  conf: rd_kafka_conf_t,
  cert_type: rd_kafka_cert_type_t,
  cert_enc: rd_kafka_cert_enc_t,
  buffer: Bytes,
  size: number,
  errstr: Out<string> | null,
  errstr_size?: number,
): rd_kafka_conf_res_t {
  const call = 'rd_kafka_conf_set_ssl_cert';
  const state = confs.unwrap(call, 'conf', conf);
  checkInt32(call, 'cert_type', cert_type);
  checkInt32(call, 'cert_enc', cert_enc);
  const bytes = copyBytes(call, 'buffer', buffer, size);
  checkErrstr(call, errstr, errstr_size);
  const password = String(state.values.settings()['ssl.key.password']);
  const read = orRefusal(() => ({ pem: toPem(cert_type, cert_enc, bytes, password) }));
  if (typeof read === 'string') return report(invalid(read), errstr, errstr_size);
  state.certificates = { ...state.certificates, [PROPERTY_BY_TYPE[cert_type]]: read.pem };
  return RD_KAFKA_CONF_OK;
}

/**
 * Sets the callback that has the last word on brokers' certificates. It runs from the event
 * loop and in every call that waits, and a connection carries nothing until it has.
 */
export function rd_kafka_conf_set_ssl_cert_verify_cb<Opaque>(
  conf: rd_kafka_conf_t,
  ssl_cert_verify_cb: SslCertVerifyCallback<Opaque> | null,
): rd_kafka_conf_res_t {
  const call = 'rd_kafka_conf_set_ssl_cert_verify_cb';
  const { callbacks } = confs.unwrap(call, 'conf', conf);
  const callback = checkCallback(call, 'ssl_cert_verify_cb', ssl_cert_verify_cb);
  Object.assign(callbacks, { 'ssl.certificate.verify_cb': callback });
  return RD_KAFKA_CONF_OK;
}

/**
 * Sets the callback that is asked for an OAUTHBEARER token: at the start, and at 80% of each
 * token's life. It runs in every call that waits.
 */
export function rd_kafka_conf_set_oauthbearer_token_refresh_cb<Opaque>(
  conf: rd_kafka_conf_t,
  oauthbearer_token_refresh_cb: OauthbearerTokenRefreshCallback<Opaque> | null,
): void {
  const call = 'rd_kafka_conf_set_oauthbearer_token_refresh_cb';
  const name = 'oauthbearer_token_refresh_cb';
  const { callbacks } = confs.unwrap(call, 'conf', conf);
  Object.assign(callbacks, { [name]: checkCallback(call, name, oauthbearer_token_refresh_cb) });
}

/** Allows `rd_kafka_sasl_background_callbacks_enable`. */
export function rd_kafka_conf_enable_sasl_queue(
  conf: rd_kafka_conf_t,
  enable: number | boolean,
): void {
  const call = 'rd_kafka_conf_enable_sasl_queue';
  const state = confs.unwrap(call, 'conf', conf);
  state.set('enable_sasl_queue', String(checkTruth(call, 'enable', enable)));
}
