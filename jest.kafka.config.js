// The tests that need real Kafka. They share one node, and may start clusters of their own.
const { BROKER_NAMES, chosenRelease } = require('./out/test/support/real-kafka/releases');

const release = chosenRelease();
const isLeftOut = {
  // These compare two clients, whatever the broker.
  '/conformance/': release.name !== BROKER_NAMES[0],
  // It needs PEM key stores. logins.test.js stands in before that.
  '/security.test.js': release.isKfake || !release.isAtLeast('2.7'),
  '/logins.test.js': release.isKfake || release.isAtLeast('2.7') || !release.isAtLeast('2.0'),
  // It needs the authorizer of KRaft.
  '/kerberos.': release.isKfake || !release.isAtLeast('3.2'),
  '/faults.test.js': release.isKfake || !release.isAtLeast('2.1'),
};

module.exports = {
  ...require('./jest.config'),
  roots: ['<rootDir>/test/kafka'],
  testPathIgnorePatterns: Object.keys(isLeftOut).filter((pattern) => isLeftOut[pattern]),
  globalSetup: '<rootDir>/test/support/kafka-setup.js',
  globalTeardown: '<rootDir>/test/support/kafka-teardown.js',
  maxWorkers: 1,
  testTimeout: 180_000,
};
