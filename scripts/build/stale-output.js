// tsc leaves behind the declarations of a source that has since gone, and they must not be packed.
const { existsSync, rmSync } = require('node:fs');
const path = require('node:path');
const { ROOT, listFiles } = require('./manifest');

function removeStaleOutput() {
  for (const file of listFiles('dist', /\.d\.ts$/)) {
    const source = file.replace(/^dist/, 'lib').replace(/\.d\.ts$/, '.ts');
    if (!existsSync(path.join(ROOT, source))) rmSync(path.join(ROOT, file));
  }
}

module.exports = { removeStaleOutput };
