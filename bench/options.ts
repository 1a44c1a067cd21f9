// The benchmark's command line.
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { ROOT } from '../scripts/build/manifest';
import { isHost } from '../scripts/platforms/hosts';
import { CASES, type Case } from './cases';
import { BASELINE, CLIENT_NAMES, OURS, TUNED, type ClientName, type Contender } from './clients';

const CASE_NAMES = CASES.map(({ name }) => name);
const SAVE_FOLDER = join('out', 'bench', 'saved');

export const USUAL_ROUNDS = 5;

export const USAGE = `Usage: npm run bench -- [options]

  --cases A,B         ${CASE_NAMES.join(', ')}
  --clients A,B       ${CLIENT_NAMES.join(', ')}
  --baseline DIR      also measures that built checkout of ${OURS}
  --repetitions N     runs of each client in each case (${USUAL_ROUNDS}, unless the case has its own)
  --seconds S         the timed part of a run (0.75)
  --phases N          the same for the HTTP cases: phases of sending in a run
  --wrap 'COMMAND'    starts each runner under it, such as 'perf record -g'
  --node-flags=FLAGS  for the Node that runs rdkafka-shim, such as --perf-basic-prof
  --save DIR          keeps each run's figures there as they come, in a file for each case
  --write             saves (in ${SAVE_FOLDER} by default), then rewrites
                      docs/performance.md and its charts from every saved case
  --no-run            measures nothing, and shows or writes what is saved
  --help`;

export interface Options {
  cases: Case[];
  clients: ClientName[];
  /** An absolute path. */
  baseline?: string;
  /** Without these two, each case has its own number. */
  repetitions?: number;
  phases?: number;
  seconds: number;
  wrap: string[];
  nodeFlags: string[];
  /** An absolute path. Always set with `write` or `noRun`. */
  saveTo?: string;
  write: boolean;
  noRun: boolean;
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

function countOf(option: string, text?: string): number | undefined {
  if (text === undefined) return undefined;
  const count = Number(text);
  if (Number.isInteger(count) && count >= 1) return count;
  throw new Error(`--${option} takes a whole number from 1, not "${text}"`);
}

// npm runs a script in the package's folder, and says where it was called.
const absolute = (path?: string) =>
  path === undefined ? undefined : resolve(process.env.INIT_CWD ?? '', path);

export function takesPart(client: Contender, benchCase: Case): boolean {
  const { peers, tuning, skipsBaseline, hasOtherHosts } = benchCase;
  if (isHost(client)) return hasOtherHosts ?? false;
  if (client === TUNED) return tuning !== undefined;
  if (client === BASELINE) return !skipsBaseline;
  return client === OURS || peers.includes(client);
}

/** Throws an error that names what is wrong. */
export function parseOptions(args: string[]): Options {
  const { values } = parseArgs({
    args,
    options: {
      cases: { type: 'string', multiple: true },
      clients: { type: 'string', multiple: true },
      baseline: { type: 'string' },
      repetitions: { type: 'string' },
      phases: { type: 'string' },
      seconds: { type: 'string', default: '0.75' },
      wrap: { type: 'string', default: '' },
      'node-flags': { type: 'string', default: '' },
      save: { type: 'string' },
      'no-run': { type: 'boolean', default: false },
      write: { type: 'boolean', default: false },
      help: { type: 'boolean', default: false },
    },
  });
  const seconds = Number(values.seconds);
  if (!(seconds >= 0.01 && seconds <= 3600)) {
    throw new Error(`--seconds takes a number from 0.01 to 3600, not "${values.seconds}"`);
  }
  const caseNames = select('case', CASE_NAMES, values.cases);
  const chosenCases = CASES.filter(({ name }) => caseNames.includes(name));
  const clients = select('client', CLIENT_NAMES, values.clients).filter((client) =>
    chosenCases.some((benchCase) => takesPart(client, benchCase)),
  );
  if (clients.length === 0) throw new Error('None of these clients takes part in these cases');
  const needsSaved = values.write || values['no-run'];
  return {
    cases: chosenCases,
    clients,
    baseline: absolute(values.baseline),
    repetitions: countOf('repetitions', values.repetitions),
    phases: countOf('phases', values.phases),
    seconds,
    wrap: words(values.wrap),
    nodeFlags: words(values['node-flags']),
    saveTo: absolute(values.save) ?? (needsSaved ? join(ROOT, SAVE_FOLDER) : undefined),
    write: values.write,
    noRun: values['no-run'],
    help: values.help,
  };
}
