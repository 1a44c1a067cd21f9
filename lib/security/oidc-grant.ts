// What a client shows a token endpoint: its secret, an assertion, or both.
import { makeAssertion } from './assertion';
import type { LastGood } from './last-good';
import type { OidcOptions } from './oidc-options';

/** The parts of one request that depend on the grant. */
export interface Grant {
  readonly headers: Readonly<Record<string, string>>;
  readonly form: URLSearchParams;
  /** What no error may repeat. */
  readonly secrets: readonly string[];
}

function basicAuthentication({ clientId, clientSecret }: OidcOptions): Omit<Grant, 'form'> {
  if (clientId === '' || clientSecret === '') return { headers: {}, secrets: [] };
  const basic = Buffer.from(`${clientId}:${clientSecret}`).toString('base64');
  return {
    headers: { authorization: `Basic ${basic}` },
    secrets: [clientSecret, encodeURIComponent(clientSecret), basic],
  };
}

function clientCredentialsForm(
  { clientId, scope }: OidcOptions,
  assertion: string,
): URLSearchParams {
  // librdkafka puts the scope in the form as it is, so its users write `a%3Ab`, `a+b` and
  // `a&audience=b`. Reading it as a piece of a form keeps those, and encodes what is still raw.
  const field = scope === '' ? '' : `&scope=${scope.replace(/&(?![\w.-]+=)/g, '%26')}`;
  const form = new URLSearchParams(`grant_type=client_credentials${field}`);
  if (assertion === '') return form;
  if (clientId !== '') form.set('client_id', clientId);
  form.set('client_assertion_type', 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer');
  form.set('client_assertion', assertion);
  return form;
}

// For this grant librdkafka encodes the scope itself.
function jwtBearerForm({ scope }: OidcOptions, assertion: string): URLSearchParams {
  return new URLSearchParams({
    grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer',
    assertion,
    ...(scope !== '' && { scope }),
  });
}

/** Throws a `Refusal` if an assertion cannot be made. */
export function makeGrant(options: OidcOptions, files: LastGood): Grant {
  const assertion = options.assertion ? makeAssertion(options.assertion, files) : '';
  const { headers, secrets } = basicAuthentication(options);
  const form = (options.isJwtBearer ? jwtBearerForm : clientCredentialsForm)(options, assertion);
  // Only the signature is secret: the assertion's other parts are useless without it.
  const signature = assertion.slice(assertion.lastIndexOf('.') + 1) || assertion;
  return { headers, form, secrets: signature === '' ? secrets : [...secrets, signature] };
}
