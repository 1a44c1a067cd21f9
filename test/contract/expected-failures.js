// Combinations that are known to break the contract. Each allows only the kinds of violation that
// it lists, and only in the plans that it applies to. Delete an entry when its cause is mended.
const { MAIN_TOPIC } = require('./plan');

const restartsWithFaultyTopic = ({ runs }) =>
  runs
    .slice(1)
    .some(
      ({ faultAtStart, rounds }) =>
        faultAtStart || rounds.some(({ range }) => range.faultyTopic === MAIN_TOPIC),
    );

const EXPECTED_FAILURES = [
  {
    cause: 'A restart while the topic is denied or missing erases the spool',
    appliesTo: restartsWithFaultyTopic,
    kinds: ['lost', 'failed'],
  },
  {
    cause: 'Partitions share the memory of a spool, so one that is stuck stops the others',
    appliesTo: ({ features }) => features.smallQueue,
    kinds: ['stalled'],
  },
  {
    cause:
      'A message that had no partition yet is placed by the built-in partitioner after a restart',
    appliesTo: (plan) => plan.features.partitioner || plan.interface === 'samza',
    kinds: ['misplaced'],
  },
  {
    cause: "Interceptors keep the payloads of a spool's whole backlog in memory",
    appliesTo: ({ features }) => features.interceptors || features.opentelemetry,
    kinds: ['backlog in memory'],
  },
];

/** The entry that allows this kind of violation in this plan, if there is one. */
function expectedFailureOf(plan, kind) {
  return EXPECTED_FAILURES.find(
    (entry) => plan.features.spool && entry.kinds.includes(kind) && entry.appliesTo(plan),
  );
}

module.exports = { expectedFailureOf };
