// The `ssl` and `sasl` options.
import * as k from '../../../index';
import { checkChoice, checkData, checkFunction, checkObject, checkText } from '../../common/checks';
import type { Setting } from '../../common/conf';
import { useTokens } from '../../common/tokens';
import { checkOptions, refused, refuseUnless } from './checks';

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

/** @internal */
export interface Security {
  readonly settings: readonly Setting[];
  /** Sets what no property can. */
  readonly complete: (conf: k.rd_kafka_conf_t) => void;
}

const PEM_OPTIONS = { ca: 'ssl.ca.pem', cert: 'ssl.certificate.pem', key: 'ssl.key.pem' };
const TEXT_OPTIONS = {
  passphrase: 'ssl.key.password',
  ciphers: 'ssl.cipher.suites',
  ecdhCurve: 'ssl.curves.list',
  sigalgs: 'ssl.sigalgs.list',
};
const SSL_OPTIONS = [
  ...Object.keys({ ...PEM_OPTIONS, ...TEXT_OPTIONS }),
  ...['pfx', 'rejectUnauthorized', 'minVersion', 'checkServerIdentity'],
];
const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'];
const NONE: Security = { settings: [], complete: () => undefined };

function pemOf(name: string, given: unknown): string {
  const parts = Array.isArray(given) ? (given as unknown[]) : [given];
  return parts.map((part) => Buffer.from(checkData(name, part) ?? '').toString()).join('\n');
}

function useKeyStore(conf: k.rd_kafka_conf_t, store: k.Bytes): void {
  const errstr = k.cell('');
  for (const part of [k.RD_KAFKA_CERT_PUBLIC_KEY, k.RD_KAFKA_CERT_PRIVATE_KEY] as const) {
    if (k.rd_kafka_conf_set_ssl_cert(conf, part, k.RD_KAFKA_CERT_ENC_PKCS12, store, -1, errstr))
      throw new TypeError(`Invalid ssl.pfx: ${errstr.value}`);
  }
}

function tlsOf(given: unknown): Security {
  const ssl = checkOptions('ssl', given === true ? {} : given, SSL_OPTIONS);
  if (ssl.checkServerIdentity != null) {
    const reason =
      'to accept any host name, set conf["ssl.endpoint.identification.algorithm"] to "none"';
    throw refused('ssl.checkServerIdentity', reason);
  }
  refuseUnless('ssl.minVersion', ssl.minVersion, 'TLSv1.2', 'TLS 1.2 and 1.3 are both offered');
  const settings: Setting[] = [];
  for (const [option, property] of Object.entries(PEM_OPTIONS)) {
    const name = `ssl.${option}`;
    if (ssl[option] != null) settings.push([property, pemOf(name, ssl[option]), name]);
  }
  for (const [option, property] of Object.entries(TEXT_OPTIONS))
    if (ssl[option] != null) settings.push([property, ssl[option], `ssl.${option}`]);
  if (ssl.rejectUnauthorized === false) {
    settings.push(['enable.ssl.certificate.verification', false]);
    settings.push(['ssl.endpoint.identification.algorithm', 'none']);
  }
  const store = checkData('ssl.pfx', ssl.pfx ?? null);
  return {
    settings,
    complete(conf) {
      if (store !== null) useKeyStore(conf, store);
    },
  };
}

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
