// Installs what a fresh clone lacks, and says so. It runs before `npm ci`, on Node alone.
const { spawnSync } = require('node:child_process');
const { existsSync, readFileSync } = require('node:fs');
const path = require('node:path');
const { detectCodecs } = require('./codecs');
const { isOnPath, run } = require('./commands');
const { ROOT } = require('./manifest');

/** @typedef {{ name: string, packages: Record<string, string[]> }} Requirement */

/** @type {Record<string, string[]>} */
const INSTALL_ARGUMENTS = {
  'apt-get': ['install', '-y', '--no-install-recommends'],
  apk: ['add'],
  brew: ['install'],
};

/** What node-gyp needs on Linux. Elsewhere it comes with Xcode or Visual Studio. */
const TOOLCHAIN = [
  { name: 'c++', packages: { 'apt-get': ['g++'], apk: ['g++'] } },
  { name: 'make', packages: { 'apt-get': ['make'], apk: ['make'] } },
  { name: 'python3', packages: { 'apt-get': ['python3'], apk: ['python3'] } },
];

const packageManager = Object.keys(INSTALL_ARGUMENTS).find(isOnPath);

/** @param {Requirement[]} requirements */
const namesOf = (requirements) => requirements.map(({ name }) => name).join(', ');

/**
 * @param {string} manager
 * @param {Requirement[]} requirements
 */
function installArguments(manager, requirements) {
  return [
    ...INSTALL_ARGUMENTS[manager],
    ...requirements.flatMap((one) => one.packages[manager] ?? one.name),
  ];
}

/** @param {Requirement[]} requirements */
function howToInstall(requirements) {
  if (!packageManager) return 'docs/installing.md says what to install.';
  const sudo = packageManager === 'brew' ? '' : 'sudo ';
  const args = installArguments(packageManager, requirements).join(' ');
  return `To install, run:\n  ${sudo}${packageManager} ${args}`;
}

/**
 * Only root installs: set-up never asks for a password. The caller sees what is still missing.
 * @param {Requirement[]} requirements
 */
function tryToInstall(requirements) {
  if (requirements.length === 0 || !packageManager || process.getuid?.() !== 0) return;
  const args = installArguments(packageManager, requirements);
  console.log(`Installing ${namesOf(requirements)}: ${packageManager} ${args.join(' ')}`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  if (packageManager === 'apt-get') spawnSync('apt-get', ['update', '-qq'], { stdio: 'inherit' });
  spawnSync(packageManager, args, { stdio: 'inherit', env });
}

/** @param {Requirement[]} missing */
function stopIfAny(missing) {
  if (missing.length === 0) return;
  console.error(`This needs ${namesOf(missing)}. ${howToInstall(missing)}`);
  process.exit(1);
}

/**
 * A program for work that is done only on Debian.
 * @param {string} name
 * @param {string[]} packages
 * @returns {Requirement}
 */
const aptProgram = (name, ...packages) => ({ name, packages: { 'apt-get': packages } });

/**
 * Installs the programs that are not on the PATH, or ends the process saying how to.
 * @param {Requirement[]} programs
 */
function requirePrograms(programs) {
  const missing = () => programs.filter(({ name }) => !isOnPath(name));
  tryToInstall(missing());
  stopIfAny(missing());
}

/** Ends the process if the addon cannot be built, and warns of the codecs that it would lack. */
function checkSystem() {
  if (process.platform === 'linux') stopIfAny(TOOLCHAIN.filter(({ name }) => !isOnPath(name)));
  const { missing } = detectCodecs();
  if (process.env.RDKAFKA_SHIM_REQUIRE_CODECS) stopIfAny(missing);
  if (missing.length > 0) {
    const gzip = missing.some(({ name }) => name === 'libdeflate') ? ' (gzip will use zlib)' : '';
    console.warn(`Skipping ${namesOf(missing)}${gzip}. ${howToInstall(missing)}`);
  }
}

function setUpSystem() {
  if (process.platform === 'linux') requirePrograms(TOOLCHAIN);
  if (!process.env.RDKAFKA_SHIM_CODEC_PREFIX) tryToInstall(detectCodecs().missing);
  checkSystem();
}

/** @param {string} file */
const readJson = (file) => JSON.parse(readFileSync(path.join(ROOT, file), 'utf8'));

function hasLockedDependencies() {
  const { packages } = readJson('package-lock.json');
  return Object.keys({ ...packages[''].dependencies, ...packages[''].devDependencies }).every(
    (name) => {
      const folder = `node_modules/${name}`;
      return (
        existsSync(path.join(ROOT, folder, 'package.json')) &&
        readJson(`${folder}/package.json`).version === packages[folder].version
      );
    },
  );
}

function setUpNodeModules() {
  if (hasLockedDependencies()) return;
  console.log('Installing the packages of package-lock.json into node_modules');
  // Without --ignore-scripts, npm would run this package's own install and prepare steps too.
  const args = ['ci', '--ignore-scripts', '--include=dev', '--no-audit', '--no-fund'];
  const npm = process.env.npm_execpath;
  if (npm) run(process.execPath, [npm, ...args]);
  else run('npm', args);
}

module.exports = { aptProgram, checkSystem, requirePrograms, setUpNodeModules, setUpSystem };
