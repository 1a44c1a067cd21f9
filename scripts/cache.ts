// Where downloads and what is built from them are kept, outside the checkout.
import { homedir } from 'node:os';
import { join } from 'node:path';

/** A path inside the project's cache folder. */
export function cachePath(...parts: string[]): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'rdkafka-shim', ...parts);
}
