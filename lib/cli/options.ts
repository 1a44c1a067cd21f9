// The command line, which follows kcat's.
import { parseArgs } from 'node:util';
import { UsageError } from './usage';

/** How the input becomes messages. */
export interface MessageOptions {
  readonly partition: number;
  readonly delimiter: Buffer;
  readonly keyDelimiter: Buffer | null;
  readonly key: Buffer | null;
  readonly headers: readonly (readonly [name: string, value: string | null])[];
  readonly emptyIsNull: boolean;
}

/** Everything that the command line says. */
export interface Options extends MessageOptions {
  readonly mode: 'produce' | 'list' | 'properties' | 'help' | 'version';
  readonly topic: string | undefined;
  readonly files: readonly string[];
  readonly splitsFiles: boolean;
  readonly propertyFiles: readonly string[];
  /** In the order of setting, each with the flag that it came from. */
  readonly properties: readonly (readonly [flag: string, name: string, value: string])[];
  readonly answerTimeoutMs: number | undefined;
  readonly quiet: boolean;
}

type Flags = ReadonlyMap<string, readonly string[]>;

const SWITCHES = [...'PLZlqVh'];
const VALUE_FLAGS = [...'btpkKDHzXFmd'];
const VALUE_OPTIONS = Object.fromEntries(
  VALUE_FLAGS.map((flag) => [flag, { type: 'string' } as const]),
);
const CONSUMER_FLAGS = [...'CGQ'];
const LONG_FLAGS = new Map([
  ['--help', 'h'],
  ['--version', 'V'],
]);
const PROPERTY_FLAGS = { b: 'bootstrap.servers', z: 'compression.codec', d: 'debug' };
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '\\': '\\' };
const BYTES_ADVICE: Record<string, string | undefined> = {
  k: '; put such a key in the input, with -K',
  K: String.raw`; write other bytes as \xNN`,
  D: String.raw`; write other bytes as \xNN`,
};
const INT32_MAX = 2 ** 31 - 1;

// Node has put U+FFFD in place of any bytes that were not UTF-8, so those bytes are lost.
function wasUtf8(argument: string): boolean {
  return !argument.includes('\ufffd');
}

// The flags in one argument, and whether the last of them takes the next argument as its value.
function tokensAt(args: string[], index: number) {
  const { tokens } = parseArgs({
    args: args.slice(index, index + 2),
    options: VALUE_OPTIONS,
    // Strict parsing would refuse a value that starts with a dash, as in `-p -1`.
    strict: false,
    tokens: true,
  });
  const flags = tokens.filter((token) => token.kind === 'option').filter((t) => t.index === 0);
  return { flags, takesNext: flags.at(-1)?.inlineValue === false };
}

// `parseArgs` gets one argument at a time, as its time grows with the square of their number.
function splitArguments(args: string[]) {
  const tokens = [];
  const positionals = [];
  let index = 0;
  for (; index < args.length && args[index] !== '--'; index++) {
    const { flags, takesNext } = tokensAt(args, index);
    if (flags.length === 0) positionals.push(args[index]);
    for (const flag of flags) tokens.push(flag);
    if (takesNext) index++;
  }
  return { tokens, positionals: positionals.concat(args.slice(index + 1)) };
}

function readFlags(args: string[]): { flags: Flags; files: string[] } {
  const { tokens, positionals } = splitArguments(args);
  const flags = new Map<string, string[]>();
  for (const token of tokens) {
    const flag = LONG_FLAGS.get(token.rawName) ?? token.name;
    if (CONSUMER_FLAGS.includes(flag))
      throw new UsageError(`-${flag} needs a consumer, and this is a producer only`);
    if (!SWITCHES.includes(flag) && !VALUE_FLAGS.includes(flag))
      throw new UsageError(`Unknown option ${token.rawName}; -h lists the options`);
    if (VALUE_FLAGS.includes(flag) && token.value === undefined)
      throw new UsageError(`-${flag} needs a value`);
    const value = token.value ?? '';
    if (!wasUtf8(value))
      throw new UsageError(`The value of -${flag} is not UTF-8${BYTES_ADVICE[flag] ?? ''}`);
    const values = flags.get(flag) ?? [];
    values.push(value);
    flags.set(flag, values);
  }
  const misread = positionals.find((file) => !wasUtf8(file));
  if (misread) throw new UsageError(`The name ${misread} is not UTF-8; pipe that file in`);
  return { flags, files: positionals };
}

function parseDelimiter(flag: string, text: string): Buffer {
  if (text === '') throw new UsageError(`${flag} needs at least one byte`);
  // As Latin-1, each byte is one character, so \xNN can stand for any byte.
  const bytes = Buffer.from(text)
    .toString('latin1')
    .replace(/\\(x[\da-fA-F]{2}|.)/gs, (_, escape: string) => {
      if (escape.length === 3) return String.fromCharCode(parseInt(escape.slice(1), 16));
      if (escape in ESCAPES) return ESCAPES[escape];
      throw new UsageError(String.raw`${flag} ${text}: the escapes are \n \r \t \\ and \xNN`);
    });
  return Buffer.from(bytes, 'latin1');
}

// Kafka's rule is stricter, but other brokers take names such as tenant/space/topic.
function parseTopic(text: string): string {
  if (!/^\.{0,2}$|[\s\p{Cc}]/u.test(text)) return text;
  throw new UsageError(`-t takes a topic's name, not ${JSON.stringify(text.slice(0, 300))}`);
}

function parsePartition(text: string): number {
  if (/^(-1|\d+)$/.test(text.trim()) && Number(text) <= INT32_MAX) return Number(text);
  throw new UsageError(`-p takes a partition number or -1, not "${text}"`);
}

function parseTimeoutMs(text: string): number {
  const ms = Math.ceil(Number(text) * 1000);
  if (ms > 0 && ms <= INT32_MAX) return ms;
  throw new UsageError(`-m takes a number of seconds above 0, not "${text}"`);
}

function splitAtEquals(text: string): [string, string | null] {
  const at = text.indexOf('=');
  return at < 0 ? [text, null] : [text.slice(0, at), text.slice(at + 1)];
}

function propertiesOf(flags: Flags): Options['properties'] {
  const given = (flags.get('X') ?? []).filter((text) => text !== 'list').map(splitAtEquals);
  return [
    ...given.map(([name, value]) => {
      // The text is not repeated: it may be a password that lost its name.
      if (value === null) throw new UsageError('-X takes NAME=VALUE, or "list"');
      return ['-X', name.trim(), value] as const;
    }),
    ...Object.entries(PROPERTY_FLAGS).flatMap(([flag, name]) =>
      (flags.get(flag) ?? []).map((value) => [`-${flag}`, name, value] as const),
    ),
  ];
}

function modeOf(flags: Flags, files: readonly string[], isTyped: boolean): Options['mode'] {
  if (flags.has('h') || flags.size + files.length === 0) return 'help';
  if (flags.has('V')) return 'version';
  if (flags.get('X')?.includes('list')) return 'properties';
  if (flags.has('L')) {
    if (flags.has('P')) throw new UsageError('Choose one of -P and -L');
    if (files.length > 0) throw new UsageError('-L takes no files; name a topic with -t');
    return 'list';
  }
  // kcat would consume here, so what is typed next is not meant to be sent.
  if (!flags.has('P') && isTyped && files.length === 0)
    throw new UsageError('Give -P to send what you type, or -L to list metadata');
  return 'produce';
}

/** Reads the arguments. `isTyped` says that standard input is a terminal. */
export function parseOptions(args: string[], isTyped: boolean): Options {
  const { flags, files } = readFlags(args);
  const last = <T>(flag: string, parse: (text: string) => T): T | undefined => {
    const text = flags.get(flag)?.at(-1);
    return text === undefined ? undefined : parse(text);
  };
  const mode = modeOf(flags, files, isTyped);
  const splitsFiles = flags.has('l');
  if (files.length > 0 && !splitsFiles && (flags.has('D') || flags.has('K')))
    throw new UsageError('-D and -K apply to files only with -l; without it a file is one message');
  const delimiter = last('D', (text) => parseDelimiter('-D', text)) ?? Buffer.from('\n');
  const keyDelimiter = last('K', (text) => parseDelimiter('-K', text)) ?? null;
  if (keyDelimiter?.includes(delimiter))
    throw new UsageError('-K holds the delimiter that ends a message, so no key could be found');
  return {
    mode,
    topic: last('t', parseTopic),
    files,
    splitsFiles,
    partition: last('p', parsePartition) ?? -1,
    delimiter,
    keyDelimiter,
    key: last('k', (text) => Buffer.from(text)) ?? null,
    headers: (flags.get('H') ?? []).map(splitAtEquals),
    emptyIsNull: flags.has('Z'),
    propertyFiles: flags.get('F') ?? [],
    properties: propertiesOf(flags),
    answerTimeoutMs: last('m', parseTimeoutMs),
    quiet: flags.has('q'),
  };
}
