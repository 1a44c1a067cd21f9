// The JWT that a client presents as its grant, or in place of its secret (RFC 7523). Its files are
// read for each request, so they can be replaced while the producer runs.
import { TextDecoder } from 'node:util';
import { nodeCrypto } from '../base/builtins';
import type { GlobalSettings } from '../conf/properties/scope';
import { ASSERTION_SOURCES } from '../conf/resolve/resolve-security';
import { pathOf, readFileOf } from './files';
import type { LastGood } from './last-good';
import { readKey } from './pem';
import { Refusal } from './refusal';

const STEM = 'sasl.oauthbearer.assertion';
const FILES = [`${STEM}.file`, `${STEM}.private.key.file`, `${STEM}.jwt.template.file`] as const;

/** The `sasl.oauthbearer.assertion.*` properties. They hold secrets in clear. */
type AssertionSettings = Pick<
  GlobalSettings,
  Extract<keyof GlobalSettings, `${typeof STEM}.${string}`>
>;

/** How assertions are made. */
export interface AssertionOptions {
  readonly settings: AssertionSettings;
  /** For the claims that neither the template nor the settings give. */
  readonly defaultClaims: Readonly<Record<string, string>>;
}

interface Template {
  readonly header: object;
  readonly payload: object;
}

// The decoder drops a byte-order mark.
function readText(property: string, path: string): string {
  return new TextDecoder().decode(readFileOf(property, path)).trim();
}

function readReadyAssertion(path: string): string {
  const text = readText(`${STEM}.file`, path);
  if (/^[\w-]+(\.[\w-]*){2,4}$/.test(text)) return text;
  throw new Refusal(`\`${STEM}.file\` does not hold one JWT`);
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function readTemplate(settings: AssertionSettings): Template {
  const property = `${STEM}.jwt.template.file`;
  if (settings[property] === '') return { header: {}, payload: {} };
  const text = readText(property, settings[property]);
  let parsed: Record<string, unknown>;
  try {
    parsed = Object(JSON.parse(text)) as Record<string, unknown>;
  } catch {
    // The parser's own error would quote the text.
    throw new Refusal(`\`${property}\` is not JSON`);
  }
  const { header, payload } = parsed;
  if (isObject(header) && isObject(payload)) return { header, payload };
  throw new Refusal(`\`${property}\` needs the objects "header" and "payload"`);
}

// As PEM text.
function readSigningKey(settings: AssertionSettings): string {
  const pem = settings[`${STEM}.private.key.pem`];
  const property = pem === '' ? (`${STEM}.private.key.file` as const) : `${STEM}.private.key.pem`;
  const bytes =
    pem === '' ? readFileOf(property, settings[`${STEM}.private.key.file`]) : Buffer.from(pem);
  const passphrase = `${STEM}.private.key.passphrase`;
  const decrypted = readKey(`\`${property}\``, bytes, settings[passphrase], passphrase);
  const key = nodeCrypto().createPrivateKey(decrypted);
  const algorithm = settings[`${STEM}.algorithm`];
  const [fits, wanted] =
    algorithm === 'RS256'
      ? [key.asymmetricKeyType === 'rsa', 'an RSA key']
      : [key.asymmetricKeyDetails?.namedCurve === 'prime256v1', 'a key on the curve P-256'];
  if (fits) return decrypted;
  throw new Refusal(
    `\`${property}\` is not ${wanted}, as \`${STEM}.algorithm=${algorithm}\` needs`,
  );
}

function claimsOf(settings: AssertionSettings): object {
  const now = Math.floor(Date.now() / 1000);
  const named = (['sub', 'iss', 'aud'] as const)
    .map((claim) => [claim, settings[`${STEM}.claim.${claim}`].trimEnd()] as const)
    .filter(([, value]) => value !== '');
  return {
    iat: now,
    exp: now + settings[`${STEM}.claim.exp.seconds`],
    nbf: now - settings[`${STEM}.claim.nbf.seconds`],
    ...Object.fromEntries(named),
    ...(settings[`${STEM}.claim.jti.include`] && { jti: nodeCrypto().randomUUID() }),
  };
}

/** The assertion for one request: newly signed, or the file's. Throws a `Refusal`. */
export function makeAssertion(options: AssertionOptions, files: LastGood): string {
  const { settings, defaultClaims } = options;
  if (settings[`${STEM}.file`] !== '')
    return files.read(`${STEM}.file`, () => readReadyAssertion(settings[`${STEM}.file`]));
  const { header, payload } = files.read(`${STEM}.jwt.template.file`, () => readTemplate(settings));
  const key = files.read(`${STEM}.private.key.file`, () => readSigningKey(settings));
  const signed = [
    { ...header, alg: settings[`${STEM}.algorithm`], typ: 'JWT' },
    { ...defaultClaims, ...payload, ...claimsOf(settings) },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  // RFC 7518 wants an ES256 signature as two plain numbers, where OpenSSL's default is DER.
  const signature = nodeCrypto().sign('sha256', Buffer.from(signed), {
    key,
    dsaEncoding: 'ieee-p1363',
  });
  return `${signed}.${signature.toString('base64url')}`;
}

/** Picks the assertion's properties, and checks that they agree. Throws a `Refusal`. */
export function readAssertionSettings(
  all: GlobalSettings,
  explicit: readonly string[],
): AssertionSettings {
  const entries = Object.entries(all).filter(([name]) => name.startsWith(STEM));
  const given = entries
    .filter(([name, value]) => explicit.includes(name) && value !== '')
    .map(([name]) => name);
  const source = ASSERTION_SOURCES.find((name) => given.includes(name));
  if (source === undefined)
    throw new Refusal(`The jwt-bearer grant needs one of \`${ASSERTION_SOURCES.join('`, `')}\``);
  const isReady = source === `${STEM}.file`;
  const rivals = isReady ? given.filter((name) => name !== `${STEM}.algorithm`) : ASSERTION_SOURCES;
  const rival = rivals.find((name) => name !== source && given.includes(name));
  if (rival !== undefined) throw new Refusal(`\`${source}\` cannot be used with \`${rival}\``);
  const paths = FILES.map((name) => [name, pathOf(name, all[name])]);
  return Object.fromEntries([...entries, ...paths]) as AssertionSettings;
}
