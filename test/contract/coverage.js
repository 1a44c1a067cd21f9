// Chooses the seeds that `npm test` runs, so that few seeds try every pair of an interface, a
// feature, a fault and an ending.
const { planOf } = require('./plan');

const CANDIDATE_SEEDS = 3000;

/** Every two things that a plan has together, each as "one + other". */
function pairsOf({ interface: name, features, runs }) {
  const pairs = new Set();
  const pairUp = (ones, others) => {
    for (const one of ones)
      for (const other of others) if (one !== other) pairs.add([one, other].sort().join(' + '));
  };
  const setup = [name, ...Object.keys(features)];
  const events = runs.flatMap(({ faultAtStart, rounds, ending, endsInOutage }) => [
    ...(faultAtStart ? [`start with ${faultAtStart}`] : []),
    ...rounds.flatMap(({ fault, range }) => [fault, range.kind]),
    endsInOutage ? `${ending} in an outage` : ending,
  ]);
  pairUp(setup, [...setup, ...events]);
  return pairs;
}

// A process takes about as long to start as this many messages take to send and check.
const MESSAGES_PER_START = 3000;

function pairsPerCost({ plan, pairs }) {
  return pairs.size / (plan.messageCount + MESSAGES_PER_START * plan.runs.length);
}

/** Takes the plan that adds the most pairs for its cost, until no candidate adds any. */
function coveringPlans() {
  let candidates = Array.from({ length: CANDIDATE_SEEDS }, (_, seed) => planOf(seed)).map(
    (plan) => ({ plan, pairs: pairsOf(plan) }),
  );
  const plans = [];
  while (candidates.length > 0) {
    const best = candidates.reduce((most, next) =>
      pairsPerCost(next) > pairsPerCost(most) ? next : most,
    );
    plans.push(best.plan);
    const covered = [...best.pairs];
    candidates = candidates.filter(({ pairs }) => {
      for (const pair of covered) pairs.delete(pair);
      return pairs.size > 0;
    });
  }
  return plans;
}

module.exports = { coveringPlans, pairsOf };
