import type * as k from '../../index';
import { checkFunction, checkObject, checkText } from '../common/checks';
import { useTokens } from '../common/tokens';

/** Gives OAUTHBEARER tokens. It is asked about once a minute, and should keep one that is valid. */
export interface AbstractTokenProvider {
  token(): string | Promise<string>;
  extensions?(): Record<string, string> | null | Promise<Record<string, string> | null>;
}

/** @internal */
export function useTokenProvider(conf: k.rd_kafka_conf_t, provider: AbstractTokenProvider): void {
  const name = 'sasl_oauth_token_provider';
  checkFunction(`${name}.token`, provider.token);
  useTokens(conf, async () => ({
    value: checkText(`The token of ${name}`, await provider.token()),
    extensions: checkObject(`The extensions of ${name}`, (await provider.extensions?.()) ?? {}),
  }));
}
