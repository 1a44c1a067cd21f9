const fs = require('node:fs');
const { runningLibc } = require('../../dist/binding/libc');

afterEach(() => jest.restoreAllMocks());

function withMaps(read) {
  const { readFileSync } = fs;
  jest
    .spyOn(fs, 'readFileSync')
    .mockImplementation((file, ...rest) =>
      file === '/proc/self/maps' ? read() : readFileSync(file, ...rest),
    );
}

test.each([
  ['Debian 12', 'glibc', ['/usr/lib/x86_64-linux-gnu/libc.so.6']],
  ['RHEL 8', 'glibc', ['/usr/lib64/libc-2.28.so']],
  ['a system that upgraded glibc under us', 'glibc', ['/usr/lib/libc.so.6 (deleted)']],
  ['Alpine', 'musl', ['/lib/ld-musl-x86_64.so.1']],
  ['Alpine with gcompat', 'musl', ['/lib/libgcompat.so.0', '/lib/ld-musl-x86_64.so.1']],
  ['another system with musl', 'musl', ['/usr/lib/libcares.so.2', '/usr/lib/libc.so']],
])('the C library on %s is %s', (_, libc, files) => {
  withMaps(() => files.map((file) => `7f00-7f10 r-xp 00000000 08:01 42    ${file}\n`).join(''));
  expect(runningLibc()).toBe(libc);
});

test.each([
  ['glibc', { glibcVersionRuntime: '2.28' }],
  ['musl', {}],
])("without /proc, Node's report shows %s", (libc, header) => {
  withMaps(() => fs.statSync('/no/such/folder'));
  jest.spyOn(process.report, 'getReport').mockReturnValue({ header });
  expect(runningLibc()).toBe(libc);
});
