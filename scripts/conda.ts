// Programs and libraries from conda-forge, each in a cached environment of its own.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isOnPath } from './build/commands';
import { cachePath } from './cache';

/**
 * Installs a package unless it is cached, and returns the folder that holds its bin/ and lib/.
 * `subdir` is conda's name for another platform than this one.
 */
export function installFromConda(name: string, version: string, subdir?: string): string {
  const prefix = cachePath(`${name}-${version}${subdir ? `-${subdir}` : ''}`);
  // A package's record is written once its files are in place.
  const records = join(prefix, 'conda-meta');
  const isRecord = (file: string) =>
    ['-', '.'].some((next) => file.startsWith(`${name}-${version}${next}`));
  if (existsSync(records) && readdirSync(records).some(isRecord)) return prefix;

  if (!isOnPath('micromamba')) {
    throw new Error(`${name} ${version} comes from conda-forge, and micromamba is not on the PATH`);
  }
  console.error(`Installing ${name} ${version} from conda-forge into ${prefix}`);
  const args = ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', `${name}=${version}`];
  if (subdir) args.push('--platform', subdir);
  execFileSync('micromamba', args, { stdio: ['ignore', 2, 2], timeout: 600_000 });
  return prefix;
}
