import type { Value } from '../properties/property';
import type { NamedProperty } from '../properties/scope';

/** A value, or what is wrong with its text. */
export type Parsed = { value: Value } | { error: string };

const INTEGER = /^([+-]?)(0x[\da-f]+|0[0-7]*|[1-9]\d*)$/i;
const FLOAT = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const QUOTED_LENGTH_MAX = 100;

/** Shows a caller's text in a message, on one line and at a bounded length. */
export function quote(text: string): string {
  return JSON.stringify(
    text.length > QUOTED_LENGTH_MAX ? `${text.slice(0, QUOTED_LENGTH_MAX)}...` : text,
  );
}

function expected(property: NamedProperty, what: string, text: string): Parsed {
  return { error: `Property "${property.name}" takes ${what}, not ${quote(text)}` };
}

// C's notation: 0x10 is 16 and 010 is 8.
function readInteger(text: string): number {
  const match = INTEGER.exec(text);
  if (!match) return NaN;
  const magnitude = /^0\d/.test(match[2]) ? parseInt(match[2], 8) : Number(match[2]);
  return match[1] === '-' ? 0 - magnitude : magnitude;
}

function readFloat(text: string): number {
  return FLOAT.test(text) ? Number(text) : NaN;
}

function parseNumber(property: NamedProperty, text: string): Parsed {
  const isFloat = property.type === 'float';
  const value = (isFloat ? readFloat : readInteger)(text.trim());
  if (Number.isNaN(value)) {
    const forms = [isFloat ? 'a number' : 'an integer', ...Object.keys(property.synonyms ?? {})];
    return expected(property, forms.join(' or '), text);
  }
  const [min, max] = property.range ?? [-Infinity, Infinity];
  if (value >= min && value <= max) return { value };
  // librdkafka ends this one message with a newline.
  return { error: `Property "${property.name}" must be within ${min}..${max}, not ${value}\n` };
}

function parseBoolean(property: NamedProperty, text: string): Parsed {
  if (/^(true|t|1)$/i.test(text)) return { value: true };
  if (/^(false|f|0)$/i.test(text)) return { value: false };
  return expected(property, 'true or false', text);
}

function parseChoice(property: NamedProperty, text: string): Parsed {
  const choices = property.choices ?? [];
  const value = choices.find((choice) => choice.toLowerCase() === text.trim().toLowerCase());
  return value ? { value } : expected(property, `one of ${choices.join(', ')}`, text);
}

function parseFlags(property: NamedProperty, text: string, current: string): Parsed {
  const choices = property.choices ?? [];
  if (text === '') return expected(property, `any of ${choices.join(', ')}`, text);
  const chosen = new Set(current.split(','));
  for (const item of text.split(',')) {
    const word = item.trim().toLowerCase();
    if (word === '') continue;
    const flag = word.replace(/^[+-]/, '');
    if (!choices.includes(flag)) return expected(property, `any of ${choices.join(', ')}`, item);
    const affected = flag === 'all' ? choices : [flag];
    if (word.startsWith('-')) [...affected, 'all'].forEach((each) => chosen.delete(each));
    else affected.forEach((each) => chosen.add(each));
  }
  return { value: choices.filter((choice) => chosen.has(choice)).join(',') };
}

function parseString(property: NamedProperty, text: string): Parsed {
  const { name, bytesMax = Infinity } = property;
  // Only ASCII white space goes, as in C: any other character may start a password.
  const value = text.replace(/^[ \t-\r]+/, '');
  if (value.includes('\0')) return { error: `Property "${name}" cannot hold a NUL character` };
  if (Buffer.byteLength(value) > bytesMax)
    return { error: `Property "${name}" takes at most ${bytesMax} bytes` };
  return { value: value || property.default };
}

/** Reads a property's text. Flags are added to `current`. */
export function parseValue(property: NamedProperty, given: string, current: Value): Parsed {
  const synonym = Object.entries(property.synonyms ?? {}).find(
    ([word]) => word === given.trim().toLowerCase(),
  );
  const text = synonym?.[1] ?? given;
  switch (property.type) {
    case 'string':
      return parseString(property, text);
    case 'integer':
    case 'float':
      return parseNumber(property, text);
    case 'boolean':
      return parseBoolean(property, text);
    case 'choice':
      return parseChoice(property, text);
    case 'flags':
      return parseFlags(property, text, String(current));
    case 'pointer':
      return { error: `Property "${property.name}" is not text. ${property.description}` };
  }
}
