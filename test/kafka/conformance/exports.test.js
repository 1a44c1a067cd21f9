// A port must never stop at a missing name: each one in rdkafka.h is exported, or the porting
// guide says why not.
const { execFileSync } = require('node:child_process');
const { mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const k = require('rdkafka-shim');
const { tableOf } = require('./guide');
const { installed, readHeader } = require('./reference/header');

const { functions, constants } = readHeader('rdkafka.h');
const declared = [...functions.map(({ name }) => name), ...constants];

const omissions = tableOf('Not offered').flatMap(([, names]) =>
  [...names.matchAll(/`(.+?)`/g)].map(([, glob]) => ({
    glob,
    pattern: new RegExp(`^(rd_kafka|RD_KAFKA)_${glob.replaceAll('*', '\\w*')}$`),
  })),
);
const isListed = (name) => omissions.some(({ pattern }) => pattern.test(name));

test('each function and constant is exported, or listed as not offered', () => {
  expect(functions.length).toBeGreaterThan(400);
  expect(declared.filter((name) => !(name in k) && !isListed(name))).toEqual([]);
});

test('the list holds nothing that is exported, and nothing that librdkafka lacks', () => {
  expect(declared.filter((name) => name in k && isListed(name))).toEqual([]);
  const unused = omissions.filter(({ pattern }) => !declared.some((name) => pattern.test(name)));
  expect(unused.map(({ glob }) => glob)).toEqual([]);
});

test("no function needs more arguments than C's", () => {
  const offered = [...functions, ...readHeader('rdkafka_mock.h').functions].filter(
    ({ name }) => name in k,
  );
  const longer = offered.filter(({ name, parameters }) => k[name].length > parameters.length);
  expect(longer.map(({ name }) => name)).toEqual([]);
});

test('each constant has the value that a C compiler gives it', () => {
  const numbers = constants.filter((name) => typeof k[name] === 'number');
  const folder = mkdtempSync(join(tmpdir(), 'rdkafka-shim-constants-'));
  try {
    const [source, program] = ['constants.c', 'constants'].map((file) => join(folder, file));
    const lines = numbers.map((name) => `printf("%lld\\n", (long long)${name});`);
    writeFileSync(source, `#include <librdkafka/rdkafka.h>\nint main(void) { ${lines.join('')} }`);
    execFileSync('cc', [source, `-I${installed.includeFolder}`, '-o', program]);
    const values = execFileSync(program, { encoding: 'utf8' }).trim().split('\n');
    expect(numbers.map((name) => `${name} ${k[name]}`)).toEqual(
      numbers.map((name, index) => `${name} ${values[index]}`),
    );
    expect(numbers.length).toBeGreaterThan(200);
  } finally {
    rmSync(folder, { recursive: true });
  }
});
