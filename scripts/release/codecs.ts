// The compression libraries.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildLibrary, type Library, objectsIn } from './library';
import type { Platform } from './platforms';

interface Codec extends Library {
  /** What tells native/codec/ that it is there. */
  define: string;
}

const CODECS: Codec[] = [
  {
    source: {
      name: 'lz4',
      version: '1.10.0',
      sha256: '537512904744b35e232912055ccf8ec66d768639ff3abe5788d90d792ec5f48b',
    },
    define: 'SHIM_HAVE_LZ4',
    headers: ['lib/lz4frame.h'],
    files: /^lib\/(lz4|lz4hc|lz4frame|xxhash)\.c$/,
    flags: ['-DXXH_NAMESPACE=LZ4_', '-DLZ4LIB_VISIBILITY=', '-DLZ4FLIB_VISIBILITY='],
  },
  {
    source: {
      name: 'libzstd',
      version: '1.5.7',
      sha256: '0c092ef267edce57ba7f3f2645c861f72eaf5e76273c6c3632869423464b90a5',
    },
    define: 'SHIM_HAVE_ZSTD',
    headers: ['lib/zstd.h', 'lib/zstd_errors.h'],
    files: /^lib\/(common|compress|decompress)\/\w+\.c$/,
    // Its only assembly is in the decoder, which only the mock cluster uses.
    flags: [
      ...['-DZSTD_DISABLE_ASM', '-DZSTD_TRACE=0'],
      ...['-DZSTDLIB_VISIBLE=', '-DZSTDERRORLIB_VISIBLE='],
    ],
  },
  {
    source: {
      name: 'snappy',
      version: '1.2.2',
      sha256: '90f74bc1fbf78a6c56b3c4a082a05103b3a56bb17bca1a27e052ea11723292dc',
    },
    define: 'SHIM_HAVE_SNAPPY',
    headers: ['snappy.h'],
    files: /^snappy(-sinksource|-stubs-internal)?\.cc$/,
    flags: ['-DHAVE_BUILTIN_CTZ', '-DHAVE_BUILTIN_EXPECT', '-DHAVE_ATTRIBUTE_ALWAYS_INLINE'],
    configure: configureSnappy,
  },
  {
    source: {
      name: 'libdeflate',
      version: '1.23',
      sha256: '1ab18349b9fb0ce8a0ca4116bded725be7dcbfa709e19f6f983d99df1fb8b25f',
    },
    define: 'SHIM_HAVE_LIBDEFLATE',
    headers: ['libdeflate.h'],
    files: /^lib\/(crc32|deflate_compress|gzip_compress|utils|\w+\/cpu_features)\.c$/,
    flags: [
      // It has no setting for its exports, so the attribute itself is defined away.
      '-Dvisibility(kind)=',
      // Unaligned, its search for matches is slower than GCC's.
      ...['-falign-functions=64', '-mllvm', '-align-all-nofallthru-blocks=5'],
    ],
  },
];

/** Does what Snappy's CMake would do to the template of its public header. */
function configureSnappy(this: Library, sources: string, { os }: Platform, folder: string): void {
  const [major, minor, patch] = this.source.version.split('.');
  const values: Record<string, string> = {
    HAVE_SYS_UIO_H_01: os === 'win32' ? '0' : '1',
    PROJECT_VERSION_MAJOR: major,
    PROJECT_VERSION_MINOR: minor,
    PROJECT_VERSION_PATCH: patch,
  };
  const template = readFileSync(join(sources, 'snappy-stubs-public.h.in'), 'utf8');
  const header = template.replace(/\$\{(\w+)\}/g, (_, name: string) => values[name]);
  writeFileSync(join(folder, 'snappy-stubs-public.h'), header);
}

/** Builds the libraries unless they are cached, and gives what the addon needs to use them. */
export async function buildCodecs(platform: Platform) {
  const flags: string[] = [];
  const objects: string[] = [];
  for (const codec of CODECS) {
    const folder = await buildLibrary(codec, platform);
    flags.push(`-D${codec.define}`, `-isystem${folder}`);
    objects.push(...objectsIn(folder));
  }
  return { flags, objects };
}
