// Finds the compression libraries that can be linked statically into the addon.
const { spawnSync } = require('node:child_process');
const { existsSync } = require('node:fs');
const path = require('node:path');

/**
 * @typedef {object} Codec
 * @property {string} name
 * @property {string} header
 * @property {string} library The archive's name without prefix or extension.
 * @property {Record<string, string[]>} packages What provides it, by package manager.
 */

/** @type {Codec[]} */
const CODECS = [
  {
    name: 'lz4',
    header: 'lz4frame.h',
    library: 'lz4',
    packages: { 'apt-get': ['liblz4-dev'], apk: ['lz4-dev', 'lz4-static'], brew: ['lz4'] },
  },
  {
    name: 'zstd',
    header: 'zstd.h',
    library: 'zstd',
    packages: { 'apt-get': ['libzstd-dev'], apk: ['zstd-dev', 'zstd-static'], brew: ['zstd'] },
  },
  {
    name: 'snappy',
    header: 'snappy.h',
    library: 'snappy',
    packages: {
      'apt-get': ['libsnappy-dev'],
      apk: ['snappy-dev', 'snappy-static'],
      brew: ['snappy'],
    },
  },
  {
    name: 'libdeflate',
    header: 'libdeflate.h',
    library: 'deflate',
    packages: {
      'apt-get': ['libdeflate-dev'],
      apk: ['libdeflate-dev', 'libdeflate-static'],
      brew: ['libdeflate'],
    },
  },
];

/** Folders with include/ and lib/ inside. RDKAFKA_SHIM_CODEC_PREFIX replaces the usual ones. */
function prefixes() {
  const chosen = process.env.RDKAFKA_SHIM_CODEC_PREFIX;
  return chosen ? chosen.split(path.delimiter) : ['/usr', '/usr/local', '/opt/homebrew'];
}

function libraryFolders() {
  // Debian keeps archives under the compiler's target triple.
  const triple = spawnSync('cc', ['-print-multiarch'], { encoding: 'utf8' }).stdout?.trim() ?? '';
  return [path.join('lib', triple), 'lib64', 'lib'];
}

/** @param {string} library */
function archiveNames(library) {
  return process.platform === 'win32'
    ? [`${library}.lib`, `${library}static.lib`, `${library}_static.lib`]
    : [`lib${library}.a`];
}

/** Splits the codecs into those with both a header and a static archive here, and the rest. */
function detectCodecs() {
  const folders = libraryFolders();
  const found = [];
  const missing = [];
  for (const codec of CODECS) {
    const place = prefixes()
      .flatMap((prefix) =>
        folders.flatMap((folder) =>
          archiveNames(codec.library).map((name) => ({
            includeDir: path.resolve(prefix, 'include'),
            archive: path.resolve(prefix, folder, name),
          })),
        ),
      )
      .find((at) => existsSync(at.archive) && existsSync(path.join(at.includeDir, codec.header)));
    if (place) found.push({ ...codec, ...place });
    else missing.push(codec);
  }
  return { found, missing };
}

/**
 * Which of Kafka's four codecs a built addon says that it lacks.
 * @param {string} binary
 */
function missingCodecs(binary) {
  const built = require(binary).codecs();
  return ['gzip', 'snappy', 'lz4', 'zstd'].filter((name) => !built.includes(name));
}

module.exports = { detectCodecs, missingCodecs };
