// One build from source serves every test here, on a system that seems to lack zstd.
const fs = require('node:fs');
const path = require('node:path');
const { detectCodecs, missingCodecs } = require('../../scripts/build/codecs');
const { attempt, emptyProject, npmInstall, ROOT, run, runApp, scratch } = require('./outside');

const NOT_COMMITTED = ['.git', 'node_modules', 'build', 'dist', 'out', 'prebuilds'];

const prefix = scratch('codecs');
const env = { RDKAFKA_SHIM_CODEC_PREFIX: prefix };
// Optimising would take most of the time of a build whose speed no test here measures.
const unoptimised = { ...env, CXXFLAGS: '-O0' };
const project = emptyProject('from-git');
const { found } = detectCodecs();

function provide({ includeDir, header, archive }) {
  for (const folder of ['include', 'lib'])
    fs.mkdirSync(path.join(prefix, folder), { recursive: true });
  fs.symlinkSync(path.join(includeDir, header), path.join(prefix, 'include', header));
  fs.symlinkSync(archive, path.join(prefix, 'lib', path.basename(archive)));
}

// A repository of the files as they are now, committed or not.
async function snapshot() {
  const folder = scratch('repository');
  const filter = (file) => !NOT_COMMITTED.includes(path.relative(ROOT, file));
  fs.cpSync(ROOT, folder, { recursive: true, filter });
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@localhost'];
  await run(folder, 'git', ['init']);
  await run(folder, 'git', ['add', '.']);
  await run(folder, 'git', [...author, 'commit', '--no-gpg-sign', '--no-verify', '-m', 'Snapshot']);
  return folder;
}

beforeAll(async () => {
  found.filter(({ name }) => name !== 'zstd').forEach(provide);
  await npmInstall(project, [`git+file://${await snapshot()}`], { env: unoptimised });
});

test.each(['gzip', 'snappy', 'lz4'])('an install from git produces with %s', async (codec) => {
  const { features, offset } = await runApp(project, { 'compression.codec': codec });
  expect(offset).toBe(0);
  expect(features).toContain(codec);
});

test('the missing codec is no feature, and choosing it names the package', async () => {
  const { features, error } = await runApp(project, { 'compression.codec': 'zstd' });
  expect(features).not.toContain('zstd');
  expect(error).toContain('install libzstd-dev');
});

test('packing refuses to go without the codec', async () => {
  const built = path.join(project, 'node_modules/rdkafka-shim/build/Release/rdkafka_shim.node');
  expect(missingCodecs(built)).toEqual(['zstd']);
  expect(await attempt(ROOT, 'npm', ['pack', '--dry-run'], { env })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/needs zstd.*libzstd-dev/s),
  });
});
