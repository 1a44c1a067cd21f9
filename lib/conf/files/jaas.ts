// The Java client's `sasl.jaas.config`, where it only holds a user name and a password.

/** What a PLAIN or SCRAM login module is given. */
export interface Login {
  readonly username: string;
  readonly password: string;
}

const HEAD = /^(?:[\w$]+\.)*(\w+)\s+(?:required|requisite|sufficient|optional)\b/i;
const OPTION = /\s*([\w.-]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|([^\s"';]+))/gy;
const LENGTH_MAX = 64 * 1024;
const FORM = 'is not of the form MODULE required username="..." password="...";';

// Some distributions move the classes to a package of their own, so only the last name counts.
const PASSWORD_MODULES = ['PlainLoginModule', 'ScramLoginModule'];
const ADVICE = new Map([
  ['OAuthBearerLoginModule', 'for OAuth, use the sasl.oauthbearer properties'],
  ['IAMLoginModule', 'for IAM, use OAUTHBEARER with a token refresh callback'],
  ['Krb5LoginModule', 'for Kerberos, use the sasl.kerberos properties'],
]);

/** The login, or why there is none. The reason repeats nothing of the text. */
export function parseJaas(text: string): Login | string {
  if (text.length > LENGTH_MAX) return 'is longer than 64 KiB';
  const head = HEAD.exec(text);
  if (!head) return FORM;
  if (!PASSWORD_MODULES.includes(head[1])) {
    const advice = ADVICE.get(head[1]) ?? 'use sasl.username and sasl.password';
    return `is read only for PlainLoginModule and ScramLoginModule; ${advice}`;
  }
  const rest = text.slice(head[0].length);
  if (!/^;?$/.test(rest.replace(OPTION, '').trim())) return FORM;
  const options = new Map(
    Array.from(rest.matchAll(OPTION), ([, name, ...spellings]) => [
      name.toLowerCase(),
      spellings.join('').replace(/\\(.)/g, '$1'),
    ]),
  );
  if (options.get('tokenauth')?.toLowerCase() === 'true')
    return 'asks for a delegation token login, which is not offered';
  const [username, password] = [options.get('username'), options.get('password')];
  return username && password ? { username, password } : 'needs a username and a password';
}
