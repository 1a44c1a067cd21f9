const fs = require('node:fs');
const path = require('node:path');
const { attempt, emptyProject, npmInstall, run, runApp, scratch, tarball } = require('./outside');

const project = scratch('packed');
const prebuilds = `node_modules/rdkafka-shim/prebuilds/linux-${process.arch}`;
const binary = path.join(project, prebuilds, 'rdkafka-shim.glibc.node');
const NO_COMPILER = { CC: 'false', CXX: 'false', MAKE: 'false' };

test('it holds the binary and the notices, and no tests or benchmarks', async () => {
  const listing = await run(project, 'tar', ['-tzf', tarball()]);
  const files = listing.trim().replaceAll('package/', '').split('\n');
  expect([...new Set(files.map((file) => file.split('/')[0]))].sort()).toEqual([
    ...['CHANGELOG.md', 'LICENSE', 'README.md', 'THIRD-PARTY-NOTICES', 'binding.gyp', 'dist'],
    ...['docs', 'native', 'package.json', 'prebuilds', 'scripts'],
  ]);
  expect(files.filter((file) => /\btests?\b|_test|bench|fuzz/.test(file))).toEqual([]);
  expect(files).toContain(`prebuilds/linux-${process.arch}/rdkafka-shim.glibc.node`);
});

test.each(['gzip', 'snappy', 'lz4', 'zstd'])('without scripts, it produces with %s', async (z) => {
  expect(await runApp(project, { 'compression.codec': z })).toMatchObject({ offset: 0 });
});

test('with scripts, it needs no compiler', async () => {
  const folder = emptyProject('with-scripts');
  await npmInstall(folder, [tarball()], { env: NO_COMPILER });
  expect(fs.existsSync(path.join(folder, 'node_modules/rdkafka-shim/build'))).toBe(false);
  expect(await runApp(folder)).toMatchObject({ offset: 0 });
});

test('with -g, it gives the command', async () => {
  const prefix = scratch('global');
  await npmInstall(scratch(), ['-g', '--prefix', prefix, '--ignore-scripts', tarball()]);
  const args = ['-P', '-X', 'test.mock.num.brokers=1', '-t', 'events', '-z', 'zstd'];
  const command = path.join(prefix, 'bin/rdkafka-shim');
  expect(await attempt(scratch(), command, args, { input: 'a\nb\n' })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('Delivered 2 messages'),
  });
});

test('the binary needs only the C and C++ runtimes', async () => {
  const dynamic = await run(project, 'readelf', ['--dynamic', binary]);
  const needed = Array.from(dynamic.matchAll(/\(NEEDED\).*\[(.*)\]/g), ([, name]) => name);
  expect(needed).toContain('libc.so.6');
  const runtime = /^(libstdc\+\+|libgcc_s|libc|libm|libpthread|libdl|ld-linux[\w-]*)\.so/;
  expect(needed.filter((name) => !runtime.test(name))).toEqual([]);
});

test('the binary exports only the Node-API entry points, and imports no codec', async () => {
  const symbols = async (...flags) =>
    (await run(project, 'nm', ['-D', '-j', ...flags, binary])).trim().split('\n');
  expect(await symbols('--defined-only')).toEqual([
    'napi_register_module_v1',
    'node_api_module_get_api_version_v1',
  ]);
  // zstd has weak references to tracing hooks, which nothing need define.
  const imported = await symbols('--undefined-only');
  expect(imported.filter((name) => /zstd_(?!trace_)|lz4|snappy|libdeflate/i.test(name))).toEqual(
    [],
  );
});

test('import and require give the same objects, for every subpath', async () => {
  const subpaths = Object.keys(require('../../package.json').exports)
    .filter((subpath) => !subpath.endsWith('.json'))
    .map((subpath) => path.posix.join('rdkafka-shim', subpath));
  // The shared project shows that all else works without the optional peer.
  const folder = emptyProject('with-peer');
  const { version } =
    require('../../package-lock.json').packages['node_modules/@opentelemetry/api'];
  await npmInstall(folder, ['--ignore-scripts', tarball(), `@opentelemetry/api@${version}`]);
  fs.writeFileSync(
    path.join(folder, 'both.mjs'),
    `import { createRequire } from 'node:module';
    import { errno, rd_kafka_new } from 'rdkafka-shim';
    const require = createRequire(import.meta.url);
    const differing = [];
    for (const name of ${JSON.stringify(subpaths)}) {
      const [imported, required] = [await import(name), require(name)];
      differing.push(...Object.keys(required).filter((key) => imported[key] !== required[key]));
    }
    require('rdkafka-shim').rd_kafka_new(1, null, null);
    console.log(JSON.stringify({ differing, errno: errno(), named: typeof rd_kafka_new }));`,
  );
  expect(JSON.parse(await run(folder, process.execPath, ['both.mjs']))).toEqual({
    differing: [],
    errno: require('node:os').constants.errno.EINVAL,
    named: 'function',
  });
});

describe('a binary that is', () => {
  async function loadAfter(name, damage) {
    const folder = emptyProject(name);
    fs.cpSync(path.join(project, 'node_modules'), path.join(folder, 'node_modules'), {
      recursive: true,
    });
    damage(path.join(folder, prebuilds, path.basename(binary)));
    return (await attempt(folder, process.execPath, ['app.js'])).stderr;
  }

  test('missing is named, with the remedy', async () => {
    expect(await loadAfter('missing', fs.rmSync)).toMatch(
      /has no binary for linux-.*rdkafka-shim\.glibc\.node.\n.*npm rebuild rdkafka-shim/,
    );
  });

  test('unusable is named, with the cause and the remedy', async () => {
    expect(await loadAfter('unusable', (file) => fs.writeFileSync(file, 'text'))).toMatch(
      /cannot load .*glibc\.node: .*file too short\n.*npm rebuild rdkafka-shim/,
    );
  });
});
