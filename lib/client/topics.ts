import type { PartitionerCallback } from '../base/callbacks';
import { rd_kafka_topic_t } from '../api/produce/topic';
import type { rd_kafka_topic_conf_t } from '../api/conf/topic-conf';
import { type ResolvedTopicConf, resolveTopicConf } from '../conf/resolve';
import { addon } from '../binding/addon';
import type { Client } from './client';
import { LogLevel } from '../binding/layout';

/** librdkafka's limit. */
export const TOPIC_NAME_BYTES_MAX = 512;

/** What stands behind an `rd_kafka_topic_t`. A handle has one for each name. */
export class Topic {
  readonly handle: rd_kafka_topic_t = new rd_kafka_topic_t(this);
  opaque: unknown = null;
  partitioner: PartitionerCallback | null = null;
  /** Calls of `rd_kafka_topic_new` that no destroy has matched yet. */
  users = 0;
  /** Whether it was used by name, which keeps it open for as long as its producer. */
  isPinned = false;
  isDestroyed = false;

  constructor(
    readonly client: Client,
    readonly index: number,
    readonly name: string,
  ) {}

  get isOpen(): boolean {
    return this.users > 0 || this.isPinned;
  }
}

/** A handle's topics. */
export class Topics {
  readonly #byName = new Map<string, Topic>();
  readonly #byIndex = new Map<number, Topic>();

  constructor(private readonly client: Client) {}

  /** Adds a user to a topic. Null, with a log line, for a name or conf that cannot be used. */
  open(name: string, tconf: rd_kafka_topic_conf_t | null): Topic | null {
    const topic = this.#open(name, tconf);
    if (topic) {
      topic.users++;
      topic.isDestroyed = false;
    }
    return topic;
  }

  /** Removes a user. Queued messages are still sent. */
  close(topic: Topic): void {
    if (topic.users === 0) return;
    topic.isDestroyed = --topic.users === 0;
    if (!topic.isOpen) addon.closeTopic(this.client.port, topic.index);
  }

  /** The topic of a message that names it. */
  named(name: string): Topic | null {
    const known = this.#byName.get(name);
    if (known?.isPinned) return known;
    const topic = this.#open(name, null);
    if (topic) topic.isPinned = true;
    return topic;
  }

  /** The topic of a report, which only another handle may have opened. */
  at(index: number): Topic {
    return this.#byIndex.get(index) ?? this.#add(index, addon.topicName(this.client.port, index));
  }

  #add(index: number, name: string): Topic {
    const topic = new Topic(this.client, index, name);
    this.#byIndex.set(index, topic);
    this.#byName.set(name, topic);
    return topic;
  }

  #open(name: string, tconf: rd_kafka_topic_conf_t | null): Topic | null {
    const conf = this.#resolve(name, tconf);
    if (typeof conf === 'string') {
      this.client.log(LogLevel.Error, 'TOPICCONF', conf);
      return null;
    }
    let topic = this.#byName.get(name);
    let isApplied = false;
    if (!topic?.isOpen) {
      let index;
      [index, isApplied] = addon.openTopic(this.client.port, name, conf.settings);
      topic = this.#byIndex.get(index) ?? this.#add(index, name);
      topic.opaque = conf.opaque;
      topic.partitioner = conf.partitioner;
    }
    const ignored = `Topic "${name}" is in use, so it keeps the properties that it was opened with`;
    const notes = isApplied || tconf === null ? conf.notes : [ignored];
    for (const note of notes) this.client.log(LogLevel.Warning, 'CONFWARN', note);
    return topic;
  }

  #resolve(name: string, tconf: rd_kafka_topic_conf_t | null): ResolvedTopicConf | string {
    const conf = resolveTopicConf(this.client.conf, tconf);
    if (Buffer.byteLength(name) > TOPIC_NAME_BYTES_MAX)
      return `A topic's name may have at most ${TOPIC_NAME_BYTES_MAX} bytes`;
    return typeof conf === 'string' ? `Topic "${name}": ${conf}` : conf;
  }
}
