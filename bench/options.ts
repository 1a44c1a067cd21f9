// The benchmark's command line.
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { CASES, type Case } from './cases';
import { CLIENT_NAMES, OURS, type ClientName } from './clients';

const CASE_NAMES = CASES.map(({ name }) => name);

export const USAGE = `Usage: npm run bench -- [options]

  --cases A,B         ${CASE_NAMES.join(', ')}
  --clients A,B       ${CLIENT_NAMES.join(', ')}
  --baseline DIR      also measures that built checkout of ${OURS}
  --repetitions N     runs of each client in each case (5)
  --seconds S         the timed part of a run (1)
  --wrap 'COMMAND'    starts each runner under it, such as 'perf record -g'
  --node-flags=FLAGS  for the Node that runs rdkafka-shim, such as --perf-basic-prof
  --write             rewrites docs/performance.md and docs/performance.svg
  --help`;

export interface Options {
  cases: Case[];
  clients: ClientName[];
  /** An absolute path. */
  baseline?: string;
  repetitions: number;
  seconds: number;
  wrap: string[];
  nodeFlags: string[];
  write: boolean;
  help: boolean;
}

function select<Name extends string>(
  what: string,
  known: readonly Name[],
  lists?: string[],
): Name[] {
  if (!lists) return [...known];
  const names = lists.flatMap((list) => list.split(',')).map((name) => name.trim().toLowerCase());
  const unknown = names.find((name) => !known.includes(name as Name));
  if (unknown !== undefined)
    throw new Error(`There is no ${what} "${unknown}". Choose from: ${known.join(', ')}`);
  return known.filter((name) => names.includes(name));
}

const words = (text: string) => text.split(/\s+/).filter(Boolean);

/** Throws an error that names what is wrong. */
export function parseOptions(args: string[]): Options {
  const { values } = parseArgs({
    args,
    options: {
      cases: { type: 'string', multiple: true },
      clients: { type: 'string', multiple: true },
      baseline: { type: 'string' },
      repetitions: { type: 'string', default: '5' },
      seconds: { type: 'string', default: '1' },
      wrap: { type: 'string', default: '' },
      'node-flags': { type: 'string', default: '' },
      write: { type: 'boolean', default: false },
      help: { type: 'boolean', default: false },
    },
  });
  const repetitions = Number(values.repetitions);
  if (!Number.isInteger(repetitions) || repetitions < 1) {
    throw new Error(`--repetitions takes a whole number from 1, not "${values.repetitions}"`);
  }
  const seconds = Number(values.seconds);
  if (!(seconds >= 0.01 && seconds <= 3600)) {
    throw new Error(`--seconds takes a number from 0.01 to 3600, not "${values.seconds}"`);
  }
  const caseNames = select('case', CASE_NAMES, values.cases);
  const chosenCases = CASES.filter(({ name }) => caseNames.includes(name));
  const clients = select('client', CLIENT_NAMES, values.clients).filter((client) =>
    chosenCases.some((benchCase) => benchCase.clients.includes(client)),
  );
  if (clients.length === 0) throw new Error('None of these clients takes part in these cases');
  const { baseline } = values;
  if (baseline !== undefined && values.write) {
    throw new Error('--write records this checkout alone, so it takes no --baseline');
  }
  return {
    cases: chosenCases,
    clients,
    // npm runs a script in the package's folder, and says where it was called.
    baseline: baseline === undefined ? undefined : resolve(process.env.INIT_CWD ?? '', baseline),
    repetitions,
    seconds,
    wrap: words(values.wrap),
    nodeFlags: words(values['node-flags']),
    write: values.write,
    help: values.help,
  };
}
