// Joins the C++ sources under each folder of native/ into one file. Most of a compiler's or linter's
// time goes on the standard headers, which are then read once. Names must be unique within it.
const { existsSync, mkdirSync, readFileSync, writeFileSync } = require('node:fs');
const path = require('node:path');

/**
 * Writes the joined files, and gives their paths. All paths are relative to `root`.
 * @param {string} root
 * @param {string[]} sources
 * @param {string} purpose Keeps apart callers that join different sources.
 */
function joinByFolder(root, sources, purpose = 'build') {
  const folder = `out/${purpose}-units`;
  /** @type {Map<string, string>} */
  const units = new Map();
  for (const source of sources) {
    const top = path.posix.dirname(source).replace(/(native\/[^/]+).*/, '$1');
    const unit = `${folder}/${top.replaceAll('/', '_')}.cpp`;
    units.set(unit, `${units.get(unit) ?? ''}#include "../../${source}"\n`);
  }
  mkdirSync(path.join(root, folder), { recursive: true });
  for (const [unit, text] of units) {
    const file = path.join(root, unit);
    // Rewriting the same text would cause a rebuild.
    if (!existsSync(file) || readFileSync(file, 'utf8') !== text) writeFileSync(file, text);
  }
  return [...units.keys()];
}

module.exports = { joinByFolder };
