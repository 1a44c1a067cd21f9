// npm run test:contract. docs/testing.md has its flags.
const { availableParallelism } = require('node:os');
const { parseArgs } = require('node:util');
const { planOf } = require('./plan');
const { runPlan } = require('./run');

const { values: flags } = parseArgs({
  options: {
    seed: { type: 'string' },
    debug: { type: 'string' },
    seeds: { type: 'string', default: '2000' },
    first: { type: 'string', default: '0' },
    only: { type: 'string', default: '' },
    jobs: { type: 'string', default: String(2 * availableParallelism()) },
    patience: { type: 'string' },
    bail: { type: 'boolean' },
  },
});

function numberOf(name) {
  if (!/^\d+$/.test(flags[name])) throw new Error(`--${name} must be a whole number`);
  return Number(flags[name]);
}

function chosenPlans() {
  if (flags.seed !== undefined) return [planOf(numberOf('seed'))];
  const words = flags.only.split(',').filter(Boolean);
  const isChosen = (plan) => words.every((word) => plan.interface === word || plan.features[word]);
  return Array.from({ length: numberOf('seeds') }, (_, i) => planOf(numberOf('first') + i)).filter(
    isChosen,
  );
}

async function main() {
  const plans = chosenPlans();
  if (plans.length === 0) throw new Error('No seed has all that --only names');
  const patienceMs = flags.patience && 1000 * numberOf('patience');
  const options = { patienceMs, debug: flags.debug };
  let [started, failed] = [0, 0];
  const work = async () => {
    while (started < plans.length && !(flags.bail && failed > 0)) {
      const plan = plans[started++];
      const { failure, output } = await runPlan(plan, options);
      if (flags.seed !== undefined) console.log(`${JSON.stringify(plan)}\n${output}`);
      if (!failure) continue;
      failed++;
      console.log(failure);
    }
  };
  await Promise.all(Array.from({ length: numberOf('jobs') }, work));
  console.log(`${failed} of ${started} seeds failed`);
  process.exitCode = failed > 0 ? 1 : 0;
}

void main();
