import * as k from '../../index';

/** @internal */
export interface Token {
  readonly value: string;
  readonly extensions: Readonly<Record<string, unknown>>;
}

// The interfaces' providers do not say when a token expires.
const ASSUMED_LIFETIME_MS = 60_000;

/** @internal Has `fetchToken` asked for an OAUTHBEARER token about once a minute. */
export function useTokens(conf: k.rd_kafka_conf_t, fetchToken: () => Promise<Token>): void {
  k.rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, async (rk) => {
    const { value, extensions } = await fetchToken();
    const flat = Object.entries(extensions).flat() as string[];
    const expiry = Date.now() + ASSUMED_LIFETIME_MS;
    const errstr = k.cell('');
    if (k.rd_kafka_oauthbearer_set_token(rk, value, expiry, 'unknown', flat, flat.length, errstr))
      throw new Error(errstr.value);
  });
}
