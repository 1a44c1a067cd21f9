// tsc leaves behind what it made from a source that has since gone, and it must not be packed.
const { existsSync, rmSync } = require('node:fs');
const path = require('node:path');
const { ROOT, listFiles } = require('./manifest');

function removeStaleOutput() {
  for (const file of listFiles('dist', /\.(js|d\.ts)$/)) {
    const source = file.replace(/^dist/, 'lib').replace(/\.(js|d\.ts)$/, '.ts');
    if (!existsSync(path.join(ROOT, source))) rmSync(path.join(ROOT, file));
  }
}

module.exports = { removeStaleOutput };
