import type { PartitionerCallback } from '../base/callbacks/callbacks';
import { LogLevel } from '../base/logs/log-level';
import { rd_kafka_topic_t, type TopicState } from '../base/handles/topic-handle';
import { addon } from '../binding/addon';
import type { RingTopic } from '../binding/ring';
import type { rd_kafka_topic_conf_t } from '../conf/state/conf-handles';
import { type ResolvedTopicConf, resolveTopicConf } from '../conf/resolve/resolve';
import type { HandleBase } from './handle-base';

/** librdkafka's limit. */
export const TOPIC_NAME_BYTES_MAX = 512;

// Up to this many topics, closed topics are kept without asking whether the core has freed them.
const KEPT_MIN = 256;

const NOT_APPLIED = -1;
const NO_INDEX = -1;

/** What stands behind an `rd_kafka_topic_t`. A handle has one `Topic` for each name. */
export class Topic<Owner extends HandleBase = HandleBase> implements TopicState, RingTopic {
  readonly handle: rd_kafka_topic_t = new rd_kafka_topic_t(this);
  opaque: unknown = null;
  partitioner: PartitionerCallback | null = null;
  /** The last conf that the core took. Null for a topic that only another handle has opened. */
  conf: ResolvedTopicConf | null = null;
  /** Calls of `rd_kafka_topic_new` that no destroy has matched yet. */
  users = 0;
  /**
   * Whether a message has named the topic, which keeps the topic open for as long as its producer.
   */
  isPinned = false;
  isDestroyed = false;
  checkedAt = 0;
  partitionCount = 0;
  // The core's revision of the settings in `conf`.
  #revision = NOT_APPLIED;
  #waitingSends = 0;
  #isKeptOpenForSends = false;

  /** The core may free a closed topic, which then gets another index when it is opened again. */
  constructor(
    readonly client: Owner,
    public index: number,
    readonly name: string,
  ) {}

  get isOpen(): boolean {
    return this.users > 0 || this.isPinned;
  }

  /** Adds a user. */
  open(): void {
    this.isDestroyed = false;
    if (this.users++ === 0 && this.isPinned) this.#countByName(-1);
  }

  /**
   * Keeps the topic open for the messages that name it. Unlike `open`, this does not let the broker
   * create the topic.
   */
  pin(): void {
    this.isPinned = true;
    if (this.users === 0) this.#countByName(1);
  }

  #countByName(change: 1 | -1): void {
    addon.countUserByName(this.client.port, this.index, change);
  }

  /** Removes a user. Queued messages are still sent. */
  close(): void {
    if (this.users === 0 || this.client.destroyed) return;
    this.isDestroyed = --this.users === 0;
    if (this.users > 0) return;
    if (this.isPinned) this.#countByName(1);
    else this.release();
  }

  /** Lets the core free the topic, after which no lease may cover the topic. */
  release(): void {
    // A negative number matches no revision, and lets `reopen` restore the old one.
    this.checkedAt = -Math.abs(this.checkedAt) | 0;
    // Sends that wait for room are not in the core yet, but their topic must keep its settings.
    if (this.#waitingSends > 0 && !this.#isKeptOpenForSends) this.#isKeptOpenForSends = true;
    else addon.closeTopic(this.client.port, this.index);
  }

  /** Counts an awaited send that begins, or ends, its wait for room. */
  countWaitingSend(change: 1 | -1): void {
    this.#waitingSends += change;
    if (this.#waitingSends > 0 || !this.#isKeptOpenForSends) return;
    this.#isKeptOpenForSends = false;
    if (!this.client.destroyed) addon.closeTopic(this.client.port, this.index);
  }

  /** Notes what `openTopic` answered. False if the core has kept other settings. */
  noteOpened(conf: ResolvedTopicConf, revision: number): boolean {
    this.#revision = revision;
    if (revision !== NOT_APPLIED) this.conf = conf;
    return revision !== NOT_APPLIED;
  }

  /** Undoes `release`, if the core still has the topic with these very settings. */
  reopen(conf: ResolvedTopicConf): boolean {
    if (conf.settings !== this.conf?.settings) return false;
    if (!addon.reopenTopic(this.client.port, this.index, this.#revision)) return false;
    this.conf = conf;
    this.checkedAt = Math.abs(this.checkedAt);
    return true;
  }
}

/** A handle's topics. */
export class Topics<Owner extends HandleBase = HandleBase> {
  readonly #byName = new Map<string, Topic<Owner>>();
  readonly #byIndex = new Map<number, Topic<Owner>>();
  #pruneAt = KEPT_MIN;
  #resolvedDefault: ResolvedTopicConf | null = null;

  constructor(private readonly client: Owner) {}

  /** Adds a user to a topic. Null, with a log line, for a name or conf that cannot be used. */
  open(name: string, tconf: rd_kafka_topic_conf_t | null): Topic<Owner> | null {
    const topic = this.#open(name, tconf, false);
    topic?.open();
    return topic;
  }

  /** The topic of a message that names it. */
  named(name: string): Topic<Owner> | null {
    const known = this.#byName.get(name);
    if (known?.isPinned) return known;
    const topic = this.#open(name, null, true);
    topic?.pin();
    return topic;
  }

  /** Closes the caller's topics, for a handle that ends before its producer. */
  closeAll(): void {
    for (const topic of this.#byName.values()) while (topic.users > 0) topic.close();
  }

  /** The topic of a report, which only another handle may have opened. */
  at(index: number): Topic<Owner> {
    return (
      this.#byIndex.get(index) ??
      this.#register(index, addon.topicName(this.client.port, index) ?? '')
    );
  }

  /** The topics that the program has open. */
  opened(): Topic<Owner>[] {
    return [...this.#byName.values()].filter((topic) => topic.isOpen);
  }

  /** The topic of a message from an adopted part of the spool. The core may not know the topic. */
  forAdopted(name: string): Topic<Owner> {
    return this.#byName.get(name) ?? this.#make(NO_INDEX, name);
  }

  /** Has the core keep a closed topic, for one more message, until its `release`. */
  openForOneMessage(topic: Topic): void {
    const conf = topic.conf ?? this.#defaultConf;
    const [index, revision] = addon.openTopic(this.client.port, topic.name, conf.settings, true);
    topic.index = index;
    topic.noteOpened(conf, revision);
    this.#register(index, topic.name, topic as Topic<Owner>);
  }

  // The cast is safe: a conflict in the default conf would have failed `rd_kafka_new`.
  get #defaultConf(): ResolvedTopicConf {
    return (this.#resolvedDefault ??= resolveTopicConf(
      this.client.conf,
      null,
    ) as ResolvedTopicConf);
  }

  #register(index: number, name: string, reopened?: Topic<Owner>): Topic<Owner> {
    if (this.#byIndex.size >= this.#pruneAt) this.#prune();
    const topic = this.#byName.get(name) ?? reopened ?? this.#make(index, name);
    topic.index = index;
    this.#byIndex.set(index, topic);
    this.#byName.set(name, topic);
    return topic;
  }

  // A spool's messages may need a partitioner before the program has opened their topic.
  #make(index: number, name: string): Topic<Owner> {
    const topic = new Topic(this.client, index, name);
    topic.partitioner = this.#defaultConf.partitioner;
    return topic;
  }

  // The core keeps a topic for as long as a report may name it.
  #prune(): void {
    for (const [index, topic] of this.#byIndex) {
      const isCurrent = topic.index === index;
      if (isCurrent && (topic.isOpen || addon.topicName(this.client.port, index) !== null))
        continue;
      this.#byIndex.delete(index);
      if (isCurrent) this.#byName.delete(topic.name);
    }
    this.#pruneAt = KEPT_MIN + 1.25 * this.#byIndex.size;
  }

  #open(
    name: string,
    tconf: rd_kafka_topic_conf_t | null,
    isForMessage: boolean,
  ): Topic<Owner> | null {
    let topic = this.#byName.get(name);
    const conf = this.#resolve(name, tconf, topic);
    if (typeof conf === 'string') {
      this.client.log(LogLevel.Error, 'TOPICCONF', conf);
      return null;
    }
    let isApplied = false;
    if (!topic?.isOpen) {
      if (topic?.reopen(conf)) {
        isApplied = true;
      } else {
        const [index, revision] = addon.openTopic(
          this.client.port,
          name,
          conf.settings,
          isForMessage,
        );
        topic = this.#register(index, name);
        isApplied = topic.noteOpened(conf, revision);
      }
      topic.opaque = conf.opaque;
      topic.partitioner = conf.partitioner;
    } else if (tconf !== null) {
      // The core takes the conf's acks if they are stronger than the topic's.
      addon.openTopic(this.client.port, name, conf.settings, false);
      addon.closeTopic(this.client.port, topic.index);
    }
    const notes =
      isApplied || tconf === null
        ? conf.notes
        : [`Topic "${name}" is in use, so it keeps its properties, and takes only stronger acks`];
    for (const note of notes) this.client.log(LogLevel.Warning, 'CONFWARN', note);
    return topic;
  }

  #resolve(
    name: string,
    tconf: rd_kafka_topic_conf_t | null,
    known: Topic | undefined,
  ): ResolvedTopicConf | string {
    const conf =
      tconf === null ? this.#defaultConf : resolveTopicConf(this.client.conf, tconf, known?.conf);
    if (!known && Buffer.byteLength(name) > TOPIC_NAME_BYTES_MAX)
      return `A topic's name may have at most ${TOPIC_NAME_BYTES_MAX} bytes`;
    return typeof conf === 'string' ? `Topic "${name}": ${conf}` : conf;
  }
}
