import type { ResolvedConf } from '../conf/resolve/resolve';
import type { GlobalSettings } from '../conf/properties/scope';
import { usesClientAssertion } from '../conf/resolve/resolve-security';
import { type AssertionOptions, makeAssertion, readAssertionSettings } from './assertion';
import { readAuthoritiesAt } from './files';
import type { LastGood } from './last-good';
import { Refusal } from './refusal';
import { namedTrust } from './tls-options';
import { checkExtensions, type Extension } from './token';

/** All that a token request needs. It holds the secret in clear. */
export interface OidcOptions {
  readonly url: string;
  readonly clientId: string;
  readonly clientSecret: string;
  /** False for the client credentials grant. */
  readonly isJwtBearer: boolean;
  /** The jwt-bearer grant, or what the client credentials grant shows in place of the secret. */
  readonly assertion?: AssertionOptions;
  readonly scope: string;
  readonly subjectClaim: string;
  readonly extensions: readonly Extension[];
  /** PEM text, and a file or folder with more. With neither, those that Node trusts. */
  readonly authorities: string;
  readonly authoritiesPath: string;
  readonly timeoutMs: number;
}

const TIMEOUT_MS_MAX = 30_000;
const ENDPOINT = 'sasl.oauthbearer.token.endpoint.url';
const CLIENT_ID = 'sasl.oauthbearer.client.id';
const CLIENT_SECRET = 'sasl.oauthbearer.client.secret';
const UNIQUE_ID = 'sasl.oauthbearer.assertion.claim.jti.include';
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
function endpointTrust(
  settings: GlobalSettings,
): Pick<OidcOptions, 'authorities' | 'authoritiesPath'> {
  const { authorities, authoritiesPath, opensslStore } = namedTrust(settings, 'https');
  const leavesChoice = opensslStore && settings['https.ca.pem'] === '';
  return { authorities: leavesChoice ? '' : authorities, authoritiesPath };
}

function endpointUrl(settings: GlobalSettings): string {
  if (settings[ENDPOINT] === '')
    throw new Refusal(`\`sasl.oauthbearer.method=oidc\` needs \`${ENDPOINT}\``);
  const url = URL.canParse(settings[ENDPOINT]) ? new URL(settings[ENDPOINT]) : undefined;
  if (url?.protocol === 'https:' || url?.protocol === 'http:') return url.href;
  throw new Refusal(`\`${ENDPOINT}\` must be an https:// or http:// URL`);
}

// OpenID Connect's `private_key_jwt` demands these claims: the client as issuer and subject, the
// endpoint as audience, and a unique id.
function clientAssertion({ settings, explicit }: ResolvedConf): AssertionOptions {
  const given = readAssertionSettings(settings, explicit);
  const clientId = settings[CLIENT_ID].trimEnd();
  return {
    settings: explicit.includes(UNIQUE_ID) ? given : { ...given, [UNIQUE_ID]: true },
    defaultClaims: {
      ...(clientId !== '' && { iss: clientId, sub: clientId }),
      aud: settings[ENDPOINT].trim(),
    },
  };
}

function chooseAssertion(conf: ResolvedConf, isJwtBearer: boolean): AssertionOptions | undefined {
  const { settings, explicit } = conf;
  if (isJwtBearer)
    return { settings: readAssertionSettings(settings, explicit), defaultClaims: {} };
  const isAsserted = usesClientAssertion(settings);
  const others = ['file', 'claim.sub', 'jwt.template.file'] as const;
  const mayNameClient = others.some((end) => settings[`sasl.oauthbearer.assertion.${end}`] !== '');
  if (settings[CLIENT_ID] === '' && !(isAsserted && mayNameClient))
    throw new Refusal(`\`sasl.oauthbearer.method=oidc\` needs \`${CLIENT_ID}\``);
  if (isAsserted) return clientAssertion(conf);
  if (settings[CLIENT_SECRET] !== '') return undefined;
  throw new Refusal(
    `\`sasl.oauthbearer.method=oidc\` needs \`${CLIENT_SECRET}\`, or an assertion's key or file`,
  );
}

/** The CAs to trust for one request, as PEM text. Throws a `Refusal`. */
export function endpointAuthorities(options: OidcOptions, files: LastGood): string {
  const { authorities, authoritiesPath } = options;
  if (!authoritiesPath) return authorities;
  const property = 'https.ca.location';
  return files.read(property, () => readAuthoritiesAt(property, authoritiesPath)) + authorities;
}

/** Checks the settings of `sasl.oauthbearer.method=oidc`, and tries the files. Throws a `Refusal`. */
export function readOidcOptions(conf: ResolvedConf, files: LastGood): OidcOptions {
  const { settings } = conf;
  const isJwtBearer = settings['sasl.oauthbearer.grant.type'] !== 'client_credentials';
  const options: OidcOptions = {
    url: endpointUrl(settings),
    clientId: settings[CLIENT_ID].trimEnd(),
    clientSecret: settings[CLIENT_SECRET],
    isJwtBearer,
    assertion: chooseAssertion(conf, isJwtBearer),
    scope: settings['sasl.oauthbearer.scope'].trimEnd(),
    subjectClaim: settings['sasl.oauthbearer.sub.claim.name'].trimEnd(),
    extensions: parseExtensions(settings['sasl.oauthbearer.extensions']),
    ...endpointTrust(settings),
    timeoutMs: Math.min(settings['socket.connection.setup.timeout.ms'], TIMEOUT_MS_MAX),
  };
  endpointAuthorities(options, files);
  // A ready-made assertion is written by another program, so its file may not exist yet.
  if (options.assertion && settings['sasl.oauthbearer.assertion.file'] === '')
    makeAssertion(options.assertion, files);
  return options;
}
