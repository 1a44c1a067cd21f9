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
  'transactions',
  'transaction-faults',
]);
