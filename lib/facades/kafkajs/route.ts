import { setTimeout as sleep } from 'node:timers/promises';
import * as k from '../../index';
import { Tally } from '../common/tally';
import { KafkaJSNonRetriableError } from './errors';
import { afterRetries, errorOf, nonRetriable } from './failures';
import type { ProducerOptions } from './options';
import type { PartitionMetadata } from './partitioners';
import type { TopicSettings } from './records';

function metadataOf(partition: k.rd_kafka_metadata_partition_t): PartitionMetadata {
  const { err, id, leader, replicas, isrs } = partition;
  return { partitionErrorCode: err, partitionId: id, leader, replicas, isr: isrs };
}

function areSame(one: TopicSettings, other: TopicSettings): boolean {
  return (Object.keys(one) as (keyof TopicSettings)[]).every((name) => one[name] === other[name]);
}

/** @internal The way to one topic: its handle, opened with a call's settings, and its partitions. */
export class Route {
  rkt: k.rd_kafka_topic_t;
  partitions: PartitionMetadata[] = [];
  /** The calls whose messages await their reports. */
  readonly unsettled = new Tally();
  /** Resolves when the last call that had to wait has queued its messages, or failed. */
  lastTurn: Promise<void> | undefined;
  #settings: TopicSettings;
  #staleAt = -Infinity;
  #lastFailure: { readonly at: number; readonly error: unknown } | undefined;

  constructor(
    private readonly rk: k.rd_kafka_t,
    private readonly options: ProducerOptions,
    readonly topic: string,
    settings: TopicSettings,
  ) {
    this.#settings = settings;
    this.rkt = this.#open();
  }

  /** Whether a call can queue its messages now. */
  isReadyFor(settings: TopicSettings): boolean {
    return !this.lastTurn && performance.now() < this.#staleAt && areSame(settings, this.#settings);
  }

  /** Makes the next call ask for the partitions again. */
  distrust(): void {
    this.#staleAt = -Infinity;
  }

  /** One call at a time may do this, and must then queue its messages before the next does. */
  async prepareFor(settings: TopicSettings, calledAt: number): Promise<void> {
    if (!areSame(settings, this.#settings)) {
      // A topic keeps its properties for as long as it has messages.
      await this.unsettled.settled();
      k.rd_kafka_topic_destroy(this.rkt);
      this.#settings = settings;
      this.rkt = this.#open();
    }
    if (calledAt < this.#staleAt) return;
    // Calls that waited for one look share its failure, or each would wait out the retries anew.
    if (this.#lastFailure && calledAt < this.#lastFailure.at) throw this.#lastFailure.error;
    try {
      this.partitions = await this.#fetchPartitions();
    } catch (error) {
      this.#lastFailure = { at: performance.now(), error };
      throw error;
    }
    this.#staleAt = performance.now() + this.options.metadataMaxAgeMs;
  }

  close(): void {
    k.rd_kafka_topic_destroy(this.rkt);
  }

  #open(): k.rd_kafka_topic_t {
    const conf = k.rd_kafka_default_topic_conf_dup(this.rk);
    for (const [name, value] of Object.entries(this.#settings))
      k.rd_kafka_topic_conf_set(conf, name, String(value), null);
    const rkt = k.rd_kafka_topic_new(this.rk, this.topic, conf);
    if (rkt === null) throw new KafkaJSNonRetriableError(`Topic "${this.topic}" cannot be opened`);
    return rkt;
  }

  async #fetchPartitions(): Promise<PartitionMetadata[]> {
    const { retry, patienceMs } = this.options;
    for (let retried = 0; ; retried++) {
      const answer = k.cell<k.rd_kafka_metadata_t>();
      const unanswered = await k.rd_kafka_metadata_async(this.rk, 0, this.rkt, answer, patienceMs);
      const found = answer.value?.topics.at(0);
      if (found?.err === 0 && found.partition_cnt > 0) return found.partitions.map(metadataOf);
      const code = unanswered || found?.err || k.RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
      const text = `The partitions of "${this.topic}" are not known: ${k.rd_kafka_err2str(code)}`;
      const error = errorOf(code, text);
      if (unanswered) throw afterRetries(error, retry);
      if (!error.retriable) throw nonRetriable(error);
      if (retried >= retry.retries) throw afterRetries(error, retry);
      await sleep(retry.waitMs(retried));
    }
  }
}
