const { spawnSync } = require('node:child_process');
const path = require('node:path');

test('the generated files match their tables', () => {
  const { status, stderr } = spawnSync(
    process.execPath,
    ['out/scripts/generate/main.js', '--check'],
    { cwd: path.join(__dirname, '../..'), encoding: 'utf8', timeout: 280_000 },
  );
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
}, 300_000);
