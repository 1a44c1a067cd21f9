// npm run test:contract:mutants [-- --jobs N] [-- PART OF A RULE]
// Shows that the contract test can fail: plants each fault in a copy of the package, and expects a
// seed to catch it.
const { spawnSync } = require('node:child_process');
const { cpSync, readFileSync, rmSync } = require('node:fs');
const path = require('node:path');
const { parseArgs } = require('node:util');
const ts = require('typescript');
const MUTANTS = require('../test/contract/mutants');
const { ROOT } = require('./build/manifest');
const { bundle } = require('./bundle');

// Inside the checkout, where the copy finds node_modules.
const COPY = path.join(ROOT, 'out', 'contract-mutant');
const SEEDS = 900;
// A mutant that hangs is caught only when a step runs out of time.
const PATIENCE_SECONDS = 20;

const { values, positionals } = parseArgs({
  options: { jobs: { type: 'string' } },
  allowPositionals: true,
});
const jobs = values.jobs ? ['--jobs', values.jobs] : [];
const { config } = ts.readConfigFile(path.join(ROOT, 'tsconfig.json'), ts.sys.readFile);
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, ROOT);

/**
 * Copies the test, and bundles the package beside it with one file compiled from mutated source.
 * @param {{ file: string, code: string, mutation: string }} mutant
 */
async function plant({ file, code, mutation }) {
  const source = path.join(ROOT, 'lib', file);
  const parts = readFileSync(source, 'utf8').split(code);
  if (parts.length !== 2) throw new Error(`${file} must have this exactly once: ${code}`);
  rmSync(COPY, { recursive: true, force: true });
  for (const name of ['package.json', 'test/contract', 'test/support'])
    cpSync(path.join(ROOT, name), path.join(COPY, name), { recursive: true });

  // A whole program, as the file's const enums come from other files.
  const host = ts.createCompilerHost(options);
  host.readFile = (name) =>
    path.resolve(name) === source ? parts.join(mutation) : ts.sys.readFile(name);
  const program = ts.createProgram(
    [source],
    { ...options, declaration: false, declarationDir: undefined },
    host,
  );
  /** @type {Map<string, string>} */
  const mutated = new Map();
  program.emit(program.getSourceFile(source), (name, text) =>
    mutated.set(path.resolve(name), text),
  );
  await bundle(path.join(COPY, 'dist'), mutated);
}

/**
 * The contract test's complaint about the first seed that fails.
 * @param {string} root The checkout or its copy.
 * @param {string[]} flags
 */
function firstFailure(root, flags) {
  const main = path.join(root, 'test', 'contract', 'main.js');
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [main, '--bail', '--patience', String(PATIENCE_SECONDS), ...jobs, ...flags],
    { encoding: 'utf8', env: { ...process.env, RDKAFKA_SHIM_PREBUILD: ROOT } },
  );
  const failure = /^Seed (\d+):.*\n\s*(.*)/m.exec(stdout);
  if (status !== 0 && !failure) throw new Error(`The contract test crashed:\n${stdout}${stderr}`);
  return failure && { seed: failure[1], text: failure[2] };
}

async function main() {
  for (const mutant of MUTANTS.filter(({ rule }) => rule.includes(positionals.join(' ')))) {
    await plant(mutant);
    const failure = firstFailure(COPY, ['--seeds', String(SEEDS), '--only', mutant.only]);
    if (failure && firstFailure(ROOT, ['--seed', failure.seed]))
      throw new Error(`Seed ${failure.seed} fails without any mutation`);
    if (!failure) process.exitCode = 1;
    console.log(
      failure
        ? `caught    ${mutant.rule}\n          Seed ${failure.seed}: ${failure.text}`
        : `SURVIVED  ${mutant.rule}`,
    );
  }
  rmSync(COPY, { recursive: true, force: true });
}

void main();
