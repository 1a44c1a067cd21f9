// npm run build: sets up a clone, then builds the addon, dist/ from lib/, and out/ from the rest.
const { buildAddon } = require('./build/addon');
const { run, runTool } = require('./build/commands');
const { setUpNodeModules, setUpSystem } = require('./build/setup');

setUpNodeModules();
console.log('Compiling TypeScript');
runTool('typescript/bin/tsc', ['--build', 'tsconfig.json', 'tsconfig.tools.json']);
run(process.execPath, ['scripts/bundle.js']);
if (!process.argv.includes('--no-addon')) {
  setUpSystem();
  console.log('Building the addon');
  buildAddon('node-gyp/bin/node-gyp.js');
}
