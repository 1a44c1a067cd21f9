// npm run lint -- [PATH...]    checks everything, or the files under the paths
// npm run format -- [PATH...]  rewrites them in the project's layout
const { execFile } = require('node:child_process');
const { existsSync } = require('node:fs');
const { availableParallelism } = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { nodePrefix } = require('./build/addon');
const { layerViolations } = require('./native-layers');
const { ROOT, listFiles, manifest } = require('./build/manifest');
const { requirePrograms, setUpNodeModules } = require('./build/setup');
const { joinByFolder } = require('./build/units');

/** @typedef {{ name: string, command: string[] }} Job */

const CLANG_FORMAT = 'clang-format-19';
const CLANG_TIDY = 'clang-tidy-19';
const TSC = 'typescript/bin/tsc';
const ESLINT = 'eslint/bin/eslint.js';
const PRETTIER = 'prettier/bin/prettier.cjs';

/** @param {string} name */
const llvmTool = (name) => ({
  name,
  packages: { 'apt-get': [name], apk: ['clang19-extra-tools'], brew: ['llvm@19'] },
});

/**
 * @param {string} script
 * @param {string[]} args
 * @returns {Job}
 */
const nodeTool = (script, ...args) => ({
  name: script.split('/')[0],
  command: [process.execPath, path.join('node_modules', script), ...args],
});

/** @param {string[]} paths */
function cppFilesUnder(paths) {
  const folders = paths.map((at) => path.resolve(at) + path.sep);
  return ['native', 'test/native', 'bench']
    .flatMap((folder) => listFiles(folder, /(?<!node_modules.*)\.(c|cpp|h)$/))
    .filter((file) => folders.some((at) => (path.resolve(file) + path.sep).startsWith(at)));
}

/**
 * @param {string[]} files
 * @param {string[]} flags
 * @returns {Job[]}
 */
function clangFormatJobs(files, ...flags) {
  if (files.length === 0) return [];
  requirePrograms([llvmTool(CLANG_FORMAT)]);
  return [{ name: CLANG_FORMAT, command: [CLANG_FORMAT, ...flags, ...files] }];
}

/**
 * @param {string[]} files
 * @returns {Job[]}
 */
function clangTidyJobs(files) {
  const sources = files.filter((file) => /^(test\/)?native\/.*\.cpp$/.test(file));
  if (sources.length > 0) requirePrograms([llvmTool(CLANG_TIDY)]);
  const { defines, includeDirs } = manifest();
  const flags = [
    '-std=c++20',
    ...[...defines, 'SHIM_ASSERTIONS', 'NAPI_VERSION=8', 'NAPI_CPP_EXCEPTIONS'].map(
      (name) => `-D${name}`,
    ),
    ...['native', 'test/native', ...includeDirs].map((folder) => `-I${folder}`),
    '-isystemnode_modules/node-addon-api',
    `-isystem${nodePrefix() ?? '/usr'}/include/node`,
  ];
  // Each fuzzer defines the same entry point.
  const isFuzzer = (/** @type {string} */ file) => file.endsWith('_fuzzer.cpp');
  const others = sources.filter((file) => !isFuzzer(file));
  return [...joinByFolder(ROOT, others, 'lint'), ...sources.filter(isFuzzer)].map((file) => ({
    name: `${CLANG_TIDY} ${file}`,
    command: [CLANG_TIDY, '--quiet', file, '--', ...flags],
  }));
}

/**
 * Runs the jobs, one per core, and prints the output of those that fail.
 * @param {Job[]} jobs
 */
async function runAll(jobs) {
  /** @param {Job} job */
  const runOne = ({ name, command: [program, ...args] }) =>
    new Promise((resolve) => {
      execFile(program, args, { maxBuffer: Infinity }, (error, stdout, stderr) => {
        if (error) {
          console.error(`${name} failed:\n${stdout + stderr || error.message}`);
          process.exitCode = 1;
        }
        resolve(undefined);
      });
    });
  const queue = jobs.values();
  await Promise.all(
    Array.from({ length: availableParallelism() }, async () => {
      for (const job of queue) await runOne(job);
    }),
  );
}

async function main() {
  const { values, positionals } = parseArgs({
    options: { format: { type: 'boolean' } },
    allowPositionals: true,
  });
  process.chdir(ROOT);
  const paths = positionals.length > 0 ? positionals : ['.'];
  const absent = paths.find((at) => !existsSync(at));
  if (absent) throw new Error(`There is no ${absent} in ${ROOT}`);
  setUpNodeModules();

  const cppFiles = cppFilesUnder(paths);
  const prettierArgs = ['--ignore-unknown', '--no-error-on-unmatched-pattern', ...paths];
  if (values.format) {
    return runAll([
      nodeTool(PRETTIER, '--write', ...prettierArgs),
      ...clangFormatJobs(cppFiles, '-i'),
    ]);
  }
  for (const violation of layerViolations(cppFiles)) {
    console.error(violation);
    process.exitCode = 1;
  }
  // ESLint needs the declarations that this emits. It rewrites nothing that is up to date, so tests
  // can run meanwhile.
  await runAll([nodeTool(TSC, '--build', 'tsconfig.json', 'tsconfig.tools.json')]);
  await runAll([
    nodeTool(
      ESLINT,
      '--max-warnings=0',
      '--no-warn-ignored',
      '--no-error-on-unmatched-pattern',
      ...paths,
    ),
    nodeTool(PRETTIER, '--check', ...prettierArgs),
    ...clangFormatJobs(cppFiles, '--dry-run', '--Werror'),
    ...clangTidyJobs(cppFiles),
  ]);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
