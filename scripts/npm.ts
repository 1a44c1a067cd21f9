// The npm that started this script.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { cachedFolder } from './cache';

/** Runs npm in a folder, and returns its standard output. `env` has additions to the environment. */
export function npm(cwd: string, args: string[], env: NodeJS.ProcessEnv = {}): string {
  const script = process.env.npm_execpath;
  if (!script) throw new Error('Start this with `npm run`');
  return execFileSync(process.execPath, [script, ...args], {
    cwd,
    env: { ...process.env, ...env },
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 2],
  });
}

/** Unpacks a package unless it is cached, whatever platform it is for, and returns the folder. */
export function unpackFromNpm(name: string, version: string): Promise<string> {
  return cachedFolder(`npm-${name.replace('/', '-')}-${version}`, (folder) => {
    console.error(`Fetching ${name} ${version} from npm`);
    const archive = npm(folder, ['pack', '--silent', '--ignore-scripts', `${name}@${version}`]);
    const args = ['-xf', archive.trim(), '--strip-components=1', '--no-same-owner'];
    execFileSync('tar', args, { cwd: folder });
    rmSync(join(folder, archive.trim()));
  });
}
