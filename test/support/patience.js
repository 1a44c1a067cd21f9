// How long a test waits before it calls something a hang. `npm run test:platforms` stretches it
// under an emulator.
const SLOWDOWN = Number(process.env.RDKAFKA_SHIM_TEST_SLOWDOWN ?? 1);

/** For a condition in this process. */
const WAIT_MS = 30_000 * SLOWDOWN;
/** For a child process to end. */
const RUN_MS = 50_000 * SLOWDOWN;

module.exports = { RUN_MS, SLOWDOWN, WAIT_MS };
