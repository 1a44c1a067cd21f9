// npm run fuzz -- [NAME] [libFuzzer flags]
// Runs test/native/fuzz/NAME_fuzzer.cpp, or each fuzzer in turn, for a minute unless told otherwise.
const { mkdirSync } = require('node:fs');
const path = require('node:path');
const { run } = require('./build/commands');
const { listFiles } = require('./build/manifest');
const { buildNativeTests } = require('./build/native-tests');

const args = process.argv.slice(2);
const wanted = args.find((arg) => !arg.startsWith('-'));
const all = listFiles('test/native', /_fuzzer\.cpp$/).map((at) => path.basename(at, '_fuzzer.cpp'));
const names = all.filter((name) => name === (wanted ?? name));
if (names.length === 0) {
  console.error(`No such fuzzer. There are: ${all.join(', ') || 'none'}`);
  process.exit(2);
}

const folder = buildNativeTests('fuzz', { SHIM_FUZZ: 'ON' });
for (const name of names) {
  const corpus = path.join(folder, 'corpus', name);
  mkdirSync(corpus, { recursive: true });
  run(path.join(folder, `${name}_fuzzer`), [
    '-max_total_time=60',
    `-artifact_prefix=${folder}/${name}-`,
    ...args.filter((arg) => arg !== wanted),
    corpus,
  ]);
}
