// Running other programs from the project's scripts.
const { spawnSync } = require('node:child_process');
const { existsSync } = require('node:fs');
const path = require('node:path');
const { ROOT } = require('./manifest');

/**
 * Runs a program in the checkout, and ends this process too if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env] Additions to the environment.
 */
function run(program, args, env = {}) {
  const { status, signal, error } = spawnSync(program, args, {
    cwd: ROOT,
    env: { ...process.env, ...env },
    stdio: 'inherit',
  });
  if (status === 0) return;
  console.error(`${program} failed: ${error?.message ?? signal ?? `exit code ${status}`}`);
  process.exit(status ?? 1);
}

/**
 * Runs a script from node_modules with this Node, which needs no shell on any platform.
 * @param {string} script
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
function runTool(script, args, env) {
  run(process.execPath, [path.resolve(ROOT, 'node_modules', script), ...args], env);
}

/** @param {string} program */
function isOnPath(program) {
  const file = process.platform === 'win32' ? `${program}.exe` : program;
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  return folders.some((folder) => existsSync(path.join(folder, file)));
}

module.exports = { isOnPath, run, runTool };
