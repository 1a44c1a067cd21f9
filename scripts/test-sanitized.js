// npm run test:sanitized -- [jest arguments]: the jest tests, on an addon built with ASan and UBSan.
const { execFileSync, spawnSync } = require('node:child_process');
const { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const path = require('node:path');
const { buildAddonWithCmake } = require('./build/addon');
const { isOnPath } = require('./build/commands');
const { ROOT } = require('./build/manifest');
const { setUpSystem } = require('./build/setup');

const FOLDER = path.join(ROOT, 'out', 'sanitized');
const FLAGS = [
  '-O1 -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS -DSHIM_ASSERTIONS',
  '-fsanitize=address,undefined -fno-sanitize-recover=all -shared-libasan',
].join(' ');

/** Not GCC: its UBSan is a second library, which writes to stderr whatever `log_path` says. */
function findClang() {
  const compiler = ['clang++-19', 'clang++'].find(isOnPath);
  if (!compiler || process.platform !== 'linux') return undefined;
  const machine = process.arch === 'x64' ? 'x86_64' : 'aarch64';
  const runtime = [`libclang_rt.asan-${machine}.so`, 'libclang_rt.asan.so']
    .map((name) => execFileSync(compiler, [`-print-file-name=${name}`], { encoding: 'utf8' }))
    .map((file) => file.trim())
    .find(existsSync);
  return runtime ? { compiler, runtime } : undefined;
}

/**
 * Runs jest, and gives its exit code and what the sanitizers wrote in any process. Findings go to
 * files, since a test may expect its child to fail, or never look.
 * @param {string} runtime
 */
function runJest(runtime) {
  const logs = mkdtempSync(path.join(tmpdir(), 'rdkafka-shim-findings-'));
  const logPath = `log_path="${path.join(logs, 'finding')}"`;
  const jest = path.join(ROOT, 'node_modules/jest/bin/jest.js');
  const { status } = spawnSync(process.execPath, [jest, ...process.argv.slice(2)], {
    cwd: ROOT,
    stdio: 'inherit',
    env: {
      ...process.env,
      // The loader looks for build/Release under this folder.
      RDKAFKA_SHIM_PREBUILD: FOLDER,
      RDKAFKA_SHIM_SANITIZED: '1',
      // Node is not built with ASan, whose allocator must be there from the start.
      LD_PRELOAD: runtime,
      // The leak checker cannot see the pointers that V8's heap holds.
      ASAN_OPTIONS: `detect_leaks=0:handle_abort=1:${process.env.ASAN_OPTIONS ?? ''}:${logPath}`,
      UBSAN_OPTIONS: `print_stacktrace=1:${process.env.UBSAN_OPTIONS ?? ''}:${logPath}`,
    },
  });
  const findings = readdirSync(logs).map((name) => readFileSync(path.join(logs, name), 'utf8'));
  rmSync(logs, { recursive: true });
  return { status, findings };
}

const clang = findClang();
if (!clang) {
  console.error('This needs Linux, and Clang with its sanitizers: see docs/contributing.md.');
  process.exit(1);
}
setUpSystem();
buildAddonWithCmake(path.join(FOLDER, 'build'), [
  `--CDCMAKE_CXX_COMPILER=${clang.compiler}`,
  `--CDCMAKE_CXX_FLAGS_RELEASE=${FLAGS}`,
]);

const { status, findings } = runJest(clang.runtime);
for (const finding of findings) console.error(finding);
console.error(`Sanitizer findings: ${findings.length}`);
process.exitCode = status === 0 && findings.length === 0 ? 0 : 1;
