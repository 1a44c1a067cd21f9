// OAuth's client credentials grant: the request, and the reading of its answer.
import { request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { OidcOptions } from './oidc-options';
import { Refusal } from './refusal';
import type { Token } from './token';

type Fields = Record<string, unknown>;

const ANSWER_BYTES_MAX = 1024 * 1024;
const QUOTED_LENGTH_MAX = 300;

function basicCredentials({ clientId, clientSecret }: OidcOptions): string {
  return Buffer.from(`${clientId}:${clientSecret}`).toString('base64');
}

// librdkafka puts the scope in the form as it is, so its users write `a%3Ab`, `a+b` and
// `a&audience=b`. Reading it as a piece of a form keeps those, and encodes what is still raw.
function formOf({ scope }: OidcOptions): URLSearchParams {
  const field = scope === '' ? '' : `&scope=${scope.replace(/&(?![\w.-]+=)/g, '%26')}`;
  return new URLSearchParams(`grant_type=client_credentials${field}`);
}

// Redirects are not followed, so the secret goes only where the settings say.
function post(options: OidcOptions): Promise<[status: number, body: string]> {
  const send = options.url.startsWith('https:') ? httpsRequest : httpRequest;
  return new Promise((resolve, reject) => {
    const request = send(options.url, {
      method: 'POST',
      agent: false,
      ca: options.authorities || undefined,
      // NODE_TLS_REJECT_UNAUTHORIZED would otherwise turn this off.
      rejectUnauthorized: true,
      signal: AbortSignal.timeout(options.timeoutMs),
      headers: {
        accept: 'application/json',
        authorization: `Basic ${basicCredentials(options)}`,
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
    request.end(formOf(options).toString());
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
function explanation(answer: Fields, options: OidcOptions): string {
  const { clientSecret } = options;
  const secrets = [clientSecret, encodeURIComponent(clientSecret), basicCredentials(options)];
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

function readToken(answer: Fields, options: OidcOptions, askedAtMs: number): Token {
  const value = fieldOf(answer, 'access_token');
  if (typeof value !== 'string')
    throw new Error(`its answer is not JSON with an access_token${explanation(answer, options)}`);
  const claims = parseFields(Buffer.from(value.split('.')[1] ?? '', 'base64url').toString());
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
  // A failure of each of a host's addresses has a code and no message.
  return error.message.trim() || String(error.code);
}

/** Asks the endpoint for a token. Rejects with a `Refusal`. */
export async function fetchToken(options: OidcOptions): Promise<Token> {
  try {
    const askedAtMs = Date.now();
    const [status, body] = await post(options);
    const answer = parseFields(body);
    if (status < 200 || status > 299)
      throw new Error(`HTTP status ${status}${explanation(answer, options)}`);
    return readToken(answer, options, askedAtMs);
  } catch (error) {
    // The rest of the URL may hold a secret.
    const { origin } = new URL(options.url);
    throw new Refusal(
      `The token endpoint at ${origin} failed: ${describe(error as Error, options)}`,
    );
  }
}
