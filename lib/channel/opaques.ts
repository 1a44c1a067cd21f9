// A spool stores a message's numeric opaque, and gives it to the next producer. So a channel's
// opaques have two parts: which channel sent the message, and one number about the message.
import { nodeCrypto } from '../base/builtins';
import * as k from '../index';
import { INT32_MAX, readProperty } from './properties';

// The two parts fill the 53 bits of a safe integer.
const NUMBERS_PER_CHANNEL = 2 ** 35;
const CHANNELS = 2 ** 18;

/** The number of an awaited message that has no partition hash. */
export const NO_HASH = INT32_MAX + 1;

type PartitionerName = Extract<keyof typeof k, `rd_kafka_msg_partitioner_${string}`>;

/** One channel's range of opaques. */
export class Opaques {
  readonly #first = nodeCrypto().randomInt(1, CHANNELS) * NUMBERS_PER_CHANNEL;

  of(number: number): number {
    return this.#first + number;
  }

  /** The number in an opaque of this range. Null for the opaque of another producer's message. */
  numberIn(opaque: unknown): number | null {
    if (typeof opaque !== 'number') return null;
    const number = opaque - this.#first;
    return number >= 0 && number < NUMBERS_PER_CHANNEL ? number : null;
  }
}

/**
 * Makes the conf's topics place a message by the hash in its opaque, and by the `partitioner`
 * property if it has none. The callback is in the default topic conf, so that it also places what
 * an earlier producer left in the spool. The conf must have set a topic property.
 */
export function placeByHash(conf: k.rd_kafka_conf_t): void {
  const byKey =
    k[`rd_kafka_msg_partitioner_${readProperty(conf, 'partitioner')}` as PartitionerName];
  const topicConf = k.rd_kafka_conf_get_default_topic_conf(conf);
  if (topicConf === null) throw new TypeError('The conf has no default topic conf');
  k.rd_kafka_topic_conf_set_partitioner_cb(topicConf, (rkt, key, keylen, count, _topic, opaque) => {
    const isFromChannel = typeof opaque === 'number' && opaque >= NUMBERS_PER_CHANNEL;
    const hash = isFromChannel ? opaque % NUMBERS_PER_CHANNEL : NO_HASH;
    return hash < NO_HASH ? hash % count : byKey(rkt, key, keylen, count);
  });
}
