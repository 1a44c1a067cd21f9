// A jest environment that skips the tests which skips.js names, and says why.
const { ChildProcess } = require('node:child_process');
const { TestEnvironment } = require('jest-environment-node');
const { host, through } = require('./facts');
const SKIPS = require('./skips');

// After Deno's own `kill`, a child is said to have died of the signal even if the child handled it.
if (host === 'deno') {
  ChildProcess.prototype.kill = function kill(signal = 'SIGTERM') {
    if (this.exitCode !== null || this.signalCode !== null) return false;
    try {
      return process.kill(this.pid, signal);
    } catch {
      return false; // The child has just ended.
    }
  };
}

const isHere = (place) => [process.platform, through, host].includes(place);

const fullName = ({ parent, name }) => (parent.parent ? `${fullName(parent)} ${name}` : name);

module.exports = class extends TestEnvironment {
  handleTestEvent({ name, test }) {
    if (name !== 'test_start') return;
    const title = fullName(test);
    const skip = SKIPS.find(({ on, tests }) => on.some(isHere) && tests.includes(title));
    if (!skip) return;
    test.mode = 'skip';
    console.error(`Skipped "${title}". ${skip.reason}`);
  }
};
