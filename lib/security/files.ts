// Reads the files that security properties name. No refusal repeats a property's value, which may
// be a key that was put where a path belongs.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { readAtMost } from '../conf/files/read-file';
import { findCertificates, readCertificates } from './pem';
import { Refusal } from './refusal';

/** The most that one source of certificates or keys may hold. */
export const MATERIAL_BYTES_MAX = 16 * 1024 * 1024;

function reading<T>(property: string, path: string, work: (path: string) => T): T {
  if (path.includes('-----BEGIN '))
    throw new Refusal(`\`${property}\` takes a path, not PEM text; use its \`.pem\` counterpart`);
  try {
    return work(path.trimEnd());
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const { errno = 0, code } = error as NodeJS.ErrnoException;
    const cause = getSystemErrorMap().get(errno)?.[1] ?? code;
    throw new Refusal(`\`${property}\` cannot be read: ${cause}`);
  }
}

/** The bytes of the file that a property names. */
export function readFileOf(property: string, path: string): Buffer {
  const bytes = reading(property, path, (file) => readAtMost(file, MATERIAL_BYTES_MAX));
  if (!bytes) throw new Refusal(`\`${property}\` names a file of more than 16 MiB`);
  return bytes;
}

// Such a folder often holds each certificate under several names, beside other things.
function readFolder(property: string, folder: string): string {
  const found = new Set<string>();
  for (const name of readdirSync(folder)) {
    const file = join(folder, name);
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) continue;
    try {
      for (const pem of findCertificates(property, readFileOf(property, file))) found.add(pem);
    } catch {
      // A file that cannot be read, such as another user's key, only means less trust.
    }
  }
  if (found.size === 0) throw new Refusal(`\`${property}\` names a folder with no PEM certificate`);
  return [...found].join('');
}

/** The certificates in the file or folder that a property names. */
export function readAuthoritiesAt(property: string, location: string): string {
  return reading(property, location, (path) =>
    statSync(path).isDirectory()
      ? readFolder(property, path)
      : readCertificates(`\`${property}\``, readFileOf(property, path)),
  );
}
