// The unsigned tokens of `enable.sasl.oauthbearer.unsecure.jwt`, which test brokers accept.
import { Refusal } from './refusal';
import { checkExtensions, type Extension, type Token } from './token';

const NAMES = ['principal', 'principalClaimName', 'scope', 'scopeClaimName', 'lifeSeconds'];
const EXTENSION = 'extension_';

function refusal(text: string): Refusal {
  return new Refusal(`\`sasl.oauthbearer.config\` ${text}`);
}

function encode(part: object): string {
  return Buffer.from(JSON.stringify(part)).toString('base64url');
}

/** Reads `name=value` words, and gives a maker of fresh tokens. Throws a `Refusal`. */
export function unsecuredTokens(config: string): () => Token {
  const values = new Map<string, string>();
  const extensions: Extension[] = [];
  for (const word of config.split(/\s+/).filter(Boolean)) {
    const [, name = '', value = ''] = /^([^=]+)=(.*)$/.exec(word) ?? [];
    if (name.startsWith(EXTENSION)) extensions.push([name.slice(EXTENSION.length), value]);
    else if (NAMES.includes(name) && value !== '' && !values.has(name)) values.set(name, value);
    else throw refusal(`takes name=value, once each, for ${NAMES.join(', ')} and extension_NAME`);
  }
  checkExtensions(extensions);
  const principal = values.get('principal');
  if (principal === undefined) throw refusal('needs principal=NAME');
  const life = values.get('lifeSeconds') ?? '3600';
  if (!/^[1-9]\d{0,8}$/.test(life)) throw refusal('needs a whole lifeSeconds above 0');

  return () => {
    const nowMs = Date.now();
    const expiryMs = nowMs + Number(life) * 1000;
    const claims = {
      [values.get('principalClaimName') ?? 'sub']: principal,
      [values.get('scopeClaimName') ?? 'scope']: values.get('scope')?.split(',').filter(Boolean),
      iat: nowMs / 1000,
      exp: expiryMs / 1000,
    };
    const value = `${encode({ alg: 'none' })}.${encode(claims)}.`;
    return { value, expiryMs, principal, extensions };
  };
}
