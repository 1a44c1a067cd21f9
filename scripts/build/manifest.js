// What the native build is made of. binding.gyp and CMakeLists.txt both read it, a list at a time:
//   node scripts/build/manifest.js sources|units|defines|includeDirs|archives
const { readdirSync } = require('node:fs');
const path = require('node:path');
const { detectCodecs } = require('./codecs');
const { joinByFolder } = require('./units');

// By name, so that this file's compiled copy under out/ finds the same folder.
const ROOT = path.dirname(require.resolve('rdkafka-shim/package.json'));

/** @param {string} file */
const withForwardSlashes = (file) => file.replaceAll(path.sep, '/');

/**
 * The files under a top-level folder whose names match, sorted and relative to the checkout.
 * @param {string} folder
 * @param {RegExp} pattern
 */
function listFiles(folder, pattern) {
  return readdirSync(path.join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => pattern.test(file))
    .map((file) => withForwardSlashes(path.join(folder, file)))
    .sort();
}

/** @returns {Record<string, string[]>} */
function manifest() {
  const { found } = detectCodecs();
  // Naming the compiler's own folder would put the system's zlib, libuv and OpenSSL before Node's.
  const includeDirs = found.map((codec) => codec.includeDir).filter((at) => at !== '/usr/include');
  return {
    sources: listFiles('native', /\.cpp$/),
    defines: found.map((codec) => `SHIM_HAVE_${codec.name.toUpperCase()}`),
    includeDirs: [...new Set(includeDirs)].map(withForwardSlashes),
    archives: found.map((codec) => withForwardSlashes(codec.archive)),
  };
}

if (require.main === module) {
  const [lists, name] = [manifest(), process.argv[2]];
  console.log((name === 'units' ? joinByFolder(ROOT, lists.sources) : lists[name]).join('\n'));
}

module.exports = { ROOT, listFiles, manifest };
