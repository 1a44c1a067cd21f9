// What linters and a bundler make of the package.
const fs = require('node:fs');
const path = require('node:path');
const { installFromConda } = require('../../out/scripts/conda');
const outside = require('./outside');

const { attempt, emptyProject, npmInstall, ROOT, run, runApp, scratch, tarball } = outside;

// Not development dependencies, which every install from git would have to download.
const TOOLS = ['publint@0.3.25', '@arethetypeswrong/cli@0.18.5', 'esbuild@0.28.2'];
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
