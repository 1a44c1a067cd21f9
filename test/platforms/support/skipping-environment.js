// A jest environment that skips the tests which skips.js names, and says why.
const { TestEnvironment } = require('jest-environment-node');
const { through } = require('./facts');
const SKIPS = require('./skips');

const isHere = (place) => place === process.platform || place === through;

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
