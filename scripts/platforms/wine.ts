// Runs Node for Windows under Wine.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { aptProgram, requirePrograms } from '../build/setup';
import { cachedFolder } from '../cache';
import { installFromConda } from '../conda';
import { zig } from '../release/zig';
import { quote, writeLauncher } from './launcher';

const WINE = '/usr/lib/wine/wine64';
const WINE_SERVER = '/usr/lib/wine/wineserver';

const environmentOf = (prefix: string) => ({ WINEPREFIX: prefix, WINEDEBUG: '-all' });

function makePrefix(): Promise<string> {
  requirePrograms([aptProgram('wine', 'wine', 'wine64')]);
  return cachedFolder('wine-prefix', async (prefix) => {
    console.error('Setting up Wine');
    const options = { env: { ...process.env, ...environmentOf(prefix) }, stdio: 'ignore' } as const;
    execFileSync(WINE, ['winecfg', '-v', 'win10'], options);
    // The server writes the registry when it ends.
    execFileSync(WINE_SERVER, ['--wait'], options);
    const library = join(prefix, 'drive_c/windows/system32/bcryptprimitives.dll');
    const source = 'test/platforms/support/process-prng.c';
    await zig(['cc', '-target', 'x86_64-windows-gnu', '-O2', '-shared', source, '-o', library]);
  });
}

/** Gives a launcher that takes no input, and prints what Node wrote once it has ended. */
export async function wineLauncher(name: string, nodeExe: string, env: Record<string, string>) {
  // The tests make their certificates with it, and cannot wait for a Linux program.
  const openssl = join(installFromConda('openssl', '3.5', 'win-64'), 'Library');
  const settings = {
    ...environmentOf(await makePrefix()),
    WINEPATH: `Z:${openssl}/bin`,
    OPENSSL_CONF: 'Z:/etc/ssl/openssl.cnf',
    ...env,
  };
  // Node cannot write to a Linux pipe from there.
  const body = `output=$(mktemp -d)
${WINE} ${quote(nodeExe)} "$@" </dev/null >"$output/1" 2>"$output/2"
status=$?
cat "$output/1"
cat "$output/2" >&2
rm -r "$output"
exit $status`;
  return writeLauncher(name, settings, body);
}
