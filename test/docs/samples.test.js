const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, listFiles } = require('../../scripts/build/manifest');

// Inside the checkout, where the package's name resolves.
const FOLDER = path.join(ROOT, 'out/doc-samples');
const BLOCK = /^ *```(?:ts|typescript)\r?\n(.*?)^ *```/gms;
const IMPORT = "import * as k from 'rdkafka-shim';";

// Each sample is a module, and keeps its line numbers so that an error points into the page.
function samplesOf(page) {
  const text = fs.readFileSync(path.join(ROOT, page), 'utf8');
  return Array.from(text.matchAll(BLOCK), ({ 1: code, index }, number) => ({
    file: `${page.replaceAll('/', '-')}.${number + 1}.mts`,
    code: [
      code.includes(IMPORT) ? '' : IMPORT,
      '\n'.repeat(text.slice(0, index).split('\n').length),
      code,
    ].join(''),
  }));
}

test('every TypeScript sample in the docs compiles', () => {
  const samples = ['README.md', ...listFiles('docs', /\.md$/)].flatMap(samplesOf);
  expect(samples).not.toHaveLength(0);

  fs.rmSync(FOLDER, { recursive: true, force: true });
  fs.mkdirSync(FOLDER);
  for (const { file, code } of samples) fs.writeFileSync(path.join(FOLDER, file), code);
  const config = {
    compilerOptions: {
      ...{ target: 'es2023', lib: ['es2023', 'esnext.disposable'], module: 'node16' },
      // Without `skipLibCheck`, so that our declarations may not name what was stripped from them.
      ...{ types: ['node'], strict: true, noEmit: true },
    },
    files: [path.join(__dirname, 'context.d.ts'), ...samples.map(({ file }) => file)],
  };
  fs.writeFileSync(path.join(FOLDER, 'tsconfig.json'), JSON.stringify(config));

  const tsc = require.resolve('typescript/bin/tsc');
  const { stdout, status } = spawnSync(process.execPath, [tsc], { cwd: FOLDER, encoding: 'utf8' });
  expect(stdout).toBe('');
  expect(status).toBe(0);
}, 300_000);
