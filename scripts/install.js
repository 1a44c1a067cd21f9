// npm's install step. Builds from source unless a binary for this platform came with the package.
// It installs nothing, and has only the package's `dependencies` and `files` to work with.
const { buildAddon } = require('./build/addon');
const { ROOT } = require('./build/manifest');

try {
  // @ts-expect-error The package has no type declarations.
  require('node-gyp-build')(ROOT);
} catch {
  buildAddon(process.env.npm_config_node_gyp ?? 'node-gyp/bin/node-gyp.js');
}
