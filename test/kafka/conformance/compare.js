// Declares a test for each scenario: this package and librdkafka must see the same.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { closeSync, mkdtempSync, openSync, readFileSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { tableOf } = require('./guide');

const RUN_TIMEOUT_MS = 170_000;

// Each library gets a process of its own, so that a crash or a blocked call ends only that one.
async function run(library, group, setup) {
  const folder = mkdtempSync(join(tmpdir(), 'rdkafka-shim-conformance-'));
  const [output, log] = ['output', 'log'].map((file) => join(folder, file));
  const files = [output, log].map((file) => openSync(file, 'a'));
  const args = [join(__dirname, 'run.js'), library, group, log, JSON.stringify(setup)];
  const child = spawn(process.execPath, args, {
    stdio: ['ignore', ...files],
    env: process.env,
    timeout: RUN_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  const [code, signal] = await once(child, 'close');
  files.forEach(closeSync);
  const lines = readFileSync(output, 'utf8').split('\n').filter(Boolean);
  const outcomes = new Map(lines.map((line) => JSON.parse(line)));
  const ending = `Ended (${signal ?? code}) first:\n${readFileSync(log, 'utf8').slice(-2000)}`;
  rmSync(folder, { recursive: true });
  return (name) => outcomes.get(name) ?? { failures: [ending] };
}

/** The groups, which are files in scenarios/, run at once. `setUp` gives their `setup`. */
function compare(groups, setUp = () => null) {
  const allowed = tableOf('Differences').map(([row]) => row);
  const runs = {};

  beforeAll(async () => {
    const setup = await setUp();
    for (const group of groups) {
      runs[group] = Promise.all(['ours', 'librdkafka'].map((one) => run(one, group, setup)));
    }
  });
  afterAll(() => Promise.all(Object.values(runs)));

  describe.each(groups)('%s', (group) => {
    test.each(Object.keys(require(`./scenarios/${group}`)))('%s', async (name) => {
      const [ours, librdkafka] = (await runs[group]).map((outcomeOf) => outcomeOf(name));
      const failures = Object.entries({ ours, librdkafka }).flatMap(([library, outcome]) =>
        outcome.failures.map((failure) => `${library}: ${failure}`),
      );
      if (failures.length > 0) throw new Error(failures.join('\n'));
      expect(ours.seen).toEqual(librdkafka.seen);
      expect(Object.keys(ours.seen).length + ours.differences.length).toBeGreaterThan(0);
      expect(ours.differences.filter((row) => !allowed.includes(row))).toEqual([]);
    });
  });
}

module.exports = { compare };
