const { compare } = require('./compare');

compare([
  'configuration',
  'names',
  'queue',
  'topics',
  'polling',
  'reports',
  'fields',
  'partitioners',
  'queries',
  'events',
  'interceptors',
  'faults',
  'topic-admin',
  'mock-controls',
  'transactions',
  'transaction-faults',
]);
