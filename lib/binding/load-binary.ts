// Finds and loads the binary, or says what to do about it.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve, toNamespacedPath } from 'node:path';
import { runningLibc } from './libc';

const PLATFORM = `${process.platform}-${process.arch}`;
const BUILT_NAME = 'rdkafka_shim.node';
const REBUILD =
  'To build it from source, install a C++20 compiler, make and Python, allow the install ' +
  'script of rdkafka-shim, and run `npm rebuild rdkafka-shim` (in a clone, `npm run build`).';

// As prebuildify names it.
function prebuiltName(): string {
  return process.platform === 'linux' ? `rdkafka-shim.${runningLibc()}.node` : 'rdkafka-shim.node';
}

function open(file: string): unknown {
  // A bundler would rewrite a `require`.
  const binary = { exports: {} };
  try {
    process.dlopen(binary, toNamespacedPath(file));
  } catch (cause) {
    const reason = (cause as Error).message;
    throw new Error(`rdkafka-shim cannot load ${file}: ${reason}\n${REBUILD}`, { cause });
  }
  return binary.exports;
}

// A source build comes first, as it is made only where the packed binary is missing or unwanted.
function loadFirst(built: readonly string[], prebuilt: string): unknown {
  const file = (process.env.PREBUILDS_ONLY ? undefined : built.find(existsSync)) ?? prebuilt;
  if (!existsSync(file))
    throw new Error(`rdkafka-shim has no binary for ${PLATFORM} at ${file}.\n${REBUILD}`);
  return open(file);
}

// Tracers such as @vercel/nft ship the files whose paths they can work out from `__dirname`.
function loadFromPackage(): unknown {
  const folder = join(__dirname, '../../prebuilds', `${process.platform}-${process.arch}`);
  const built = [
    join(__dirname, '../../build/Release/rdkafka_shim.node'),
    join(__dirname, '../../build/Debug/rdkafka_shim.node'),
  ];
  return loadFirst(built, join(folder, prebuiltName()));
}

function binaryIn(folder: string): string | undefined {
  return [BUILT_NAME, prebuiltName()].map((name) => join(folder, name)).find(existsSync);
}

// The folder holds the binary itself, or is laid out as the package is.
function loadFromFolder(folder: string): unknown {
  const built = ['Release', 'Debug'].map((kind) => join(folder, 'build', kind, BUILT_NAME));
  return loadFirst(built, binaryIn(folder) ?? join(folder, 'prebuilds', PLATFORM, prebuiltName()));
}

function loadBesideBundle(folder: string): unknown {
  const file = binaryIn(folder);
  if (!file) {
    throw new Error(
      'rdkafka-shim was bundled without its binary. Copy ' +
        `node_modules/rdkafka-shim/prebuilds/${PLATFORM}/${prebuiltName()} ` +
        `(after a source build, node_modules/rdkafka-shim/build/Release/${BUILT_NAME}) ` +
        `into ${folder}, or set RDKAFKA_SHIM_PREBUILD to the folder that has it, or mark ` +
        'rdkafka-shim as external (in Next.js, with serverExternalPackages).',
    );
  }
  return open(file);
}

/** The binary's exports. */
export function loadBinary(): unknown {
  const chosen = process.env.RDKAFKA_SHIM_PREBUILD;
  if (chosen) return loadFromFolder(resolve(chosen));
  // A bundle that is an ES module has no `__filename`.
  const here = typeof __filename === 'string' ? __filename : (process.argv.at(1) ?? '');
  return basename(here) === 'load-binary.js' ? loadFromPackage() : loadBesideBundle(dirname(here));
}
