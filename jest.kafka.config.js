// The tests that need real Kafka. They share one node, and may start clusters of their own.
module.exports = {
  ...require('./jest.config'),
  roots: ['<rootDir>/test/kafka'],
  testPathIgnorePatterns: [],
  globalSetup: '<rootDir>/test/support/kafka-setup.js',
  globalTeardown: '<rootDir>/test/support/kafka-teardown.js',
  maxWorkers: 1,
  testTimeout: 180_000,
};
