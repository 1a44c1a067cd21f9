// Where downloads and what is built from them are kept, outside the checkout.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** A path inside the project's cache folder. */
export function cachePath(...parts: string[]): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'rdkafka-shim', ...parts);
}

/** A folder in the cache, which `fill` makes the first time. An interrupted one leaves none. */
export async function cachedFolder(
  name: string,
  fill: (folder: string) => void | Promise<void>,
): Promise<string> {
  const folder = cachePath(name);
  if (existsSync(folder)) return folder;
  mkdirSync(cachePath(), { recursive: true });
  const unfinished = mkdtempSync(`${folder}.unfinished-`);
  try {
    await fill(unfinished);
    if (!existsSync(folder)) renameSync(unfinished, folder);
  } finally {
    rmSync(unfinished, { recursive: true, force: true });
  }
  return folder;
}

/** The SHA-256 of the parts in a row, in hexadecimal. */
export function sha256(...parts: (string | Buffer)[]): string {
  return parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');
}

/** Throws unless a download has the checksum that is pinned for it. */
export function expectChecksum(what: string, found: string, pinned: string): void {
  if (found !== pinned) throw new Error(`${what} has the SHA-256 ${found}, not ${pinned}`);
}
