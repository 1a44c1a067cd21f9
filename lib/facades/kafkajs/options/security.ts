// The `sasl` option, and the protocol that it makes with `ssl`.
import { checkChoice, checkFunction, checkObject, checkText } from '../../common/checks';
import type { Setting } from '../../common/conf';
import { useTokens } from '../../common/tokens';
import { checkOptions, refused } from './checks';
import { type Security, tlsOf } from './ssl';

/** An OAUTHBEARER token. */
export interface OauthbearerProviderResponse {
  value: string;
  extensions?: Record<string, string>;
}

/** How to log in. A token provider is asked about once a minute. */
export type SASLOptions =
  | { mechanism: 'plain'; username: string; password: string }
  | { mechanism: 'scram-sha-256'; username: string; password: string }
  | { mechanism: 'scram-sha-512'; username: string; password: string }
  | { mechanism: 'oauthbearer'; oauthBearerProvider: () => Promise<OauthbearerProviderResponse> };

/** The mechanisms that are offered. */
export type SASLMechanism = SASLOptions['mechanism'];

const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'];
const NONE: Security = { settings: [], complete: () => undefined };

function tokensFrom(provider: unknown): Security['complete'] {
  const name = 'sasl.oauthBearerProvider';
  checkFunction(name, provider);
  return (conf) => {
    useTokens(conf, async () => {
      const token = checkObject(`The result of ${name}`, await (provider as () => unknown)());
      return {
        value: checkText(`The value from ${name}`, token.value),
        extensions: checkObject(`The extensions from ${name}`, token.extensions ?? {}),
      };
    });
  };
}

function loginOf(given: unknown): Security {
  const { mechanism: spelled, authenticationProvider } = checkObject('sasl', given);
  const instead = 'use plain, scram-sha-256, scram-sha-512 or, as for MSK IAM, oauthbearer';
  if (authenticationProvider != null) throw refused('sasl.authenticationProvider', instead);
  if (spelled === 'aws') throw refused('sasl.mechanism: aws', instead);
  const mechanism = checkChoice('sasl.mechanism', spelled, MECHANISMS);
  const sasl = checkOptions('sasl', given, [
    'mechanism',
    'username',
    'password',
    'oauthBearerProvider',
  ]);
  const settings: Setting[] = [['sasl.mechanism', mechanism]];
  if (mechanism === 'OAUTHBEARER')
    return { settings, complete: tokensFrom(sasl.oauthBearerProvider) };
  settings.push(['sasl.username', checkText('sasl.username', sasl.username)]);
  settings.push(['sasl.password', checkText('sasl.password', sasl.password)]);
  return { ...NONE, settings };
}

/** @internal */
export function securityOf(ssl: unknown, sasl: unknown): Security {
  const [tls, login] = [ssl ? tlsOf(ssl) : NONE, sasl ? loginOf(sasl) : NONE];
  const protocol = (sasl ? 'sasl_' : '') + (ssl ? 'ssl' : 'plaintext');
  // With neither option the protocol stays unset, so that credentials in `conf` are not ignored.
  const chosen: Setting[] = ssl == null && !sasl ? [] : [['security.protocol', protocol]];
  return {
    settings: [...chosen, ...tls.settings, ...login.settings],
    complete(conf) {
      tls.complete(conf);
      login.complete(conf);
    },
  };
}
