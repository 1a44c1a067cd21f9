// npm run build:cmake: builds the addon with cmake-js into out/cmake-js, and checks that it loads.
const path = require('node:path');
const { nodePrefix } = require('./build/addon');
const { runTool } = require('./build/commands');
const { ROOT } = require('./build/manifest');
const { setUpNodeModules, setUpSystem } = require('./build/setup');

const folder = path.join(ROOT, 'out/cmake-js');

setUpSystem();
setUpNodeModules();
// Configuring each time picks up new source files.
for (const command of ['configure', 'build']) {
  runTool('cmake-js/bin/cmake-js', [command, '--out', folder, '--log-level', 'warn'], {
    npm_config_nodedir: nodePrefix() ?? process.env.npm_config_nodedir,
  });
}

const addon = path.join(folder, 'Release/rdkafka_shim.node');
const names = Object.keys(require(addon));
if (names.length === 0) throw new Error(`${addon} exports nothing`);
console.log(`Loaded ${addon}`);
