// What a standalone binary holds in place of Node's libuv, zlib and OpenSSL. The addon's objects are
// the usual binary's: they are compiled with Node 20's headers, and these versions keep that ABI.
import { buildLibrary, type Library, objectsIn } from './library';
import { buildOpenssl } from './openssl';
import type { Platform } from './platforms';

const UNIX_FILES = [
  ...['async', 'core', 'dl', 'fs', 'getaddrinfo', 'getnameinfo', 'loop-watcher', 'loop', 'pipe'],
  ...['poll', 'process', 'proctitle', 'random-devurandom', 'signal', 'stream', 'tcp', 'thread'],
  ...['tty', 'udp'],
];
const unixFiles = (...more: string[]) => `unix/(${[...UNIX_FILES, ...more].join('|')})`;

// As libuv's CMakeLists.txt has them.
const LIBUV_SYSTEMS: Record<Platform['os'], { files: string; defines: string[] }> = {
  linux: {
    files: unixFiles('linux', 'procfs-exepath', 'random-getrandom', 'random-sysctl-linux'),
    defines: ['_FILE_OFFSET_BITS=64', '_GNU_SOURCE'],
  },
  darwin: {
    files: unixFiles('darwin', 'darwin-proctitle', 'fsevents', 'kqueue', 'random-getentropy'),
    defines: ['_DARWIN_UNLIMITED_SELECT=1', '_DARWIN_USE_64_BIT_INODE=1'],
  },
  win32: {
    files: 'win/[\\w-]+',
    defines: ['WIN32_LEAN_AND_MEAN', '_WIN32_WINNT=0x0A00', '_CRT_DECLARE_NONSTDC_NAMES=0'],
  },
};

const WINDOWS_LIBRARIES = [
  ...['advapi32', 'crypt32', 'dbghelp', 'iphlpapi', 'ole32', 'psapi', 'shell32', 'user32'],
  'userenv',
];

function libuv({ os }: Platform): Library {
  const { files, defines } = LIBUV_SYSTEMS[os];
  return {
    source: {
      name: 'libuv1',
      version: '1.50.0',
      sha256: 'ec9de6ecf2a780fd2afb3b007947d2cd57c3bb17f3b9e721a66774980d35cd4d',
    },
    headers: [],
    files: new RegExp(`^src/([\\w-]+|${files})\\.c$`),
    flags: [...defines, 'visibility(kind)=']
      .map((define) => `-D${define}`)
      .concat('-fno-strict-aliasing'),
    includes: ['include', 'src'],
  };
}

// libdeflate compresses, so only the mock cluster's decoder is needed.
const ZLIB: Library = {
  source: {
    name: 'zlib',
    version: '1.3.1',
    sha256: '60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb',
  },
  headers: [],
  files: /^(adler32|crc32|inffast|inflate|inftrees|zutil)\.c$/,
  flags: [],
};

/** Builds the libraries unless they are cached, and gives the linker's arguments for them. */
export async function buildStandaloneLibraries(platform: Platform): Promise<string[]> {
  return [
    ...objectsIn(await buildLibrary(libuv(platform), platform)),
    ...objectsIn(await buildLibrary(ZLIB, platform)),
    ...(await buildOpenssl(platform)),
    ...(platform.os === 'win32' ? WINDOWS_LIBRARIES.map((name) => `-l${name}`) : []),
  ];
}
