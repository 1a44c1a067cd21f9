// Finds and loads the binary, or says what to do about it.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import load from 'node-gyp-build';

const PLATFORM = `${process.platform}-${process.arch}`;
const BUILT_NAME = 'rdkafka_shim.node';
const REBUILD =
  'To build it from source, install a C++20 compiler, make and Python, allow the install ' +
  'script of rdkafka-shim, and run `npm rebuild rdkafka-shim` (in a clone, `npm run build`).';

// As prebuildify names it.
function prebuiltName(): string {
  if (process.platform !== 'linux') return 'rdkafka-shim.node';
  return `rdkafka-shim.${existsSync('/etc/alpine-release') ? 'musl' : 'glibc'}.node`;
}

function open(file: string, how: () => unknown): unknown {
  try {
    return how();
  } catch (cause) {
    const reason = (cause as Error).message;
    throw new Error(`rdkafka-shim cannot load ${file}: ${reason}\n${REBUILD}`, { cause });
  }
}

function loadFromPackage(root: string): unknown {
  let file: string;
  try {
    file = load.resolve(root);
  } catch (cause) {
    const wanted = join(root, 'prebuilds', PLATFORM, prebuiltName());
    throw new Error(`rdkafka-shim has no binary for ${PLATFORM} at ${wanted}.\n${REBUILD}`, {
      cause,
    });
  }
  return open(file, () => load(root));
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
  return open(file, () => {
    // A bundler would rewrite a `require`.
    const binary = { exports: {} };
    process.dlopen(binary, file);
    return binary.exports;
  });
}

/** The binary's exports. */
export function loadBinary(): unknown {
  // A bundle that is an ES module has no `__filename`.
  const here = typeof __filename === 'string' ? __filename : (process.argv.at(1) ?? '');
  return basename(here) === 'load-binary.js'
    ? loadFromPackage(join(dirname(here), '..', '..'))
    : loadBesideBundle(dirname(here));
}
