const { SLOWDOWN } = require('./test/support/patience');

// Tests load the package by its own name, which package.json's `exports` resolves to dist/.
module.exports = {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.js'],
  testPathIgnorePatterns: ['<rootDir>/test/(kafka|package|platforms)/'],
  transform: {},
  testTimeout: 60_000 * SLOWDOWN,
};
