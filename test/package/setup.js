// Packs the checkout, and installs the tarball in the project `packed`, which the tests share.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { emptyProject, npmInstall, ROOT, run, scratch, tarball } = require('./outside');

module.exports = async () => {
  process.env.PACKAGE_TEST_FOLDER = fs.mkdtempSync(path.join(os.tmpdir(), 'rdkafka-shim-package-'));
  await run(ROOT, 'npm', ['pack', '--pack-destination', scratch()]);
  await npmInstall(emptyProject('packed'), ['--ignore-scripts', tarball()]);
};
