// What a test needs in order to run, or not to run, under `npm run test:sanitized`.
const isSanitized = Boolean(process.env.RDKAFKA_SHIM_SANITIZED);

/**
 * Jest's `test`, with its `each`, for what cannot work under ASan. There it skips, and adds the
 * reason to the name: `unlessSanitized('ASan holds freed memory back')(name, body)`.
 */
function unlessSanitized(reason) {
  if (!isSanitized) return test;
  const skipping = (skip) => (name, body) => skip(`${name} (${reason})`, body);
  return Object.assign(skipping(test.skip), { each: (rows) => skipping(test.skip.each(rows)) });
}

/** For a child with an environment of its own, which would else load the ordinary addon. */
const SANITIZER_ENV = Object.fromEntries(
  Object.entries(isSanitized ? process.env : {}).filter(([name]) =>
    /^(RDKAFKA_SHIM_PREBUILD|LD_PRELOAD|ASAN_OPTIONS|UBSAN_OPTIONS)$/.test(name),
  ),
);

/** For a child that aborts on purpose, which ASan would else count as a finding. */
const ABORTING_ENV = isSanitized
  ? { ASAN_OPTIONS: `${process.env.ASAN_OPTIONS}:handle_abort=0` }
  : {};

/** The environment that preloads a library. ASan's must stay, and come first. */
function preloading(library) {
  return { LD_PRELOAD: [SANITIZER_ENV.LD_PRELOAD, library].filter(Boolean).join(':') };
}

module.exports = { ABORTING_ENV, preloading, SANITIZER_ENV, unlessSanitized };
