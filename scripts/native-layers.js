// Holds the folders of native/ to one direction of includes, as ESLint does for lib/.
const { readFileSync } = require('node:fs');
const path = require('node:path');

// A folder may include itself and those before it. A file belongs to the longest that matches.
const LAYERS = [
  'protocol/',
  'codec/',
  'runtime/',
  'cluster/',
  'producer/state/',
  'producer/reports/',
  'producer/send/',
  'producer/transactions/',
  'producer/queue/',
  'producer/spool/',
  'producer/statistics/',
  'producer/',
  'net/',
  'mock/',
  'binding/',
];

/** @param {string} file A path from native/. */
const layerOf = (file) => LAYERS.findIndex((folder) => file.startsWith(folder));

/**
 * A line for each include that goes against the order, among the files under native/.
 * @param {string[]} files Paths from the project's root.
 */
function layerViolations(files) {
  return files.flatMap((file) => {
    const [top, ...rest] = path.normalize(file).split(path.sep);
    if (top !== 'native') return [];
    const layer = layerOf(rest.join('/'));
    if (layer < 0) return [`${file} is in no layer: add its folder to scripts/native-layers.js`];
    return [...readFileSync(file, 'utf8').matchAll(/^#include "(.+)"/gm)]
      .filter(([, included]) => layerOf(included) > layer || included.startsWith('.'))
      .map(([, included]) => `${file} may not include ${included}, which is in a later layer`);
  });
}

module.exports = { layerViolations };
