// What linters, a bundler, a tracer and a test sandbox make of the package.
const fs = require('node:fs');
const path = require('node:path');
const { installFromConda } = require('../../out/scripts/conda');
const outside = require('./outside');

const { attempt, emptyProject, npmInstall, ROOT, run, runApp, scratch, tarball } = outside;

// Not development dependencies, which every install from git would have to download.
const TOOLS = [
  'publint@0.3.25',
  '@arethetypeswrong/cli@0.18.5',
  'esbuild@0.28.2',
  '@vercel/nft@1.11.23',
  'jest-environment-jsdom@30.5.2',
  'postject@1.0.0-alpha.6',
];
const ESM_BANNER = `import { createRequire } from 'node:module';
  const require = createRequire(import.meta.url);`;

const project = scratch('packed');
const tool = (name) => scratch('tools/node_modules/.bin', name);

beforeAll(() => npmInstall(emptyProject('tools'), ['--ignore-scripts', ...TOOLS]));

test.each([
  ['publint', ['run', '--strict']],
  ['attw', []],
])('%s finds no problem', async (name, args) => {
  expect(await attempt(project, tool(name), [...args, tarball()])).toMatchObject({ status: 0 });
});

test('actionlint finds no problem in the workflows', async () => {
  const actionlint = path.join(installFromConda('actionlint', '1.7'), 'bin/actionlint');
  const folder = path.join(ROOT, '.github/workflows');
  const result = await attempt(folder, actionlint, fs.readdirSync(folder));
  expect(result).toEqual({ status: 0, stdout: '', stderr: '' });
});

test.each([
  ['app.cjs', ['--format=cjs', '--minify']],
  ['app.mjs', ['--format=esm', `--banner:js=${ESM_BANNER}`]],
])('the bundle %s names the file to ship, and works with it', async (file, flags) => {
  const folder = scratch(`bundle-${file}`);
  const outfile = `--outfile=${path.join(folder, file)}`;
  await run(project, tool('esbuild'), ['app.js', '--bundle', '--platform=node', outfile, ...flags]);

  const { stderr } = await attempt(folder, process.execPath, [file]);
  const [, binary, destination] = /^Error: .* Copy (\S+) \(.*\) into (\S+),/m.exec(stderr);
  expect(destination).toBe(folder);

  fs.copyFileSync(path.join(project, binary), path.join(folder, path.basename(binary)));
  expect(await runApp(folder, {}, { file })).toMatchObject({ offset: 0 });
});

test('a single executable takes its binary from RDKAFKA_SHIM_PREBUILD', async () => {
  const folder = scratch('executable');
  const inFolder = (name) => path.join(folder, name);
  const flags = ['--bundle', '--platform=node', `--outfile=${inFolder('app.js')}`];
  await run(project, tool('esbuild'), ['app.js', ...flags]);
  fs.writeFileSync(inFolder('sea.json'), JSON.stringify({ main: 'app.js', output: 'app.blob' }));
  await run(folder, process.execPath, ['--experimental-sea-config', 'sea.json']);
  fs.copyFileSync(process.execPath, inFolder('app'));
  const fuse = ['--sentinel-fuse', 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2'];
  await run(folder, tool('postject'), ['app', 'NODE_SEA_BLOB', 'app.blob', ...fuse]);

  const installed = path.join(project, 'node_modules/rdkafka-shim');
  const ownFolder = path.join(installed, `prebuilds/${process.platform}-${process.arch}`);
  for (const RDKAFKA_SHIM_PREBUILD of [installed, ownFolder]) {
    const output = await run(folder, inFolder('app'), [], { env: { RDKAFKA_SHIM_PREBUILD } });
    expect(JSON.parse(output)).toMatchObject({ offset: 0 });
  }
});

test('the files that a tracer finds are enough to run', async () => {
  const traced = await run(project, tool('nft'), ['print', 'app.js']);
  const files = traced.split('\n').filter((line) => /\.(js|json|node)$/.test(line));
  const folder = scratch('traced');
  for (const file of files) fs.cpSync(path.join(project, file), path.join(folder, file));

  expect(await runApp(folder)).toMatchObject({ offset: 0 });
  expect(files).toContain('node_modules/rdkafka-shim/dist/security/oidc-thread.js');
});

test("every entry point works in jest's jsdom environment", async () => {
  for (const file of [
    'in-jsdom.js',
    '../support/interfaces.js',
    '../support/codecs.js',
    '../support/conf.js',
  ])
    fs.copyFileSync(path.join(__dirname, file), path.join(project, path.basename(file)));
  const testEnvironment = scratch('tools/node_modules/jest-environment-jsdom');
  const config = JSON.stringify({
    testEnvironment,
    testMatch: ['<rootDir>/in-jsdom.js'],
    transform: {},
  });
  const jest = path.join(ROOT, 'node_modules/jest/bin/jest.js');
  const result = await attempt(project, process.execPath, [jest, '--config', config]);
  expect(result).toMatchObject({ status: 0, stderr: expect.stringMatching(/Tests: +\d+ passed/) });
});
