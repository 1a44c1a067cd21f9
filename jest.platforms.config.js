// The checks of a release's binaries. `npm run test:platforms` runs them, and tells them what to check.
module.exports = {
  ...require('./jest.config'),
  roots: ['<rootDir>/test/platforms'],
  testPathIgnorePatterns: [],
  maxWorkers: 1,
  testTimeout: 300_000,
};
