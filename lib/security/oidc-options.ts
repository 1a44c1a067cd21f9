import type { ResolvedConf } from '../conf/resolve/resolve';
import type { GlobalSettings } from '../conf/properties/scope';
import { type AssertionSettings, readAssertionSettings } from './assertion';
import { Refusal } from './refusal';
import { namedTrust } from './tls-options';
import { checkExtensions, type Extension } from './token';

/** All that a token request needs. It holds the secret in clear. */
export interface OidcOptions {
  readonly url: string;
  readonly clientId: string;
  readonly clientSecret: string;
  /** For the jwt-bearer grant, which uses neither of the two above. */
  readonly assertion?: AssertionSettings;
  readonly scope: string;
  readonly subjectClaim: string;
  readonly extensions: readonly Extension[];
  /** PEM text. Empty for those that Node trusts. */
  readonly authorities: string;
  readonly timeoutMs: number;
}

const TIMEOUT_MS_MAX = 30_000;
const ENDPOINT = 'sasl.oauthbearer.token.endpoint.url';
const CONTROLS: Readonly<Record<string, string | undefined>> = { t: '\t', n: '\n', r: '\r' };

// A backslash keeps the next character, such as a comma, in the item.
function splitList(text: string): string[] {
  const items = [''];
  for (const [piece, escaped] of text.matchAll(/\\(.?)|,|[^\\,]+/gs)) {
    if (piece === ',') items.push('');
    else items[items.length - 1] += piece.startsWith('\\') ? (CONTROLS[escaped] ?? escaped) : piece;
  }
  return items;
}

function parseExtensions(text: string): Extension[] {
  const pairs = splitList(text).filter((pair) => pair.trim() !== '');
  const extensions = pairs.map((pair): Extension => {
    const at = pair.indexOf('=');
    if (at < 0) throw new Refusal('`sasl.oauthbearer.extensions` takes name=value,name=value');
    return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
  });
  checkExtensions(extensions);
  return extensions;
}

// OpenSSL's store cannot be listed, so `probe` alone leaves the choice to `node:https`.
function endpointAuthorities(settings: GlobalSettings): string {
  const { authorities, opensslStore } = namedTrust(settings, 'https');
  return opensslStore && settings['https.ca.pem'] === '' ? '' : authorities;
}

/** Checks the settings of `sasl.oauthbearer.method=oidc`. Throws a `Refusal`. */
export function readOidcOptions({ settings, explicit }: ResolvedConf): OidcOptions {
  const usesSecret = settings['sasl.oauthbearer.grant.type'] === 'client_credentials';
  const credentials = ['sasl.oauthbearer.client.id', 'sasl.oauthbearer.client.secret'] as const;
  const required = [ENDPOINT, ...(usesSecret ? credentials : [])] as const;
  const missing = required.find((name) => settings[name] === '');
  if (missing) throw new Refusal(`\`sasl.oauthbearer.method=oidc\` needs \`${missing}\``);
  const url = URL.canParse(settings[ENDPOINT]) ? new URL(settings[ENDPOINT]) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:')
    throw new Refusal(`\`${ENDPOINT}\` must be an https:// or http:// URL`);
  return {
    url: url.href,
    clientId: settings['sasl.oauthbearer.client.id'].trimEnd(),
    clientSecret: settings['sasl.oauthbearer.client.secret'],
    assertion: usesSecret ? undefined : readAssertionSettings(settings, explicit),
    scope: settings['sasl.oauthbearer.scope'].trimEnd(),
    subjectClaim: settings['sasl.oauthbearer.sub.claim.name'].trimEnd(),
    extensions: parseExtensions(settings['sasl.oauthbearer.extensions']),
    authorities: endpointAuthorities(settings),
    timeoutMs: Math.min(settings['socket.connection.setup.timeout.ms'], TIMEOUT_MS_MAX),
  };
}
