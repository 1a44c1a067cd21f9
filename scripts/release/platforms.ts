// The platforms that a release has a binary for.

export interface Platform {
  name: string;
  /** As `process.platform` and `process.arch` give them. */
  os: 'linux' | 'darwin' | 'win32';
  arch: 'x64' | 'arm64';
  libc?: 'glibc' | 'musl';
  /** What zig calls it, with the oldest version of the system that the binary is for. */
  target: string;
}

function platform(target: string, ...parts: [Platform['os'], Platform['arch'], Platform['libc']?]) {
  const [os, arch, libc] = parts;
  return { name: parts.join('-'), os, arch, libc, target };
}

export const GLIBC_MIN = '2.28';
export const MACOS_MIN = '13.5';

export const LINUX_X64: Platform = platform(
  `x86_64-linux-gnu.${GLIBC_MIN}`,
  'linux',
  'x64',
  'glibc',
);

export const PLATFORMS: Platform[] = [
  LINUX_X64,
  platform(`aarch64-linux-gnu.${GLIBC_MIN}`, 'linux', 'arm64', 'glibc'),
  platform('x86_64-linux-musl', 'linux', 'x64', 'musl'),
  platform('aarch64-linux-musl', 'linux', 'arm64', 'musl'),
  platform('x86_64-windows-gnu', 'win32', 'x64'),
  platform(`aarch64-macos.${MACOS_MIN}`, 'darwin', 'arm64'),
  platform(`x86_64-macos.${MACOS_MIN}`, 'darwin', 'x64'),
];

/** The platforms with these names, or all of them if there is no name. */
export function choosePlatforms(names: string[]): Platform[] {
  const known = PLATFORMS.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no platform ${unknown}. Choose from ${known.join(', ')}`);
  return PLATFORMS.filter(({ name }) => names.length === 0 || names.includes(name));
}

/** A usual binary takes OpenSSL, libuv and zlib from Node, and a standalone binary has its own. */
export type Edition = 'usual' | 'standalone';

/** The edition with this name, or both if there is no name. */
export function chooseEditions(name: string | undefined): Edition[] {
  if (name === undefined) return ['usual', 'standalone'];
  if (name === 'usual' || name === 'standalone') return [name];
  throw new Error(`There is no edition ${name}. Choose usual or standalone`);
}

/** Where the package holds a platform's binary. The loader knows the edition by this name. */
export function binaryPath({ os, arch, libc }: Platform, edition: Edition): string {
  const name = ['rdkafka-shim', edition === 'standalone' && edition, libc, 'node'];
  return `prebuilds/${os}-${arch}/${name.filter(Boolean).join('.')}`;
}
