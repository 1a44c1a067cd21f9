// An OAuth token endpoint: the request, and the reading of its answer.
import { request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { LastGood } from './last-good';
import { type Grant, makeGrant } from './oidc-grant';
import { endpointAuthorities, type OidcOptions } from './oidc-options';
import { Refusal } from './refusal';
import type { Token } from './token';

type Fields = Record<string, unknown>;

const ANSWER_BYTES_MAX = 1024 * 1024;
const QUOTED_LENGTH_MAX = 300;

// Redirects are not followed, so the secret goes only where the settings say.
function post(
  options: OidcOptions,
  grant: Grant,
  authorities: string,
): Promise<[status: number, body: string]> {
  const send = options.url.startsWith('https:') ? httpsRequest : httpRequest;
  return new Promise((resolve, reject) => {
    const request = send(options.url, {
      method: 'POST',
      agent: false,
      ca: authorities || undefined,
      // NODE_TLS_REJECT_UNAUTHORIZED would otherwise turn this off.
      rejectUnauthorized: true,
      signal: AbortSignal.timeout(options.timeoutMs),
      headers: {
        accept: 'application/json',
        ...grant.headers,
        'content-type': 'application/x-www-form-urlencoded',
      },
    });
    request.on('error', reject).on('response', (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      response.on('error', reject).on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > ANSWER_BYTES_MAX) request.destroy(new Error('its answer exceeds 1 MiB'));
      });
      response.on('end', () => {
        resolve([response.statusCode ?? 0, new TextDecoder().decode(Buffer.concat(chunks))]);
      });
    });
    request.end(grant.form.toString());
  });
}

// Empty for anything but a JSON object. The parser's own error would quote the text.
function parseFields(json: string): Fields {
  try {
    return Object(JSON.parse(json)) as Fields;
  } catch {
    return {};
  }
}

// An endpoint may echo what it was sent.
function explanation(answer: Fields, { secrets }: Grant): string {
  return [answer.error, answer.error_description]
    .filter((part) => typeof part === 'string')
    .filter((part) => !secrets.some((secret) => part.includes(secret)))
    .map((part) => `: ${part.slice(0, QUOTED_LENGTH_MAX).replace(/\p{Cc}+/gu, ' ')}`)
    .join('');
}

// librdkafka finds a field in any letter case.
function fieldOf(fields: Fields, name: string): unknown {
  const matches = ([key]: [string, unknown]): boolean => key.toLowerCase() === name.toLowerCase();
  return fields[name] ?? Object.entries(fields).find(matches)?.[1];
}

function claimsOf(token: unknown): Fields {
  const encoded = typeof token === 'string' ? token.split('.')[1] : undefined;
  return parseFields(Buffer.from(encoded ?? '', 'base64url').toString());
}

// Some providers answer an assertion with an ID token, alone or beside an access token that no
// broker can read.
function chooseToken(answer: Fields, options: OidcOptions): unknown {
  const access = fieldOf(answer, 'access_token');
  if (!options.isJwtBearer || fieldOf(claimsOf(access), 'exp') !== undefined) return access;
  return fieldOf(answer, 'id_token') ?? access;
}

function readToken(answer: Fields, options: OidcOptions, grant: Grant, askedAtMs: number): Token {
  const value = chooseToken(answer, options);
  if (typeof value !== 'string')
    throw new Error(`its answer is not JSON with an access_token${explanation(answer, grant)}`);
  const claims = claimsOf(value);
  const exp = fieldOf(claims, 'exp');
  const lifeSeconds = Number(fieldOf(answer, 'expires_in') ?? NaN);
  const expiryMs = typeof exp === 'number' ? exp * 1000 : askedAtMs + lifeSeconds * 1000;
  if (!Number.isFinite(expiryMs)) throw new Error('its token has neither exp nor expires_in');
  const subject = fieldOf(claims, options.subjectClaim);
  const principal = typeof subject === 'string' ? subject : options.clientId;
  return { value, expiryMs: Math.floor(expiryMs), principal, extensions: options.extensions };
}

function describe(error: NodeJS.ErrnoException, { timeoutMs }: OidcOptions): string {
  if (error.name === 'AbortError') return `no answer within ${timeoutMs} ms`;
  // When every address of a host fails, Node's error has a code and no message.
  return error.message.trim() || String(error.code);
}

/** Asks the endpoint for a token. Rejects with a `Refusal`. */
export async function fetchToken(options: OidcOptions, files: LastGood): Promise<Token> {
  const grant = makeGrant(options, files);
  const authorities = endpointAuthorities(options, files);
  try {
    const askedAtMs = Date.now();
    const [status, body] = await post(options, grant, authorities);
    const answer = parseFields(body);
    if (status < 200 || status > 299)
      throw new Error(`HTTP status ${status}${explanation(answer, grant)}`);
    return readToken(answer, options, grant, askedAtMs);
  } catch (error) {
    // The rest of the URL may hold a secret.
    const { origin } = new URL(options.url);
    throw new Refusal(
      `The token endpoint at ${origin} failed: ${describe(error as Error, options)}`,
    );
  }
}
