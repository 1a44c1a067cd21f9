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
function loadFromPackage(packageRoot: string): unknown {
  const root = resolve(process.env.RDKAFKA_SHIM_PREBUILD || packageRoot);
  const builds = process.env.PREBUILDS_ONLY ? [] : ['Release', 'Debug'];
  const built = builds.map((kind) => join(root, 'build', kind, BUILT_NAME)).find(existsSync);
  const file = built ?? join(root, 'prebuilds', PLATFORM, prebuiltName());
  if (!existsSync(file))
    throw new Error(`rdkafka-shim has no binary for ${PLATFORM} at ${file}.\n${REBUILD}`);
  return open(file);
}

function loadBesideBundle(folder: string): unknown {
  const file = [BUILT_NAME, prebuiltName()].map((name) => join(folder, name)).find(existsSync);
  if (!file) {
    throw new Error(
      'rdkafka-shim was bundled without its binary. Copy ' +
        `node_modules/rdkafka-shim/prebuilds/${PLATFORM}/${prebuiltName()} ` +
        `(after a source build, node_modules/rdkafka-shim/build/Release/${BUILT_NAME}) ` +
        `into ${folder}, or mark rdkafka-shim as external and ship it in node_modules.`,
    );
  }
  return open(file);
}

/** The binary's exports. */
export function loadBinary(): unknown {
  // A bundle that is an ES module has no `__filename`.
  const here = typeof __filename === 'string' ? __filename : (process.argv.at(1) ?? '');
  return basename(here) === 'load-binary.js'
    ? loadFromPackage(join(dirname(here), '..', '..'))
    : loadBesideBundle(dirname(here));
}
