// Packs the release. The binaries never enter prebuilds/, where a later `npm pack` would find them.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../build/manifest';
import { removeStaleOutput } from '../build/stale-output';
import { npm } from '../npm';
import { binaryPath, type Edition, type Platform } from './platforms';

const BYTES_MAX: Record<Edition, number> = { usual: 10_000_000, standalone: 25_000_000 };
const FOLDER = join(ROOT, 'out/release');

const { name, version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')) as {
  name: string;
  version: string;
};

/** Where the release's tarball of that edition goes. */
export function tarballOf(edition: Edition): string {
  return join(FOLDER, `${name}-${version}${edition === 'usual' ? '' : `-${edition}`}.tgz`);
}

/** What `npm pack` would take, but for binaries. */
function packageFiles(): string[] {
  const flags = ['--dry-run', '--json', '--ignore-scripts', '--foreground-scripts=false'];
  const [{ files }] = JSON.parse(npm(ROOT, ['pack', ...flags])) as [{ files: { path: string }[] }];
  return files.map(({ path }) => path).filter((path) => !path.startsWith('prebuilds/'));
}

/** Lays the package out in out/release/package, and packs it. Gives the tarball's size. */
export function pack(binaries: Map<Platform, string>, edition: Edition): number {
  const tarball = tarballOf(edition);
  removeStaleOutput();
  const sources = new Map(packageFiles().map((file) => [file, join(ROOT, file)]));
  for (const [platform, file] of binaries) sources.set(binaryPath(platform, edition), file);
  rmSync(join(FOLDER, 'package'), { recursive: true, force: true });
  for (const [file, source] of sources) cpSync(source, join(FOLDER, 'package', file));

  // Nothing of this machine or this moment goes in, so the same files make the same tarball.
  const anonymous = ['--owner=0', '--group=0', '--numeric-owner', '--mtime=1985-10-26T08:15Z'];
  const files = [...sources.keys()].sort().map((file) => `package/${file}`);
  const args = ['-cf', tarball, '-I', 'gzip -9n', '--mode=u+rw,go=rX', ...anonymous, ...files];
  execFileSync('tar', args, { cwd: FOLDER });
  const { size } = statSync(tarball);
  if (size >= BYTES_MAX[edition]) {
    rmSync(tarball);
    throw new Error(`The tarball has ${size} bytes, and must stay under ${BYTES_MAX[edition]}`);
  }
  return size;
}
