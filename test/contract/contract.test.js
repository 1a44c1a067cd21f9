// The product's contract, with interfaces, features and faults combined. See docs/testing.md.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { RUN_MS } = require('../support/patience');
const { coveringPlans, pairsOf } = require('./coverage');
const { FAULTS } = require('./faults');
const MUTANTS = require('./mutants');
const { describePlan, INTERFACES } = require('./plan');
const { runPlan } = require('./run');

// Each step has its own limit, whose failure says more than Jest's would.
jest.setTimeout(10 * RUN_MS);

const plans = coveringPlans();

test.each(Object.keys(INTERFACES))('%s meets each of its features, faults and endings', (name) => {
  const { features, endings, purges } = INTERFACES[name];
  const faults = Object.keys(FAULTS).filter((fault) => fault !== 'purge' || purges);
  const covered = new Set(plans.flatMap((plan) => [...pairsOf(plan)]));
  const isMissing = (other) => !covered.has([name, other].sort().join(' + '));
  expect([...features, ...faults, ...endings].filter(isMissing)).toEqual([]);
});

test('each mutant still quotes the code that it changes', () => {
  const countOf = ({ file, code }) =>
    readFileSync(join(__dirname, '../../lib', file), 'utf8').split(code).length - 1;
  expect(MUTANTS.filter((mutant) => countOf(mutant) !== 1).map(({ rule }) => rule)).toEqual([]);
});

test.concurrent.each(plans.map((plan) => [plan.seed, describePlan(plan), plan]))(
  'seed %d: %s',
  async (_seed, _description, plan) => {
    const { failure, output } = await runPlan(plan);
    if (failure)
      throw new Error(`${failure}\n\nThe end of the program's output:\n${output.slice(-2000)}`);
  },
);
