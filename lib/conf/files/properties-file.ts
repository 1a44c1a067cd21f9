import { TextDecoder } from 'node:util';
import { type Failure, invalid, RD_KAFKA_CONF_UNKNOWN } from '../state/access';
import { parseJaas } from './jaas';
import { isContinued, isJavaLine, unescapeJava } from './java-syntax';
import { readAtMost } from './read-file';
import { GLOBAL_SCOPE } from '../properties/scope';
import type { ConfState } from '../state/state';

const FILE_BYTES_MAX = 1024 * 1024;
const ASSIGNMENT = /^([\w.-]+)\s*[=:]\s*(.*)$/s;
const COMMENT = /^[#!;]/;
// What the decoder gives for bytes that are not UTF-8.
const BAD_BYTES = '\ufffd';
const HOST_CHECK = 'ssl.endpoint.identification.algorithm';

/** One assignment, with the number of its first line. */
interface Entry {
  readonly line: number;
  readonly text: string;
  readonly isJava: boolean;
}

function readText(path: string): string {
  const bytes = readAtMost(path, FILE_BYTES_MAX);
  if (!bytes) throw new Error('a properties file may have at most 1 MiB');
  return new TextDecoder().decode(bytes);
}

function entriesOf(content: string): Entry[] {
  const lines = content.split(/\r\n|\r|\n/).map((line) => line.trim());
  const isJava = lines.some((line) => !COMMENT.test(line) && isJavaLine(line));
  const entries: Entry[] = [];
  for (let at = 0; at < lines.length; at++) {
    if (lines[at] === '' || COMMENT.test(lines[at])) continue;
    const line = at + 1;
    let text = '';
    while (isJava && isContinued(lines[at] ?? '')) text += lines[at++].slice(0, -1);
    entries.push({ line, text: text + (lines[at] ?? ''), isJava });
  }
  return entries;
}

// Other readers of such files disagree about these forms, so none is guessed at.
function ambiguity(name: string, value: string, isJava: boolean): string | undefined {
  if (isJava && unescapeJava(value) === undefined)
    return 'has a backslash that is no escape; in a file for Java, write it twice';
  if (!isJava && value.endsWith('\\'))
    return 'ends in a backslash; put the whole value on one line';
  if (/^(".*"|'.*')$/s.test(value)) return 'is in quotes, which would be part of it; remove them';
  if (/\s#/.test(value) && name !== 'sasl.jaas.config' && !GLOBAL_SCOPE.find(name)?.secret)
    return 'is followed by a comment; give that a line of its own';
  return undefined;
}

function setAsJava(state: ConfState, name: string, escaped: string): Failure | undefined {
  const value = unescapeJava(escaped) ?? escaped;
  if (name === HOST_CHECK && value === '') return state.set(name, 'none');
  if (name !== 'sasl.jaas.config') return state.set(name, value);
  const login = parseJaas(value);
  if (typeof login === 'string') return invalid(`The value of "${name}" ${login}`);
  return state.set('sasl.username', login.username) ?? state.set('sasl.password', login.password);
}

// No message repeats a line that was not understood: it may be a piece of a key or password.
function applyEntry(state: ConfState, { text, isJava }: Entry): Failure | undefined {
  if (text.includes(BAD_BYTES)) return invalid('The line is not UTF-8; save the file as UTF-8');
  const match = ASSIGNMENT.exec(text);
  if (!match) return invalid('Expected name=value');
  const [, spelling, value] = match;
  const name = spelling.toLowerCase();
  const failure = isJava ? setAsJava(state, name, value) : state.set(name, value);
  if (failure?.result === RD_KAFKA_CONF_UNKNOWN) {
    const looksLikeName = /[._]/.test(name) || /^[a-z]{1,16}$/.test(spelling);
    return looksLikeName ? failure : { ...failure, text: 'Unknown property' };
  }
  const doubt = ambiguity(name, value, isJava);
  return doubt ? invalid(`The value of "${name}" ${doubt}`) : failure;
}

function applyAll(state: ConfState, path: string, entries: readonly Entry[]): Failure | undefined {
  for (const entry of entries) {
    const failure = applyEntry(state, entry);
    if (failure)
      return { ...failure, text: `${path}, line ${entry.line}: ${failure.text.trimEnd()}` };
  }
  return undefined;
}

/** Applies a properties file to `state`, wholly or not at all. */
export function loadProperties(state: ConfState, path: string): Failure | undefined {
  let entries: Entry[];
  try {
    entries = entriesOf(readText(path));
  } catch (error) {
    return invalid(`Cannot read ${path}: ${(error as Error).message}`);
  }
  // A trial on a copy comes first, so that a bad line changes nothing.
  return applyAll(state.copy(), path, entries) ?? applyAll(state, path, entries);
}
