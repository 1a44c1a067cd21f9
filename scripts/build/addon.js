// Builds the addon with node-gyp or cmake-js, doing no more than what changed.
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const path = require('node:path');
const { isOnPath, runTool } = require('./commands');
const { ROOT, manifest } = require('./manifest');
const { joinByFolder } = require('./units');

const STAMP = path.join(ROOT, 'build', 'configured.json');

/** The running Node's installation, if it came with headers: then none need be downloaded. */
function nodePrefix() {
  const prefix = path.resolve(process.execPath, '../..');
  return existsSync(path.join(prefix, 'include/node/node_api.h')) ? prefix : undefined;
}

/** @param {string} nodeGyp The path of node-gyp's script. */
function buildAddon(nodeGyp) {
  const prefix = nodePrefix();
  const env = {
    ...(prefix && { npm_config_nodedir: prefix }),
    ...(isOnPath('ccache') && { CXX: process.env.CXX ?? 'ccache c++' }),
    npm_config_loglevel: 'error',
  };
  const gyp = readFileSync(path.join(ROOT, 'binding.gyp'), 'utf8');
  const inputs = JSON.stringify([manifest(), gyp, ROOT, process.execPath, process.version, env]);
  joinByFolder(ROOT, manifest().sources);
  if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== inputs) {
    runTool(nodeGyp, ['configure', '--loglevel=error'], env);
    writeFileSync(STAMP, inputs);
  }
  runTool(nodeGyp, ['build', '--jobs=max', '--loglevel=error'], {
    ...env,
    MAKEFLAGS: '--silent --no-print-directory',
  });
}

/**
 * @param {string} folder
 * @param {string[]} [options] For cmake-js.
 */
function buildAddonWithCmake(folder, options = []) {
  const args = ['--out', folder, '--log-level', 'warn', ...options];
  // Configuring each time picks up new source files.
  for (const command of ['configure', 'build']) {
    runTool('cmake-js/bin/cmake-js', [command, ...args], {
      npm_config_nodedir: nodePrefix() ?? process.env.npm_config_nodedir,
    });
  }
}

module.exports = { buildAddon, buildAddonWithCmake, nodePrefix };
