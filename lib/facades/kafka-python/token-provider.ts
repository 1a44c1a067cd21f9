import * as k from '../../index';
import { checkFunction, checkObject, checkText } from '../common/checks';

/** Gives OAUTHBEARER tokens. It is asked about once a minute, and should keep one that is valid. */
export interface AbstractTokenProvider {
  token(): string | Promise<string>;
  extensions?(): Record<string, string> | null | Promise<Record<string, string> | null>;
}

// A provider does not say when its token expires.
const ASSUMED_LIFETIME_MS = 60_000;

/** @internal */
export function useTokenProvider(conf: k.rd_kafka_conf_t, provider: AbstractTokenProvider): void {
  const name = 'sasl_oauth_token_provider';
  checkFunction(`${name}.token`, provider.token);
  k.rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, async (rk) => {
    const token = checkText(`The token of ${name}`, await provider.token());
    const extensions = checkObject(
      `The extensions of ${name}`,
      (await provider.extensions?.()) ?? {},
    );
    const flat = Object.entries(extensions).flat() as string[];
    const expiry = Date.now() + ASSUMED_LIFETIME_MS;
    const errstr = k.cell('');
    if (k.rd_kafka_oauthbearer_set_token(rk, token, expiry, 'unknown', flat, flat.length, errstr))
      throw new Error(errstr.value);
  });
}
