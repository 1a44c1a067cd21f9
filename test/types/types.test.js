const { spawnSync } = require('node:child_process');

test('right use compiles under strict settings, and each marked misuse does not', () => {
  const tsc = require.resolve('typescript/bin/tsc');
  const { stdout, status } = spawnSync(process.execPath, [tsc], {
    cwd: __dirname,
    encoding: 'utf8',
  });
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 });
}, 300_000);
