// Shell scripts named `node`, through which a Node that needs an emulator or a loader is started.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../build/manifest';

const SET_EXEC_PATH = join(ROOT, 'test/platforms/support/exec-path.js');

export const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** Writes the script, in a folder that can go on the PATH, and gives its path. */
export function writeLauncher(name: string, env: Record<string, string>, body: string): string {
  const folder = join(ROOT, 'out/launchers', name);
  const settings = Object.entries(env).map(([key, value]) => `export ${key}=${quote(value)}\n`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'node'), `#!/bin/sh\n${settings.join('')}${body}\n`, { mode: 0o755 });
  return join(folder, 'node');
}

/** For a Linux Node that `command` starts. Its children start through the script too. */
export function linuxLauncher(name: string, command: string[], env: Record<string, string> = {}) {
  const body = `export PLATFORM_TEST_LAUNCHER="$0"
export NODE_OPTIONS=${quote(`--require ${JSON.stringify(SET_EXEC_PATH)}`)}" $NODE_OPTIONS"
exec ${command.map(quote).join(' ')} "$@"`;
  return writeLauncher(name, env, body);
}
