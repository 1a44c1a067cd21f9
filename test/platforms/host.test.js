// What a user of Bun or Deno does first, each in a project of its own.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const path = require('node:path');
const { npm } = require('../../out/scripts/npm');
const { tarballOf } = require('../../out/scripts/release/tarball');
const { ROOT } = require('../../scripts/build/manifest');
const { RUN_MS } = require('../support/patience');
const { installations } = require('./support/facts');

const [{ node, name }] = installations;
const folder = fs.mkdtempSync(path.join(tmpdir(), 'rdkafka-shim-host-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));

function projectWith(edition) {
  const project = path.join(folder, edition);
  fs.mkdirSync(project);
  fs.writeFileSync(path.join(project, 'package.json'), '{ "private": true, "type": "module" }');
  const flags = ['--no-audit', '--no-fund', '--prefer-offline', '--ignore-scripts'];
  npm(project, ['install', '--prefix', project, ...flags, tarballOf(edition)]);
  return project;
}

const projects = { usual: projectWith('usual'), standalone: projectWith('standalone') };

// Both runtimes take TypeScript as it is.
function runSource(edition, source, args = []) {
  const cwd = projects[edition];
  fs.writeFileSync(path.join(cwd, 'app.ts'), source);
  return spawnSync(node, ['app.ts', ...args], { cwd, encoding: 'utf8', timeout: RUN_MS });
}

const read = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8');
const samples = Array.from(read('README.md').matchAll(/^```ts\n(.*?)^```/gms), ([, code]) => code);

test.each(samples.map((code, index) => [index + 1, code]))(
  "the README's sample %i runs",
  (_, code) => {
    expect(runSource('standalone', code)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/Stored at offset/),
      stderr: '',
    });
  },
);

test.each(['', '/kafkajs', '/kafka-python', '/openedge', '/samza', '/talos'])(
  'rdkafka-shim%s is refused from the usual tarball, and has its names from the standalone one',
  (entry) => {
    const source = `import * as all from 'rdkafka-shim${entry}';
      console.log(JSON.stringify(Object.keys(all)));`;
    const refused = runSource('usual', source);
    expect(refused.status).toBe(1);
    expect(refused.stderr).toContain(
      `this is ${name}. Install ${path.basename(tarballOf('standalone'))}`,
    );
    const names = JSON.parse(runSource('standalone', source).stdout);
    expect(names).toEqual(expect.arrayContaining(Object.keys(require(`rdkafka-shim${entry}`))));
  },
);
