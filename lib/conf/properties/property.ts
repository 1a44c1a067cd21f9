// What a row of the property tables holds, and the shorthand that the tables are written in.

/** What setting a property does: it takes effect, is accepted with a logged note, or fails. */
export type Support =
  { readonly level: 'honoured' } | { readonly level: 'noted' | 'refused'; readonly reason: string };

/** The property takes effect. */
export const HONOURED: Support = { level: 'honoured' };

/** The property is harmless here. Never for a setting that protects data. */
export function noted(reason: string): Support {
  return { level: 'noted', reason };
}

/** Setting the property fails. */
export function refused(reason: string): Support {
  return { level: 'refused', reason };
}

/** A parsed value. A string that is not set is empty. */
export type Value = string | number | boolean;

/** One property. `flags` is a comma-separated set; a `pointer` cannot be set from text. */
export interface Property<V extends Value = Value> {
  readonly type: 'string' | 'integer' | 'float' | 'boolean' | 'choice' | 'flags' | 'pointer';
  readonly default: V;
  readonly description: string;
  readonly aliases?: readonly string[];
  readonly range?: readonly [min: number, max: number];
  readonly choices?: readonly string[];
  /** Words that stand for another value. */
  readonly synonyms?: Readonly<Record<string, string>>;
  readonly bytesMax?: number;
  readonly secret?: boolean;
  /** An empty value reads back as such, where other properties count as not set. */
  readonly readsEmpty?: boolean;
  /** Honoured if absent. */
  readonly support?: Support;
  /** Values, in lower case, whose support differs from the property's. */
  readonly supportByValue?: Readonly<Record<string, Support>>;
}

/** Properties by canonical name. */
export type PropertyTable = Readonly<Record<string, Property>>;

/** The value of every property of a table. */
export type Settings<T extends PropertyTable> = { -readonly [Name in keyof T]: T[Name]['default'] };

type Options = Omit<Partial<Property>, 'type' | 'default' | 'description'>;

/** The largest value of C's `int`. */
export const INT_MAX = 2147483647;

/** A free-form string. */
export function text(initial: string, description: string, options?: Options): Property<string> {
  return { type: 'string', default: initial, description, ...options };
}

/** A string that must never be shown. */
export function secret(description: string, options?: Options): Property<string> {
  return text('', description, { secret: true, ...options });
}

/** An integer within a range. */
export function integer(
  initial: number,
  range: [number, number],
  description: string,
  options?: Options,
): Property<number> {
  return { type: 'integer', default: initial, range, description, ...options };
}

/** A number that may have a fraction. */
export function float(
  initial: number,
  range: [number, number],
  description: string,
  options?: Options,
): Property<number> {
  return { type: 'float', default: initial, range, description, ...options };
}

/** True or false. */
export function bool(initial: boolean, description: string, options?: Options): Property<boolean> {
  return { type: 'boolean', default: initial, description, ...options };
}

/** One of a list of words. */
export function choice<const C extends string>(
  initial: NoInfer<C>,
  choices: readonly C[],
  description: string,
  options?: Options,
): Property<C> {
  return { type: 'choice', default: initial, choices, description, ...options };
}

/** Any number of a list of words. */
export function flags(choices: readonly string[], description: string): Property<string> {
  return { type: 'flags', default: '', choices, description, readsEmpty: true };
}

/** A callback or object, which only its own function can set. */
export function pointer(setter: string): Property<string> {
  return hook(`Set with \`${setter}\`.`);
}

/** A callback or object that text cannot set, and that may have no setter here. */
export function hook(description: string, options?: Options): Property<string> {
  return { type: 'pointer', default: '', description, ...options };
}

/** Gives `support` to each property of a table that states none of its own. */
export function withSupport<T extends PropertyTable>(support: Support, table: T): T {
  const rows = Object.entries(table).map(([name, property]) => [name, { support, ...property }]);
  return Object.fromEntries(rows) as T;
}

/** The support of a property when it holds `value`. */
export function supportOf(property: Property, value: Value): Support {
  const byValue = property.supportByValue ?? {};
  const key = String(value).toLowerCase();
  return Object.hasOwn(byValue, key) ? byValue[key] : (property.support ?? HONOURED);
}
