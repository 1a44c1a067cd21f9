// npm run build:cmake: builds the addon with cmake-js into out/cmake-js, and checks that it loads.
const path = require('node:path');
const { buildAddonWithCmake } = require('./build/addon');
const { ROOT } = require('./build/manifest');
const { setUpNodeModules, setUpSystem } = require('./build/setup');

const folder = path.join(ROOT, 'out/cmake-js');

setUpSystem();
setUpNodeModules();
// This checks the build files, so it spares the time that optimising takes.
buildAddonWithCmake(folder, ['--CDCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG']);

const addon = path.join(folder, 'Release/rdkafka_shim.node');
const names = Object.keys(require(addon));
if (names.length === 0) throw new Error(`${addon} exports nothing`);
console.log(`Loaded ${addon}`);
