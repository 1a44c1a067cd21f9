// The standalone binaries' OpenSSL, built from pinned sources by its own build system.
import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, relative } from 'node:path';
import { aptProgram, requirePrograms } from '../build/setup';
import { cachedFolder, sha256 } from '../cache';
import { type DebianSource, fetchSource } from '../debian';
import type { Platform } from './platforms';
import { commonFlags, runWithZig, ZIG } from './zig';

export const OPENSSL: DebianSource = {
  name: 'openssl',
  version: '3.5.10',
  sha256: '809c73022dfbda5dc7c6c6908cb838d59cbbace61c02f4e6b5cbf0b3c456ca03',
  followsSecurity: true,
};

const ARCHIVES = ['libssl.a', 'libcrypto.a'];

const LEFT_OUT = [
  ...['apps', 'docs', 'tests', 'shared', 'makedepend', 'filenames', 'deprecated'],
  // The host's configuration and modules are for the host's OpenSSL, which may be any version.
  ...['autoload-config', 'dso', 'module', 'engine', 'legacy', 'winstore'],
  // Its exit handler would free what the IO threads still use.
  'atexit',
  // The addon is a client of TLS 1.2 and 1.3, on sockets and threads of its own.
  ...['sock', 'dgram', 'dtls', 'quic', 'tls1', 'tls1_1', 'async', 'thread-pool', 'ui-console'],
  ...['http', 'cmp', 'cms', 'ct', 'ocsp', 'ts', 'comp', 'rfc3779'],
  ...['psk', 'srp', 'srtp', 'nextprotoneg', 'ssl-trace'],
  // Brokers' TLS and clients' key files have no use for these algorithms.
  ...['bf', 'cast', 'idea', 'rc2', 'rc4', 'seed', 'sm4', 'ocb', 'siv'],
  ...['blake2', 'md4', 'mdc2', 'rmd160', 'sm3', 'whirlpool', 'cmac', 'siphash'],
  ...['ec2m', 'sm2', 'slh-dsa'],
];

/**
 * `--openssldir` is where `--use-openssl-ca` looks for CAs, so only an administrator may be able to
 * write there.
 */
function systemOptions({ os, arch }: Platform): string[] {
  const isX64 = arch === 'x64';
  switch (os) {
    case 'linux':
      return [isX64 ? 'linux-x86_64' : 'linux-aarch64', '--openssldir=/etc/ssl'];
    case 'darwin':
      return [
        ...[isX64 ? 'darwin64-x86_64' : 'darwin64-arm64', '--openssldir=/etc/ssl'],
        // zig has no header for CommonCrypto, so the seed comes from `getentropy`.
        'CPPFLAGS=-DOPENSSL_NO_APPLE_CRYPTO_RANDOM',
      ];
    case 'win32':
      return ['mingw64', '--openssldir=C:/Program Files/Common Files/SSL'];
  }
}

/** Builds the static libraries unless they are cached, and gives their paths in linking order. */
export async function buildOpenssl(platform: Platform): Promise<string[]> {
  const options = [
    ...systemOptions(platform),
    ...LEFT_OUT.map((feature) => `no-${feature}`),
    ...['CC=zig cc', 'AR=zig ar', 'RANLIB=zig ranlib', `CFLAGS=${commonFlags(platform).join(' ')}`],
  ];
  const inputs = sha256(JSON.stringify([ZIG, OPENSSL, options])).slice(0, 12);
  const name = `openssl-${OPENSSL.version}-${platform.name}-${inputs}`;
  const built = await cachedFolder(name, async (folder) => {
    requirePrograms([aptProgram('perl', 'perl'), aptProgram('make', 'make')]);
    const sources = await fetchSource(OPENSSL);
    console.log(`Compiling openssl for ${platform.name}`);
    const work = join(folder, 'work');
    mkdirSync(work);
    await runWithZig(work, 'perl', [relative(work, join(sources, 'Configure')), ...options]);
    for (const goals of [['build_generated'], ARCHIVES])
      await runWithZig(work, 'make', ['-s', `-j${availableParallelism()}`, ...goals]);
    for (const archive of ARCHIVES) renameSync(join(work, archive), join(folder, archive));
    rmSync(work, { recursive: true });
  });
  return ARCHIVES.map((archive) => join(built, archive));
}
