import type { ConfCallbacks, PartitionerCallback } from '../../base/callbacks/callbacks';
import { type Failure, invalid, RD_KAFKA_CONF_UNKNOWN } from './access';
import { GLOBAL_SCOPE, TOPIC_SCOPE } from '../properties/scope';
import { isRefusedName, unknownName } from './unknown-name';
import { Values } from './values';

/** What an `rd_kafka_topic_conf_t` holds. */
export class TopicConfState {
  values = new Values(TOPIC_SCOPE);
  opaque: unknown = null;
  partitioner: PartitionerCallback | null = null;

  /** Sets a topic property, whose name may start with `topic.`. */
  set(name: string, text: string | null): Failure | undefined {
    const property = TOPIC_SCOPE.find(name.replace(/^topic\./, ''));
    if (!property) return { result: RD_KAFKA_CONF_UNKNOWN, text: unknownName(name) };
    return invalid(this.values.set(property, text));
  }

  /** A copy without the properties whose names start with one of `prefixes`. */
  copy(prefixes: readonly string[] = []): TopicConfState {
    const copy = new TopicConfState();
    copy.values = this.values.copy(prefixes);
    if (isKept('opaque', prefixes)) copy.opaque = this.opaque;
    if (isKept('partitioner_cb', prefixes)) copy.partitioner = this.partitioner;
    return copy;
  }

  /** The names of what is set here and not in `replacement`. */
  lostTo(replacement: TopicConfState): string[] {
    const kept = replacement.values.names();
    const lost = this.values.names().filter((name) => !kept.includes(name));
    return this.partitioner && !replacement.partitioner ? [...lost, 'partitioner_cb'] : lost;
  }
}

/** PEM text from `rd_kafka_conf_set_ssl_cert`, by property. The key is not encrypted. */
export type Certificates = Readonly<
  Partial<Record<'ssl_ca' | 'ssl_certificate' | 'ssl_key', string>>
>;

/** What an `rd_kafka_conf_t` holds. */
export class ConfState {
  values = new Values(GLOBAL_SCOPE);
  opaque: unknown = null;
  callbacks: ConfCallbacks = {};
  certificates: Certificates = {};
  defaultTopic: TopicConfState | null = null;
  /** Topic properties that were set and then lost to `rd_kafka_conf_set_default_topic_conf`. */
  discarded: readonly string[] = [];

  /** Sets a global property, or else one of the default topic conf. */
  set(name: string, text: string | null): Failure | undefined {
    const property = GLOBAL_SCOPE.find(name);
    if (property) return invalid(this.values.set(property, text));
    if (isRefusedName(name)) return invalid(unknownName(name));
    const topic = this.defaultTopic ?? new TopicConfState();
    const failure = topic.set(name, text);
    if (!failure) this.defaultTopic = topic;
    return failure;
  }

  /** A copy without the properties whose names start with one of `prefixes`. */
  copy(prefixes: readonly string[] = []): ConfState {
    const copy = new ConfState();
    copy.values = this.values.copy(prefixes);
    copy.callbacks = keptOf(this.callbacks, prefixes);
    copy.certificates = keptOf(this.certificates, prefixes);
    if (isKept('opaque', prefixes)) copy.opaque = this.opaque;
    if (isKept('default_topic_conf', prefixes)) {
      copy.defaultTopic = this.defaultTopic?.copy(prefixes) ?? null;
      copy.discarded = this.discarded;
    }
    return copy;
  }
}

function isKept(name: string, prefixes: readonly string[]): boolean {
  return !prefixes.some((prefix) => name.startsWith(prefix));
}

function keptOf(byName: object, prefixes: readonly string[]): object {
  return Object.fromEntries(Object.entries(byName).filter(([name]) => isKept(name, prefixes)));
}
