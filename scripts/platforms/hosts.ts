// Bun and Deno for Linux x64, from their makers' packages on npm.
import { join } from 'node:path';
import { unpackFromNpm } from '../npm';
import { quote, writeLauncher } from './launcher';

export const HOSTS = {
  bun: { title: 'Bun', version: '1.5.0', npmName: '@oven/bun-linux-x64', command: ['bin/bun'] },
  deno: {
    title: 'Deno',
    version: '2.9.6',
    npmName: '@deno/linux-x64-glibc',
    command: ['deno', 'run', '--allow-all'],
  },
};

/** A runtime other than Node. */
export type Host = keyof typeof HOSTS;

export const isHost = (name: string): name is Host => Object.hasOwn(HOSTS, name);

// Neither runtime may call its makers from a test.
const OFFLINE = { DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1' };

/** Installs the runtime unless it is cached, and gives a program that runs a file as `node` does. */
export async function installHost(host: Host): Promise<string> {
  const { npmName, version, command } = HOSTS[host];
  const [program, ...args] = command;
  const words = [join(await unpackFromNpm(npmName, version), program), ...args];
  return writeLauncher(host, OFFLINE, `exec ${words.map(quote).join(' ')} "$@"`);
}
