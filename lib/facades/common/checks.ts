// Checks of options and records. No error quotes a string that was given, as it may be a secret.
import { isUint8Array } from 'node:util/types';
import type { Data, Header } from '../../channel/message';
import { INT32_MAX } from '../../channel/properties';

/** Headers as name and value pairs, which may repeat a name, or as an object. */
export type Headers =
  Iterable<readonly [name: string, value: Data | null]> | Readonly<Record<string, Data | null>>;

function describe(value: unknown): string {
  if (value == null || typeof value === 'number' || typeof value === 'boolean')
    return String(value);
  if (value === '') return 'an empty string';
  if (Array.isArray(value)) return 'an array';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}

/** @internal */
export function invalid(name: string, wanted: string, value: unknown): TypeError {
  return new TypeError(`${name} must be ${wanted}, not ${describe(value)}`);
}

/** @internal Checks an object and, if `known` is given, that it has no other field. */
export function checkObject(
  name: string,
  value: unknown,
  known?: readonly string[],
): Record<string, unknown> {
  if (typeof value !== 'object' || value === null || Symbol.iterator in value)
    throw invalid(name, 'a plain object', value);
  const unknown = known && Object.keys(value).find((field) => !known.includes(field));
  if (unknown !== undefined) throw new TypeError(`Unknown name "${unknown}" in ${name}`);
  return value as Record<string, unknown>;
}

/** @internal */
export function checkArray(name: string, value: unknown): unknown[] {
  if (!Array.isArray(value)) throw invalid(name, 'an array', value);
  // The caller cannot change the copy later. Holes are refused, as a huge sparse array would take
  // minutes to copy.
  return Array.from(value, (item: unknown, index) => {
    if (index in value) return item;
    throw new TypeError(`${name} has no element at index ${index}`);
  });
}

/** @internal A timeout in milliseconds, where -1 means no limit. */
export function checkTimeout(name: string, value: unknown): number {
  return checkInteger(name, value, -1) === -1 ? Infinity : (value as number);
}

/** @internal */
export function checkText(name: string, value: unknown): string {
  if (typeof value === 'string' && value !== '') return value;
  throw invalid(name, 'a string that is not empty', value);
}

/** @internal */
export function checkInteger(name: string, value: unknown, min: number, max = INT32_MAX): number {
  const wanted = () => `an integer from ${min} to ${max}`;
  if (typeof value !== 'number') throw invalid(name, wanted(), value);
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw new RangeError(`${name} must be ${wanted()}, not ${value}`);
}

/** @internal Gives the choice that `value` spells, in any letter case. */
export function checkChoice(name: string, value: unknown, choices: readonly string[]): string {
  const tidy = typeof value === 'string' ? value.trim().toLowerCase() : undefined;
  const choice = choices.find((each) => each.toLowerCase() === tidy);
  if (choice !== undefined) return choice;
  throw new TypeError(`${name} must be one of ${choices.join(', ')}`);
}

/** @internal */
export function checkFunction(name: string, value: unknown): void {
  if (typeof value !== 'function') throw invalid(name, 'a function', value);
}

/** @internal */
export function checkData(name: string, value: unknown): Data | null {
  if (value === null || typeof value === 'string' || isUint8Array(value)) return value;
  throw invalid(name, 'a Uint8Array, a string or null', value);
}

/** @internal */
export function checkTopic(name: string, value: unknown): string {
  const topic = checkText(name, value);
  if (/^(?!\.\.?$)[\w.-]{1,249}$/.test(topic)) return topic;
  throw new TypeError(`${name} must be a topic's name: up to 249 letters, digits, ".", "_" or "-"`);
}

/** @internal */
export function checkHeaders(name: string, value: unknown): Header[] {
  if (value == null) return [];
  if (typeof value !== 'object') throw invalid(name, 'a list of pairs or an object', value);
  const pairs = Symbol.iterator in value ? (value as Iterable<unknown>) : Object.entries(value);
  return Array.from(pairs, (pair): Header => {
    if (!Array.isArray(pair) || pair.length !== 2 || typeof pair[0] !== 'string')
      throw invalid(`Each of ${name}`, 'a name and a value', pair);
    return [pair[0], checkData(`"${pair[0]}" in ${name}`, pair[1])];
  });
}
