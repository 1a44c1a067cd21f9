import { setTimeout as sleep } from 'node:timers/promises';
import * as k from '../../../index';
import type { Channel } from '../../../channel/channel';
import { lookUpPartitions, lookUpPartitionsSync } from '../../../channel/partitions';
import { Pending } from '../../../channel/pending';
import type { ProducerContext } from '../context';
import { KafkaJSNonRetriableError } from '../errors/classes';
import { afterRetries, errorOf, nonRetriable } from '../errors/from-codes';
import type { PartitionMetadata } from '../messages/partitioners';
import type { TopicSettings } from '../messages/records';

function metadataOf(partition: k.rd_kafka_metadata_partition_t): PartitionMetadata {
  const { err, id, leader, replicas, isrs } = partition;
  return { partitionErrorCode: err, partitionId: id, leader, replicas, isr: isrs };
}

function areSame(one: TopicSettings, other: TopicSettings): boolean {
  return (Object.keys(one) as (keyof TopicSettings)[]).every((name) => one[name] === other[name]);
}

/** @internal One topic: its handle, opened with a call's settings, and its partitions. */
export class Topic {
  rkt: k.rd_kafka_topic_t;
  /** Empty while they are not known. */
  partitions: PartitionMetadata[] = [];
  /** Whether any call has got as far as placing its messages. */
  isInUse = false;
  /** The calls whose messages await their reports. */
  readonly calls = new Pending();
  /** Resolves when the last call that had to wait has queued its messages, or failed. */
  lastTurn: Promise<void> | undefined;
  #settings: TopicSettings;
  #staleAt = -Infinity;
  #isRefreshing = false;
  #lastFailure: { readonly at: number; readonly error: unknown } | undefined;

  constructor(
    private readonly channel: Channel,
    private readonly context: ProducerContext,
    readonly name: string,
    settings: TopicSettings,
  ) {
    this.#settings = settings;
    this.rkt = this.#open();
  }

  /** Whether a call can queue its messages now. If so, the topic has been given its settings. */
  prepareAtOnce(settings: TopicSettings): boolean {
    if (this.lastTurn || !this.isInUse) return false;
    const isStale = performance.now() >= this.#staleAt;
    if (!this.channel.hasSpool) return !isStale && areSame(settings, this.#settings);
    // With a spool a call waits for no broker, or an outage would keep its messages off the disk.
    this.#use(settings);
    if (isStale && !this.#isRefreshing) void this.#refreshInBackground();
    return true;
  }

  /** One call at a time may do this, and must then queue its messages before the next does. */
  async prepare(settings: TopicSettings, calledAt: number): Promise<void> {
    // A topic keeps its properties for as long as it has messages.
    if (!areSame(settings, this.#settings) && !this.channel.hasSpool) await this.calls.settled();
    this.#use(settings);
    if (calledAt < this.#staleAt || (this.isInUse && this.channel.hasSpool)) return;
    // Calls that waited for one lookup share its failure, or each would wait out the retries anew.
    if (this.#lastFailure && calledAt < this.#lastFailure.at) throw this.#lastFailure.error;
    try {
      await this.#fetchPartitions();
      this.isInUse = true;
    } catch (error) {
      this.#lastFailure = { at: performance.now(), error };
      throw error;
    }
  }

  /** As `prepare`, for a process that is exiting: it blocks, and waits for no other call. */
  prepareSync(settings: TopicSettings): void {
    this.#use(settings);
    if (this.partitions.length > 0 || !this.context.placement.needsPartitions) return;
    if (this.#lastFailure) throw this.#lastFailure.error;
    const lookup = lookUpPartitionsSync(this.channel, this.rkt, this.#connectionTimeoutMs);
    if (!lookup.failure) return this.#learn(lookup.partitions);
    const error = errorOf(lookup.failure.code, lookup.failure.text);
    this.#lastFailure = { at: performance.now(), error };
    throw error;
  }

  /** Makes the next call ask for the partitions again. */
  markStale(): void {
    this.#staleAt = -Infinity;
  }

  close(): void {
    k.rd_kafka_topic_destroy(this.rkt);
  }

  get #connectionTimeoutMs(): number {
    return this.context.options.client.connectionTimeoutMs;
  }

  #open(): k.rd_kafka_topic_t {
    const conf = k.rd_kafka_default_topic_conf_dup(this.channel.rk);
    for (const [name, value] of Object.entries(this.#settings))
      k.rd_kafka_topic_conf_set(conf, name, String(value), null);
    const rkt = k.rd_kafka_topic_new(this.channel.rk, this.name, conf);
    if (rkt === null) throw new KafkaJSNonRetriableError(`Topic "${this.name}" cannot be opened`);
    return rkt;
  }

  #use(settings: TopicSettings): void {
    if (areSame(settings, this.#settings)) return;
    this.close();
    this.#settings = settings;
    this.rkt = this.#open();
  }

  #learn(partitions: readonly k.rd_kafka_metadata_partition_t[]): void {
    this.partitions = partitions.map(metadataOf);
    this.#staleAt = performance.now() + this.context.options.metadataMaxAgeMs;
  }

  async #refreshInBackground(): Promise<void> {
    this.#isRefreshing = true;
    const lookup = await lookUpPartitions(this.channel, this.rkt, this.#connectionTimeoutMs);
    this.#isRefreshing = false;
    if (!lookup.failure) this.#learn(lookup.partitions);
  }

  async #fetchPartitions(): Promise<void> {
    const { retry, callTimeoutMs } = this.context.options;
    const canDoWithout = this.channel.hasSpool && !this.context.placement.needsPartitions;
    const timeoutMs = canDoWithout ? this.#connectionTimeoutMs : callTimeoutMs;
    for (let retried = 0; ; retried++) {
      const lookup = await lookUpPartitions(this.channel, this.rkt, timeoutMs);
      if (!lookup.failure) return this.#learn(lookup.partitions);
      if (!lookup.isAnswered && canDoWithout) return;
      const error = errorOf(lookup.failure.code, lookup.failure.text);
      if (!lookup.isAnswered) throw afterRetries(error, retry);
      if (!error.retriable) throw nonRetriable(error);
      if (retried >= retry.retries) throw afterRetries(error, retry);
      await sleep(retry.waitMs(retried));
    }
  }
}
