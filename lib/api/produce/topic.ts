import { inspect } from 'node:util';
import type { Topic } from '../../client/topics';
import { addon } from '../../binding/addon';
import { checkInt32, checkStringOrNull, usedAfterDestroy, wrongType } from '../../base/arguments';
import { EINVAL } from '../../base/errno';
import { RD_KAFKA_RESP_ERR__INVALID_ARG } from '../../base/error-codes';
import { clientOf, type rd_kafka_t } from '../../base/handle';
import { setLastError } from '../../base/last-error';
import type { rd_kafka_topic_conf_t } from '../conf/topic-conf';

/** A topic of one producer. */
export class rd_kafka_topic_t {
  readonly #topic: Topic;

  /** @internal */
  constructor(topic: Topic) {
    this.#topic = topic;
  }

  /** @internal Checks a topic argument, which may have been destroyed. */
  static unwrap(call: string, rkt: unknown): Topic {
    // Cheaper than `#topic in rkt`, which V8 does not inline.
    try {
      return (rkt as rd_kafka_topic_t).#topic;
    } catch {
      throw wrongType(call, 'rkt', 'an rd_kafka_topic_t', rkt);
    }
  }

  /** The same as `rd_kafka_topic_destroy`. */
  [Symbol.dispose](): void {
    rd_kafka_topic_destroy(this);
  }

  /** The topic's name. */
  toJSON(): string {
    return this.#topic.name;
  }

  /** @internal */
  [inspect.custom](): string {
    return `rd_kafka_topic_t(${this.#topic.name})`;
  }
}

/** @internal Checks a topic argument. As in C, a report's topic is usable during its callback. */
export function topicOf(call: string, rkt: unknown): Topic {
  const topic = rd_kafka_topic_t.unwrap(call, rkt);
  if (topic.client.destroyed) throw usedAfterDestroy(call, "rkt's producer");
  if (topic.isDestroyed && !topic.client.isInCallback) throw usedAfterDestroy(call, 'rkt');
  return topic;
}

/**
 * Opens a topic, with the producer's default topic conf if `conf` is null. A name that is already
 * open gives the same handle, with its first conf, and needs one more destroy.
 *
 * Returns null with errno `EINVAL` for a null name, one over 512 bytes, or a conf that conflicts
 * with the producer's. The cause is logged.
 */
export function rd_kafka_topic_new(
  rk: rd_kafka_t,
  topic: string | null,
  conf: rd_kafka_topic_conf_t | null,
): rd_kafka_topic_t | null {
  const call = 'rd_kafka_topic_new';
  const client = clientOf(call, rk);
  const name = checkStringOrNull(call, 'topic', topic);
  const opened = name === null ? null : client.topics.open(name, conf);
  if (opened) return opened.handle;
  setLastError(RD_KAFKA_RESP_ERR__INVALID_ARG, EINVAL);
  return null;
}

/** Ends one use of a topic. Its queued messages are still sent and reported. */
export function rd_kafka_topic_destroy(rkt: rd_kafka_topic_t): void {
  const topic = rd_kafka_topic_t.unwrap('rd_kafka_topic_destroy', rkt);
  if (!topic.client.destroyed) topic.client.topics.close(topic);
}

/** The topic's name, also after destroy. */
export function rd_kafka_topic_name(rkt: rd_kafka_topic_t): string {
  return rd_kafka_topic_t.unwrap('rd_kafka_topic_name', rkt).name;
}

/** What `rd_kafka_topic_conf_set_opaque` set, also after destroy. */
export function rd_kafka_topic_opaque(rkt: rd_kafka_topic_t): unknown {
  return rd_kafka_topic_t.unwrap('rd_kafka_topic_opaque', rkt).opaque;
}

/** 1 if the partition has a leader. Meant for partitioners. */
export function rd_kafka_topic_partition_available(
  rkt: rd_kafka_topic_t,
  partition: number,
): 0 | 1 {
  const call = 'rd_kafka_topic_partition_available';
  const { client, index } = topicOf(call, rkt);
  checkInt32(call, 'partition', partition);
  return addon.partitionAvailable(client.port, index, partition) ? 1 : 0;
}
