import { features } from '../../binding/addon';
import { parseValue } from './parse-value';
import { supportOf, type Value } from '../properties/property';
import type { NamedProperty, Scope } from '../properties/scope';

const CODEC_PACKAGES = new Map([
  ['gzip', 'libdeflate-dev'],
  ['snappy', 'libsnappy-dev'],
  ['lz4', 'liblz4-dev'],
  ['zstd', 'libzstd-dev'],
]);

function missingFeature(property: NamedProperty, value: Value): string | undefined {
  const needsFeatures =
    property.name === 'builtin.features' ||
    (property.name === 'compression.codec' && CODEC_PACKAGES.has(String(value)));
  if (!needsFeatures) return undefined;
  const missing = String(value)
    .split(',')
    .find((name) => name !== '' && !features().includes(name));
  if (missing === undefined) return undefined;
  const codecPackage = CODEC_PACKAGES.get(missing);
  const remedy = codecPackage ? `; install ${codecPackage} and rebuild rdkafka-shim` : '';
  return `Property "${property.name}" is refused: this build has no ${missing}${remedy}`;
}

function refusal(property: NamedProperty, value: Value): string | undefined {
  const support = supportOf(property, value);
  if (support.level !== 'refused') return undefined;
  const which = support === property.support ? '' : ` set to ${value}`;
  return `Property "${property.name}"${which} is refused: ${support.reason}`;
}

/** The properties that were set on one conf. They are private, so inspection shows no secret. */
export class Values {
  readonly #set = new Map<string, Value>();

  constructor(readonly scope: Scope) {}

  /** Sets a property from text, or says why not and keeps the old value. */
  set(property: NamedProperty, text: string | null): string | undefined {
    const parsed = parseValue(property, text ?? '', this.#set.get(property.name) ?? '');
    if ('error' in parsed) return refusal(property, '') ?? parsed.error;
    // An empty value, as a template leaves it, asks for nothing that could be refused.
    if (parsed.value === '' && refusal(property, '')) return undefined;
    const error = refusal(property, parsed.value) ?? missingFeature(property, parsed.value);
    if (error !== undefined) return error;
    // Empty text restores a default, which the caller has then not chosen.
    if (!text && property.type === 'string' && parsed.value !== '') this.#set.delete(property.name);
    else this.#set.set(property.name, parsed.value);
    return undefined;
  }

  /** Takes values that need no checking. One that changes nothing does not count as set. */
  adopt(settings: Readonly<Record<string, Value>>): void {
    for (const property of this.scope.properties) {
      const { name } = property;
      if (name in settings && settings[name] !== this.get(property))
        this.#set.set(name, settings[name]);
    }
  }

  /** The value that was set, or else the default. */
  get(property: NamedProperty): Value {
    if (property.name === 'builtin.features') return features().join(',');
    return this.#set.get(property.name) ?? property.default;
  }

  /** The value as `rd_kafka_conf_get` gives it; nothing for a pointer or an empty string. */
  text(property: NamedProperty): string | undefined {
    const text = String(this.get(property));
    const isAbsent = property.type === 'pointer' || (text === '' && !property.readsEmpty);
    return isAbsent ? undefined : text;
  }

  /** The canonical names of the properties that were set. */
  names(): string[] {
    return [...this.#set.keys()];
  }

  /** Whether the same properties were set, to the same values. */
  equals(other: Values): boolean {
    if (this.#set.size !== other.#set.size) return false;
    for (const [name, value] of this.#set) {
      if (other.#set.get(name) !== value) return false;
    }
    return true;
  }

  /** A copy without the properties whose names start with one of `prefixes`. */
  copy(prefixes: readonly string[] = []): Values {
    const copy = new Values(this.scope);
    for (const [name, value] of this.#set) {
      if (!prefixes.some((prefix) => name.startsWith(prefix))) copy.#set.set(name, value);
    }
    return copy;
  }

  /** Every property's value, by canonical name. */
  settings(): Record<string, Value> {
    const settable = this.scope.properties.filter((property) => property.type !== 'pointer');
    return Object.fromEntries(settable.map((property) => [property.name, this.get(property)]));
  }

  /** Names and values in turn. */
  dump(): string[] {
    return this.scope.properties.flatMap((property) => {
      const text = this.text(property);
      return text === undefined ? [] : [property.name, text];
    });
  }

  /** What was set, with secrets hidden. */
  redacted(): Record<string, Value> {
    return Object.fromEntries(
      [...this.#set].map(([name, value]) => [
        name,
        this.scope.find(name)?.secret ? '[redacted]' : value,
      ]),
    );
  }

  /** A warning for each property that was set and has no effect. */
  notes(): string[] {
    return this.scope.properties.flatMap((property) => {
      const value = this.#set.get(property.name);
      const support = value === undefined ? undefined : supportOf(property, value);
      return support?.level === 'noted'
        ? [`Property "${property.name}" has no effect: ${support.reason}`]
        : [];
    });
  }
}
