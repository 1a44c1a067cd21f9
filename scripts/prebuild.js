// npm run build:prebuild, and the first step of npm pack: builds this platform's binary into
// prebuilds/, and refuses one that lacks a codec.
const { readdirSync, rmSync } = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
const { buildAddon } = require('./build/addon');
const { missingCodecs } = require('./build/codecs');
const { run, runTool } = require('./build/commands');
const { ROOT } = require('./build/manifest');
const { setUpNodeModules, setUpSystem } = require('./build/setup');
const { removeStaleOutput } = require('./build/stale-output');

const FOLDER = path.join(ROOT, 'prebuilds', `${process.platform}-${process.arch}`);

async function main() {
  process.env.RDKAFKA_SHIM_REQUIRE_CODECS = '1';
  setUpSystem();
  setUpNodeModules();
  runTool('typescript/bin/tsc', ['--build', 'tsconfig.json']);
  run(process.execPath, ['scripts/bundle.js']);
  const { runningLibc } = require(`${ROOT}/dist/binding/libc`);
  rmSync(FOLDER, { recursive: true, force: true });
  // @ts-expect-error The package has no type declarations.
  await promisify(require('prebuildify'))({
    cwd: ROOT,
    napi: true,
    tagLibc: process.platform === 'linux',
    // Left to itself, it would take musl to mean Alpine.
    libc: process.platform === 'linux' ? runningLibc() : undefined,
    // In place of `node-gyp rebuild`, which would compile again what is up to date.
    nodeGyp: 'node scripts/build.js',
    shell: true,
  });
  // prebuildify took the binary out of build/.
  buildAddon('node-gyp/bin/node-gyp.js');
  removeStaleOutput();

  const binary = path.join(FOLDER, readdirSync(FOLDER)[0]);
  const missing = missingCodecs(binary);
  if (missing.length > 0) {
    rmSync(binary);
    throw new Error(`The binary lacks ${missing.join(', ')}, so it cannot be packed`);
  }
  console.log(`Made ${path.relative(ROOT, binary)}`);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
