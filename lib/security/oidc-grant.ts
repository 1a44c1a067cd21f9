// What a client shows a token endpoint: its secret, or an assertion.
import { type AssertionSettings, makeAssertion } from './assertion';
import type { OidcOptions } from './oidc-options';

/** The parts of one request that depend on the grant. */
export interface Grant {
  readonly headers: Readonly<Record<string, string>>;
  readonly form: URLSearchParams;
  /** What no error may repeat. */
  readonly secrets: readonly string[];
}

function clientCredentials({ clientId, clientSecret, scope }: OidcOptions): Grant {
  const basic = Buffer.from(`${clientId}:${clientSecret}`).toString('base64');
  // librdkafka puts the scope in the form as it is, so its users write `a%3Ab`, `a+b` and
  // `a&audience=b`. Reading it as a piece of a form keeps those, and encodes what is still raw.
  const field = scope === '' ? '' : `&scope=${scope.replace(/&(?![\w.-]+=)/g, '%26')}`;
  return {
    headers: { authorization: `Basic ${basic}` },
    form: new URLSearchParams(`grant_type=client_credentials${field}`),
    secrets: [clientSecret, encodeURIComponent(clientSecret), basic],
  };
}

// For this grant librdkafka encodes the scope itself.
function jwtBearer(settings: AssertionSettings, scope: string): Grant {
  const assertion = makeAssertion(settings);
  return {
    headers: {},
    form: new URLSearchParams({
      grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer',
      assertion,
      ...(scope !== '' && { scope }),
    }),
    // Only the signature is secret: the assertion's other parts are useless without it.
    secrets: [assertion.slice(assertion.lastIndexOf('.') + 1) || assertion],
  };
}

/** Throws a `Refusal` if an assertion cannot be made. */
export function makeGrant(options: OidcOptions): Grant {
  const { assertion, scope } = options;
  return assertion ? jwtBearer(assertion, scope) : clientCredentials(options);
}
