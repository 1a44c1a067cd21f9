// Finds and loads the binary, or says what to do about it.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve, toNamespacedPath } from 'node:path';
import { whyStandaloneIsNeeded } from './host';
import { runningLibc } from './libc';

// For the install script.
export { whyStandaloneIsNeeded };

const PLATFORM = `${process.platform}-${process.arch}`;
const BUILT_NAME = 'rdkafka_shim.node';
const REBUILD =
  'To build it from source, install a C++20 compiler, make and Python, allow the install ' +
  'script of rdkafka-shim, and run `npm rebuild rdkafka-shim` (in a clone, `npm run build`).';

const STANDALONE_STEM = 'rdkafka-shim.standalone';

/** A loaded binary. */
export interface Binary {
  readonly exports: unknown;
  /** Whether it has its own OpenSSL, libuv and zlib. */
  readonly isStandalone: boolean;
}

// As prebuildify names it.
function prebuiltName(stem = 'rdkafka-shim'): string {
  return process.platform === 'linux' ? `${stem}.${runningLibc()}.node` : `${stem}.node`;
}

function prebuiltNameIn(folder: string): string {
  const standalone = prebuiltName(STANDALONE_STEM);
  return existsSync(join(folder, standalone)) ? standalone : prebuiltName();
}

function open(file: string): Binary {
  // The name has to tell, as even loading the wrong binary can end the process.
  const isStandalone = basename(file).startsWith(STANDALONE_STEM);
  const refusal = isStandalone ? undefined : whyStandaloneIsNeeded();
  if (refusal) throw new Error(refusal);
  // A bundler would rewrite a `require`.
  const binary = { exports: {} };
  try {
    process.dlopen(binary, toNamespacedPath(file));
  } catch (cause) {
    const reason = (cause as Error).message;
    throw new Error(`rdkafka-shim cannot load ${file}: ${reason}\n${REBUILD}`, { cause });
  }
  return { exports: binary.exports, isStandalone };
}

// A source build comes first, as it is made only where the packed binary is missing or unwanted.
function loadFirst(built: readonly string[], prebuilt: string): Binary {
  const file = (process.env.PREBUILDS_ONLY ? undefined : built.find(existsSync)) ?? prebuilt;
  if (!existsSync(file))
    throw new Error(`rdkafka-shim has no binary for ${PLATFORM} at ${file}.\n${REBUILD}`);
  return open(file);
}

// Tracers such as @vercel/nft ship the files whose paths they can work out from `__dirname`.
function loadFromPackage(): Binary {
  const folder = join(__dirname, '../../prebuilds', `${process.platform}-${process.arch}`);
  const built = [
    join(__dirname, '../../build/Release/rdkafka_shim.node'),
    join(__dirname, '../../build/Debug/rdkafka_shim.node'),
  ];
  return loadFirst(built, join(folder, prebuiltNameIn(folder)));
}

function binaryIn(folder: string): string | undefined {
  return [BUILT_NAME, prebuiltNameIn(folder)].map((name) => join(folder, name)).find(existsSync);
}

// The folder holds the binary itself, or is laid out as the package is.
function loadFromFolder(folder: string): Binary {
  const built = ['Release', 'Debug'].map((kind) => join(folder, 'build', kind, BUILT_NAME));
  const prebuilds = join(folder, 'prebuilds', PLATFORM);
  return loadFirst(built, binaryIn(folder) ?? join(prebuilds, prebuiltNameIn(prebuilds)));
}

function loadBesideBundle(folder: string): Binary {
  const file = binaryIn(folder);
  if (!file) {
    throw new Error(
      'rdkafka-shim was bundled without its binary. Copy ' +
        `node_modules/rdkafka-shim/prebuilds/${PLATFORM}/${prebuiltName()} ` +
        `(from the standalone tarball, ${prebuiltName(STANDALONE_STEM)}; ` +
        `after a source build, node_modules/rdkafka-shim/build/Release/${BUILT_NAME}) ` +
        `into ${folder}, or set RDKAFKA_SHIM_PREBUILD to the folder that has it, or mark ` +
        'rdkafka-shim as external (in Next.js, with serverExternalPackages).',
    );
  }
  return open(file);
}

/** Loads the binary that the environment, the package or the bundle has. */
export function loadBinary(): Binary {
  const chosen = process.env.RDKAFKA_SHIM_PREBUILD;
  if (chosen) return loadFromFolder(resolve(chosen));
  // A bundle that is an ES module has no `__filename`.
  const here = typeof __filename === 'string' ? __filename : (process.argv.at(1) ?? '');
  return basename(here) === 'load-binary.js' ? loadFromPackage() : loadBesideBundle(dirname(here));
}
