// Keys for OAuth assertions, and a token endpoint that checks what they sign.
const { generateKeyPairSync, verify } = require('node:crypto');
const { once } = require('node:events');
const { createServer } = require('node:http');
const { text } = require('node:stream/consumers');
const { unsignedToken } = require('./secrets');

const JWT_BEARER = 'urn:ietf:params:oauth:grant-type:jwt-bearer';

const KEYS = {
  RS256: generateKeyPairSync('rsa', { modulusLength: 2048 }),
  ES256: generateKeyPairSync('ec', { namedCurve: 'P-256' }),
};

/** An algorithm's private key as PEM text, with options for its export. */
const pemOf = (algorithm, options) =>
  KEYS[algorithm].privateKey.export({ type: 'pkcs8', format: 'pem', ...options });

// `signature` is 'valid', 'invalid', or 'DER' for one that is right but for its encoding.
function openAssertion(assertion) {
  const parts = assertion.split('.').map((part) => Buffer.from(part, 'base64url'));
  const [header, payload] = parts.slice(0, 2).map((part) => JSON.parse(part));
  const signed = Buffer.from(assertion.slice(0, assertion.lastIndexOf('.')));
  const holds = (dsaEncoding) =>
    header.alg in KEYS &&
    verify('sha256', signed, { key: KEYS[header.alg].publicKey, dsaEncoding }, parts[2]);
  const signature = holds('ieee-p1363') ? 'valid' : holds('der') ? 'DER' : 'invalid';
  return { header, payload, signature };
}

/**
 * Listens on loopback, and gives an unsigned token for the subject of an assertion that one of the
 * keys has signed. `onRequest` sees each; `wrap(token)` makes the answer.
 */
async function startTokenEndpoint(onRequest, wrap = (token) => ({ access_token: token })) {
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => null);
    if (body === null) return;
    const fields = Object.fromEntries(new URLSearchParams(body));
    const { assertion: grant, client_assertion: proof, ...form } = fields;
    const assertion = form.grant_type === JWT_BEARER ? grant : proof;
    const opened = openAssertion(assertion);
    const { url: path, headers } = request;
    onRequest?.({ path, authorization: headers.authorization, form, assertion, ...opened });
    const now = Math.floor(Date.now() / 1000);
    const isGood = opened.signature !== 'invalid';
    const answer = isGood
      ? wrap(unsignedToken({ sub: opened.payload.sub, iat: now - 1, exp: now + 600 }), path)
      : { error: 'invalid_grant', error_description: `Not ours: ${assertion}` };
    response.writeHead(isGood ? 200 : 400, { 'content-type': 'application/json' });
    response.end(JSON.stringify(answer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** The properties of the grant. The names in `assertion` lack `sasl.oauthbearer.assertion.`. */
function assertionProperties(url, assertion) {
  const own = Object.entries(assertion).map(([name, value]) => [
    `sasl.oauthbearer.assertion.${name}`,
    value,
  ]);
  return {
    'sasl.mechanism': 'OAUTHBEARER',
    'sasl.oauthbearer.method': 'oidc',
    'sasl.oauthbearer.grant.type': JWT_BEARER,
    'sasl.oauthbearer.token.endpoint.url': url,
    ...Object.fromEntries(own),
  };
}

module.exports = { JWT_BEARER, assertionProperties, pemOf, startTokenEndpoint };
