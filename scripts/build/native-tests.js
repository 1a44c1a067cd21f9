// Configures and builds test/native/CMakeLists.txt.
const { availableParallelism } = require('node:os');
const path = require('node:path');
const { isOnPath, run } = require('./commands');
const { ROOT } = require('./manifest');

/**
 * Builds into out/native-`name` and returns that folder.
 * @param {string} name
 * @param {Record<string, string>} options CMake variables.
 */
function buildNativeTests(name, options) {
  const folder = path.join(ROOT, 'out', `native-${name}`);
  // Clang has libFuzzer, and compiles sanitized code faster than GCC.
  const compiler = process.env.CXX ?? ['clang++-19', 'clang++'].find(isOnPath);
  const generator = isOnPath('ninja') ? { CMAKE_GENERATOR: 'Ninja' } : {};
  const definitions = Object.entries(options).map(([key, value]) => `-D${key}=${value}`);
  run('cmake', ['-B', folder, '--log-level=WARNING', ...definitions], {
    CXX: compiler,
    ...generator,
  });
  run('cmake', ['--build', folder, '--parallel', String(availableParallelism())]);
  return folder;
}

module.exports = { buildNativeTests };
