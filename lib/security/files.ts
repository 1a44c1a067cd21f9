// The files that security properties name. No refusal repeats a property's value, which may be a
// key that was put where a path belongs.
import { resolve } from 'node:path';
import { native } from './native';
import { Refusal, refusing } from './refusal';

/** The most that one source of certificates or keys may hold. */
export const MATERIAL_BYTES_MAX = 16 * 1024 * 1024;

/** A property's path, or empty. It is absolute, as the file is read again after any `chdir`. */
export function pathOf(property: string, value: string): string {
  if (value === '') return '';
  if (value.includes('-----BEGIN '))
    throw new Refusal(`\`${property}\` takes a path, not PEM text; use its \`.pem\` counterpart`);
  if (value.trim() === '') throw new Refusal(`\`${property}\` cannot be read: its path is blank`);
  return resolve(value.trimEnd());
}

/** The bytes of the file that a property names. */
export function readFileOf(property: string, path: string): Buffer {
  return refusing(() => native.readCredentialFile(property, path));
}

/** The certificates in the file or folder that a property names. */
export function readAuthoritiesAt(property: string, path: string): string {
  return refusing(() => native.readAuthoritiesAt(property, path));
}
