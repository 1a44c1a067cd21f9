// Sources and packages of Debian 13, from this system's mirror. It changes nothing in the system.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { isOnPath } from './build/commands';
import { cachedFolder, cachePath, expectChecksum, sha256 } from './cache';

const SUITE = 'trixie';
const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

function mirror(archive: 'debian' | 'debian-security'): string {
  const query = ['indextargets', '--no-release-info', '--format', '$(REPO_URI)'];
  const listed = isOnPath('apt-get') ? execFileSync('apt-get', query, { encoding: 'utf8' }) : '';
  const found = listed.split('\n').find((uri) => new RegExp(`/${archive}(\\.list)?/?$`).test(uri));
  if (!found) throw new Error(`This needs Debian: apt's sources name no mirror of ${archive}`);
  return found;
}

type AptGet = (folder: string, ...args: string[]) => void;
const updated = new Set<string>();

/** An apt-get with lists of its own, for the sources or for one architecture's packages. */
function privateApt(kind: 'source' | 'security-source' | 'amd64' | 'arm64'): AptGet {
  const isSource = kind.endsWith('source');
  const state = cachePath('apt', kind);
  const options = Object.entries({
    'Dir::Etc::SourceList': join(state, 'sources.list'),
    'Dir::Etc::SourceParts': '-',
    'Dir::State::Lists': join(state, 'lists'),
    'Dir::State::status': '/dev/null',
    'Dir::Cache': state,
    'APT::Sandbox::User': userInfo().username,
    'Debug::NoLocking': 'true',
    ...(!isSource && { 'APT::Architecture': kind, 'APT::Architectures': kind }),
  }).map((option) => `-o${option.join('=')}`);
  const aptGet: AptGet = (cwd, ...args) =>
    execFileSync('apt-get', ['-qq', ...options, ...args], { cwd, stdio: ['ignore', 2, 2] });

  if (!updated.has(kind)) {
    mkdirSync(join(state, 'lists/partial'), { recursive: true });
    const suites = [`${mirror('debian')} ${SUITE}`];
    if (kind === 'security-source') suites.push(`${mirror('debian-security')} ${SUITE}-security`);
    const type = isSource ? 'deb-src' : 'deb';
    const lines = suites.map((suite) => `${type} [signed-by=${KEYRING}] ${suite} main\n`);
    writeFileSync(join(state, 'sources.list'), lines.join(''));
    aptGet(state, 'update', '--error-on=any');
    updated.add(kind);
  }
  return aptGet;
}

export interface DebianSource {
  name: string;
  version: string;
  /** Of the upstream archive, to which Debian's patches are not applied. */
  sha256: string;
  /** Whether Debian's security updates bring new upstream versions of it. */
  followsSecurity?: true;
}

/** Unpacks a source package's upstream archive unless it is cached, and returns the folder. */
export function fetchSource(source: DebianSource): Promise<string> {
  const { name, version } = source;
  return cachedFolder(`${name}-${version}-source`, (folder) => {
    console.error(`Fetching the source of ${name} ${version} from Debian`);
    const aptGet = privateApt(source.followsSecurity ? 'security-source' : 'source');
    aptGet(folder, 'source', '--download-only', '--only-source', name);
    const downloads = readdirSync(folder);
    const archive = downloads.find((file) => /\.orig\.tar\.\w+$/.test(file));
    if (!archive) throw new Error(`Debian's ${name} has no upstream archive`);
    expectChecksum(archive, sha256(readFileSync(join(folder, archive))), source.sha256);
    execFileSync('tar', ['-xf', archive, '--strip-components=1', '--no-same-owner'], {
      cwd: folder,
    });
    for (const file of downloads) rmSync(join(folder, file));
  });
}

/** Unpacks packages and all that they need, unless they are cached, and returns that root. */
export function unpackPackages(arch: 'x64' | 'arm64', names: string[]): Promise<string> {
  return cachedFolder(`${SUITE}-${arch}-${names.join('-')}`, (root) => {
    console.error(`Unpacking ${names.join(', ')} for ${arch} from Debian`);
    const archives = join(root, 'archives');
    mkdirSync(join(archives, 'partial'), { recursive: true });
    const flags = [
      '--download-only',
      '--no-install-recommends',
      `-oDir::Cache::Archives=${archives}`,
    ];
    privateApt(arch === 'x64' ? 'amd64' : arch)(root, 'install', ...flags, ...names);
    for (const file of readdirSync(archives).filter((name) => name.endsWith('.deb'))) {
      execFileSync('dpkg-deb', ['--extract', join(archives, file), root]);
    }
    rmSync(archives, { recursive: true });
  });
}
