import { CLIENT_PROPERTIES, NETWORK_PROPERTIES, PRODUCER_PROPERTIES } from './producer-properties';
import type { Property, PropertyTable, Settings } from './property';
import { SECURITY_PROPERTIES } from './security-properties';
import { SPOOL_PROPERTIES } from './spool-properties';
import { TOPIC_PROPERTIES } from './topic-properties';
import { UNUSED_PROPERTIES } from './unused-properties';

const GLOBAL_PROPERTIES = {
  ...PRODUCER_PROPERTIES,
  ...SPOOL_PROPERTIES,
  ...NETWORK_PROPERTIES,
  ...CLIENT_PROPERTIES,
  ...SECURITY_PROPERTIES,
  ...UNUSED_PROPERTIES,
};

/** Every global property's value, by canonical name. */
export type GlobalSettings = Settings<typeof GLOBAL_PROPERTIES>;

/** Every topic property's value, by canonical name. */
export type TopicSettings = Settings<typeof TOPIC_PROPERTIES>;

/** A property with its canonical name. */
export interface NamedProperty extends Property {
  readonly name: string;
}

/** The properties that one kind of conf takes. */
export class Scope {
  readonly properties: readonly NamedProperty[];
  readonly #byName = new Map<string, NamedProperty>();

  constructor(table: PropertyTable) {
    this.properties = Object.entries(table).map(([name, property]) => ({ name, ...property }));
    for (const property of this.properties) {
      for (const name of [property.name, ...(property.aliases ?? [])])
        this.#byName.set(name, property);
    }
  }

  /** Looks a property up by its name or an alias. */
  find(name: string): NamedProperty | undefined {
    return this.#byName.get(name);
  }
}

/** The properties of `rd_kafka_conf_t`. */
export const GLOBAL_SCOPE = new Scope(GLOBAL_PROPERTIES);

/** The properties of `rd_kafka_topic_conf_t`. */
export const TOPIC_SCOPE = new Scope(TOPIC_PROPERTIES);
