// npm's install step. Builds from source unless a binary for this platform came with the package.
// It installs nothing, and has only the package's `dependencies` and `files` to work with.
const { buildAddon } = require('./build/addon');
const { ROOT } = require('./build/manifest');
const { checkSystem } = require('./build/setup');

function hasWorkingPrebuild() {
  // An earlier source build does not count, so that `npm rebuild` links a codec installed since.
  process.env.PREBUILDS_ONLY = '1';
  try {
    require(`${ROOT}/dist/binding/load-binary`).loadBinary();
    return true;
  } catch {
    return false;
  }
}

// npm installs a git dependency twice: first in a clone that it only packs, which needs no binary.
const isThrowawayClone =
  process.env._PACOTE_NO_PREPARE_ !== undefined && process.env.npm_config_local_prefix === ROOT;

function buildFromSource() {
  // The import would refuse what this builds. The install goes on, as the program may run elsewhere.
  const refusal = require(`${ROOT}/dist/binding/load-binary`).whyStandaloneIsNeeded();
  if (refusal) return console.error(refusal);
  checkSystem();
  buildAddon(process.env.npm_config_node_gyp ?? 'node-gyp/bin/node-gyp.js');
}

if (!isThrowawayClone && !hasWorkingPrebuild()) buildFromSource();
