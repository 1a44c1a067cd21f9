// The checks of the packed and the git-installed package, from projects outside the checkout.
module.exports = {
  ...require('./jest.config'),
  roots: ['<rootDir>/test/package'],
  testPathIgnorePatterns: [],
  globalSetup: '<rootDir>/test/package/setup.js',
  globalTeardown: '<rootDir>/test/package/teardown.js',
  // The build from source takes as long as all the rest.
  maxWorkers: 2,
  testTimeout: 900_000,
};
