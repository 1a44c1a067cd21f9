// Hands OAUTHBEARER tokens to a producer, wherever they come from.
import { native } from './native';
import { Refusal } from './refusal';

/** A SASL extension's name and value. */
export type Extension = readonly [name: string, value: string];

/** A token and what the producer must know of it. */
export interface Token {
  readonly value: string;
  /** Milliseconds since 1970. */
  readonly expiryMs: number;
  readonly principal: string;
  readonly extensions: readonly Extension[];
}

const TOKEN_BYTES_MAX = 1024 * 1024;

/** Refuses what RFC 7628 cannot carry. A value may be a secret, so none is quoted. */
export function checkExtensions(extensions: readonly Extension[]): void {
  for (const [index, [name, value]] of extensions.entries()) {
    const which = `SASL extension ${index + 1}`;
    if (!/^[a-z]+$/i.test(name)) throw new Refusal(`The name of ${which} must be of letters only`);
    if (name === 'auth') throw new Refusal(`The name of ${which} may not be "auth"`);
    if (!/^[ -~\t\r\n]*$/.test(value))
      throw new Refusal(`The value of ${which} must be of printable ASCII`);
  }
}

/** Makes `token` the one that later authentications present. Throws a `Refusal`. */
export function setToken(producer: number, token: Token): void {
  // A token that was read from a file ends in a newline.
  const value = token.value.trim();
  if (value.length > TOKEN_BYTES_MAX) throw new Refusal('The token is longer than 1 MiB');
  if (!/^[!-~]+$/.test(value)) {
    throw new Refusal('The token must be of printable ASCII without spaces, and not empty');
  }
  checkExtensions(token.extensions);
  const extensions = token.extensions.map(([name, text]) => `${name}=${text}\x01`).join('');
  const leftMs = native.setToken(producer, token.principal, value, extensions, token.expiryMs);
  if (leftMs !== null && leftMs <= 0) {
    throw new Refusal(
      `The token has expired: its lifetime, ${token.expiryMs}, is read as milliseconds since 1970`,
    );
  }
}
