/** For a child with an environment of its own. Bun and Deno would otherwise call their makers. */
const OFFLINE_ENV = { DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1' };

module.exports = { OFFLINE_ENV };
