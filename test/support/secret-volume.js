const {
  mkdtempSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} = require('node:fs');
const { join } = require('node:path');

/**
 * A folder in `parent` that is laid out as Kubernetes mounts a secret: each name is a link through
 * `..data`, and `update` swaps that link. Both take the files' contents by name.
 */
function mountSecret(parent, files) {
  const folder = mkdtempSync(join(parent, 'secret-'));
  const data = join(folder, '..data');
  const link = (contents) => {
    const version = mkdtempSync(join(folder, '..version-'));
    for (const [name, bytes] of Object.entries(contents)) writeFileSync(join(version, name), bytes);
    symlinkSync(version, `${data}_tmp`);
    renameSync(`${data}_tmp`, data);
  };
  link(files);
  for (const name of Object.keys(files)) symlinkSync(join('..data', name), join(folder, name));
  return {
    folder,
    pathOf: (name) => join(folder, name),
    update(contents) {
      const old = readlinkSync(data);
      link(contents);
      rmSync(old, { recursive: true });
    },
  };
}

module.exports = { mountSecret };
