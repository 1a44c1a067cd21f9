import { type Failure, invalid, RD_KAFKA_CONF_UNKNOWN } from './access';
import { readAtMost } from './read-file';
import { GLOBAL_SCOPE } from './scope';
import type { ConfState } from './state';
import { isJavaProperty, unknownName } from './unknown-name';

const FILE_BYTES_MAX = 1024 * 1024;
const ASSIGNMENT = /^([\w.-]+)\s*[=:]\s*(.*)$/s;

function readText(path: string): string {
  const bytes = readAtMost(path, FILE_BYTES_MAX);
  if (!bytes) throw new Error('a properties file may have at most 1 MiB');
  return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
}

// Other readers of such files disagree about these forms, so none is guessed at.
function ambiguity(name: string, value: string): string | undefined {
  if (value.endsWith('\\')) return 'ends in a backslash; put the whole value on one line';
  if (/^(".*"|'.*')$/s.test(value)) return 'is in quotes, which would be part of it; remove them';
  if (/\s#/.test(value) && !GLOBAL_SCOPE.find(name)?.secret)
    return 'is followed by a comment; give that a line of its own';
  return undefined;
}

// No message repeats a line that was not understood: it may be a piece of a key or password.
function applyLine(state: ConfState, line: string): Failure | undefined {
  if (line === '' || /^[#!;]/.test(line)) return undefined;
  const match = ASSIGNMENT.exec(line);
  if (!match) return invalid('Expected name=value');
  const name = match[1].toLowerCase();
  if (isJavaProperty(name)) return { result: RD_KAFKA_CONF_UNKNOWN, text: unknownName(name) };
  const failure = state.set(name, match[2]);
  if (failure?.result === RD_KAFKA_CONF_UNKNOWN) {
    const looksLikeName = /[._]/.test(name) || /^[a-z]{1,16}$/.test(match[1]);
    return looksLikeName ? failure : { ...failure, text: 'Unknown property' };
  }
  const doubt = ambiguity(name, match[2]);
  return doubt ? invalid(`The value of "${name}" ${doubt}`) : failure;
}

function applyLines(state: ConfState, path: string, lines: readonly string[]): Failure | undefined {
  for (const [index, line] of lines.entries()) {
    const failure = applyLine(state, line.trim());
    if (failure)
      return { ...failure, text: `${path}, line ${index + 1}: ${failure.text.trimEnd()}` };
  }
  return undefined;
}

/** Applies a properties file to `state`, wholly or not at all. */
export function loadProperties(state: ConfState, path: string): Failure | undefined {
  let lines: string[];
  try {
    lines = readText(path).split(/\r\n|\r|\n/);
  } catch (error) {
    return invalid(`Cannot read ${path}: ${(error as Error).message}`);
  }
  // A trial on a copy comes first, so that a bad line changes nothing.
  return applyLines(state.copy(), path, lines) ?? applyLines(state, path, lines);
}
