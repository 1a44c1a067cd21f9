// Runs one file of scenarios on one library, and prints what each saw as a line of JSON.
const { deepStrictEqual } = require('node:assert');
const { writeSync } = require('node:fs');
const { makeKit } = require('./kit');

const [library, group, logFile, setup] = process.argv.slice(2);
const k = library === 'ours' ? require('rdkafka-shim') : require('./reference');

async function observe(scenario) {
  const outcome = { seen: {}, differences: [], failures: [] };
  const see = (label, value) => {
    if (label in outcome.seen) throw new Error(`"${label}" is seen twice`);
    outcome.seen[label] = structuredClone(value);
  };
  // `row` names the porting guide's row that allows the difference.
  const seeDifference = (row, value, expected) => {
    outcome.differences.push(row);
    try {
      deepStrictEqual(value, expected[library]);
    } catch (error) {
      outcome.failures.push(`${row}: ${error.message}`);
    }
  };
  const kit = makeKit(k, logFile);
  try {
    await scenario({ ...kit, see, seeDifference, library, setup: JSON.parse(setup) });
  } catch (error) {
    outcome.failures.push(error.stack);
  }
  kit.close();
  return outcome;
}

async function main() {
  for (const [name, scenario] of Object.entries(require(`./scenarios/${group}`))) {
    writeSync(1, `${JSON.stringify([name, await observe(scenario)])}\n`);
  }
}

void main();
