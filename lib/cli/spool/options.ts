// The command line of `rdkafka-shim spool`.
import { parseArgs } from 'node:util';
import { type Options, parseOptions } from '../options';
import { UsageError } from '../usage';

const SWITCH = { type: 'boolean' } as const;
const VALUE = { type: 'string' } as const;
const SHARED_FLAGS = ['b', 'F', 'X', 'm', 'd', 't', 'q'];
const FLAGS = {
  ...{ json: SWITCH, failed: SWITCH, yes: SWITCH, 'any-cluster': SWITCH },
  ...{ help: { ...SWITCH, short: 'h' }, topic: { ...VALUE, short: 't' } },
  ...{ b: VALUE, F: VALUE, X: VALUE, m: VALUE, d: VALUE, q: SWITCH },
} as const;

const FLAGS_BY_VERB = {
  stat: ['json'],
  dump: ['failed', 'topic'],
  drain: ['b', 'F', 'X', 'm', 'd', 'q', 'any-cluster'],
  retry: ['topic', 'q'],
  drop: ['failed', 'topic', 'yes', 'q'],
};

type Verb = keyof typeof FLAGS_BY_VERB;

export interface SpoolOptions {
  readonly verb: Verb;
  readonly directory: string;
  readonly json: boolean;
  readonly failed: boolean;
  readonly yes: boolean;
  readonly anyCluster: boolean;
  /** What the flags say that -P has too. */
  readonly shared: Options;
}

function isVerb(text: string | undefined): text is Verb {
  return text !== undefined && Object.hasOwn(FLAGS_BY_VERB, text);
}

/** Reads the arguments after `spool`. Null if they ask for the usage. */
export function parseSpoolOptions(args: string[]): SpoolOptions | null {
  const { values, positionals, tokens } = parseArgs({
    args,
    options: FLAGS,
    strict: false,
    tokens: true,
  });
  if (values.help) return null;
  const [verb, directory] = positionals;
  if (!isVerb(verb))
    throw new UsageError(`spool takes one of the verbs ${Object.keys(FLAGS_BY_VERB).join(', ')}`);
  const shared = ['-P'];
  for (const token of tokens) {
    if (token.kind !== 'option') continue;
    const { name, rawName, value } = token;
    if (!FLAGS_BY_VERB[verb].includes(name))
      throw new UsageError(`spool ${verb} has no option ${rawName}; -h lists the options`);
    // `--yes=no` must not pass for a yes.
    const takesValue = FLAGS[name as keyof typeof FLAGS].type === 'string';
    if (takesValue !== (value !== undefined))
      throw new UsageError(`${rawName} ${takesValue ? 'needs a' : 'takes no'} value`);
    const letter = name === 'topic' ? 't' : name;
    if (SHARED_FLAGS.includes(letter))
      shared.push(`-${letter}`, ...(value === undefined ? [] : [value]));
  }
  if (shared.filter((flag) => flag === '-t').length > 1)
    throw new UsageError(`spool ${verb} takes one topic at a time`);
  // The arguments are not repeated: one may be a password that lost its flag.
  if (positionals.length !== 2 || directory === '')
    throw new UsageError(`spool ${verb} takes one directory`);
  return {
    verb,
    directory,
    json: values.json === true,
    failed: values.failed === true,
    yes: values.yes === true,
    anyCluster: values['any-cluster'] === true,
    shared: parseOptions(shared, false),
  };
}
