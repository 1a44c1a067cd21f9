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
  'faults',
  'transactions',
  'transaction-faults',
]);
