// What the bundle must keep true. Each test loads the package in a process of its own.
const { spawnSync } = require('node:child_process');
const path = require('node:path');

const ROOT = path.resolve(__dirname, '../..');
const ENTRY_POINTS = Object.keys(require('../../package.json').exports)
  .filter((subpath) => !subpath.endsWith('.json'))
  .map((subpath) => path.posix.join('rdkafka-shim', subpath));

function evaluate(code, { flags = [], env = {} } = {}) {
  const options = { cwd: ROOT, env: { ...process.env, ...env }, encoding: 'utf8' };
  return spawnSync(process.execPath, [...flags, '--eval', code], options);
}

test("no entry point loads Node's costly modules", () => {
  // `--eval` loads crypto for code that has the word, so the names are looked for out here.
  const { stdout } = evaluate(`
    const before = new Set(process.moduleLoadList);
    for (const name of ${JSON.stringify(ENTRY_POINTS)}) require(name);
    console.log(JSON.stringify(process.moduleLoadList.filter((name) => !before.has(name))));`);
  const costly = /^NativeModule (tls|crypto|stream|https?|net|worker_threads)$/;
  expect(JSON.parse(stdout).filter((name) => costly.test(name))).toEqual([]);
});

test.each(ENTRY_POINTS)('%s refuses an old Node before it looks for the binary', (name) => {
  const { stderr } = evaluate(
    `Object.defineProperty(process.versions, 'node', { value: '18.0.0' }); require('${name}');`,
    { env: { RDKAFKA_SHIM_PREBUILD: __dirname } },
  );
  expect(stderr).toContain('This is Node.js 18.0.0');
});

test('with source maps, a stack trace names the function and its TypeScript file', () => {
  const { stderr } = evaluate("require('rdkafka-shim').rd_kafka_poll(null, 0)", {
    flags: ['--enable-source-maps'],
  });
  expect(stderr).toMatch(/rd_kafka_poll.* \(.*lib.api.produce.poll\.ts:\d+/);
});

test.each(ENTRY_POINTS)('the bundler has renamed nothing that %s exports', (name) => {
  const renamed = Object.values(require(name)).filter((value) => /\$\d/.test(value?.name));
  expect(renamed).toEqual([]);
});
