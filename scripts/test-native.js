// npm run test:native -- [address|thread|none] [--files=PATTERN] [GoogleTest flags]
// Under AddressSanitizer, unless tests are picked, a short run of each fuzzer follows.
const { readdirSync } = require('node:fs');
const path = require('node:path');
const { run } = require('./build/commands');
const { buildNativeTests } = require('./build/native-tests');

const SANITIZERS = ['address', 'thread', 'none'];
const FILES_FLAG = '--files=';

const args = process.argv.slice(2);
const sanitizer = args.find((arg) => !arg.startsWith('-')) ?? 'address';
if (!SANITIZERS.includes(sanitizer)) {
  console.error(`Unknown sanitizer "${sanitizer}": choose one of ${SANITIZERS.join(', ')}`);
  process.exit(2);
}
const files = args.find((arg) => arg.startsWith(FILES_FLAG));

const folder = buildNativeTests(sanitizer, {
  SHIM_SANITIZER: sanitizer,
  SHIM_TEST_FILES: files?.slice(FILES_FLAG.length) ?? '',
  SHIM_MUTANT: '',
});
run(
  path.join(folder, 'shim_tests'),
  [
    '--gtest_brief=1',
    ...(sanitizer === 'thread' ? ['--gtest_filter=Threaded*:*/Threaded*'] : []),
    ...args.filter((arg) => arg !== sanitizer && arg !== files),
  ],
  { UBSAN_OPTIONS: process.env.UBSAN_OPTIONS ?? 'print_stacktrace=1' },
);

if (args.every((arg) => arg === sanitizer)) {
  for (const fuzzer of readdirSync(folder).filter((name) => name.endsWith('_fuzzer'))) {
    console.log(fuzzer);
    const flags = ['-seed=1', '-max_total_time=3', '-verbosity=0', '-print_final_stats=1'];
    run(path.join(folder, fuzzer), [
      ...flags,
      '-print_funcs=0',
      `-artifact_prefix=${folder}/${fuzzer}-`,
    ]);
  }
}
