// Projects outside the checkout, and commands run in them as a user would.
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const ROOT = path.resolve(__dirname, '../..');
const APP = path.join(__dirname, 'app.js');

/** A path in the folder that setup.js made. */
const scratch = (...parts) => path.join(process.env.PACKAGE_TEST_FOLDER, ...parts);
const tarball = () => scratch(`rdkafka-shim-${require('../../package.json').version}.tgz`);

// `npm run` adds settings and folders that point back at the checkout.
function userEnvironment() {
  const isOurs = (text) => text.includes(ROOT);
  const kept = Object.entries(process.env).filter(
    ([name, value]) => !isOurs(value) && !/^(RDKAFKA_SHIM|npm_(package|lifecycle))_/.test(name),
  );
  const folders = process.env.PATH.split(path.delimiter).filter((folder) => !isOurs(folder));
  return { ...Object.fromEntries(kept), PATH: folders.join(path.delimiter) };
}

/** Gives `{ status, stdout, stderr }`. `env` has additions to the environment. */
function attempt(cwd, program, args, { env, input } = {}) {
  return new Promise((resolve) => {
    const options = { cwd, env: { ...userEnvironment(), ...env }, maxBuffer: Infinity };
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
    child.stdin.end(input);
  });
}

/** Gives the standard output, and throws if the program fails. */
async function run(cwd, program, args, options) {
  const { status, stdout, stderr } = await attempt(cwd, program, args, options);
  if (status !== 0) throw new Error(`${program} ${args.join(' ')}: ${status}\n${stdout}${stderr}`);
  return stdout;
}

function npmInstall(cwd, args, options) {
  const flags = ['--no-audit', '--no-fund', '--prefer-offline'];
  return run(cwd, 'npm', ['install', ...flags, ...args], options);
}

/** Makes a project that holds only app.js, and gives its folder. */
function emptyProject(name) {
  const folder = scratch(name);
  fs.mkdirSync(folder);
  fs.writeFileSync(path.join(folder, 'package.json'), '{ "private": true }');
  fs.copyFileSync(APP, path.join(folder, 'app.js'));
  return folder;
}

/** Runs app.js, or a bundle of it, and gives what it found. */
async function runApp(cwd, properties = {}, { node = process.execPath, file = 'app.js' } = {}) {
  return JSON.parse(await run(cwd, node, [file, JSON.stringify(properties)]));
}

module.exports = { attempt, emptyProject, npmInstall, ROOT, run, runApp, scratch, tarball };
