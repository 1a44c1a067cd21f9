import { INT32_MAX } from '../../../channel/properties';
import { checkInteger, checkObject } from '../../common/checks';

/** @internal KafkaJS takes a number as text too, as it comes from the environment. */
export function numberIn(value: unknown): unknown {
  return typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value.trim()) ? Number(value) : value;
}

/** @internal A time or a count. A fraction is rounded up, and more than `max` counts as `max`. */
export function checkAmount(name: string, given: unknown, min: number, max = INT32_MAX): number {
  const value = numberIn(given);
  const amount = typeof value === 'number' ? Math.ceil(Math.min(value, max)) : value;
  return checkInteger(name, amount, min, max);
}

/** @internal */
export function refused(option: string, reason: string): TypeError {
  return new TypeError(`"${option}" is not supported: ${reason}`);
}

/** @internal For an option of which only one value can be honoured. */
export function refuseUnless(
  option: string,
  value: unknown,
  only: string | number | boolean,
  reason: string,
): void {
  if (value != null && numberIn(value) !== only)
    throw new TypeError(`"${option}" can only be ${only}: ${reason}`);
}

/** @internal Copies the options that are not undefined, which must be among the `known`. */
export function checkOptions(
  name: string,
  given: unknown,
  known: readonly string[],
): Record<string, unknown> {
  const defined = Object.entries(checkObject(name, given)).filter(
    ([, value]) => value !== undefined,
  );
  const unknown = defined.find(([option]) => !known.includes(option));
  if (unknown) throw new TypeError(`"${unknown[0]}" in ${name} is not supported`);
  return Object.fromEntries(defined);
}
