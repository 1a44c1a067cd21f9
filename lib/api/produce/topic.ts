import { checkInt32, checkStringOrNull } from '../../base/calls/arguments';
import { EINVAL } from '../../base/errors/errno';
import { RD_KAFKA_RESP_ERR__INVALID_ARG } from '../../base/errors/error-codes';
import type { rd_kafka_t } from '../../base/handles/handle';
import { setLastError } from '../../base/errors/last-error';
import { rd_kafka_topic_t } from '../../base/handles/topic-handle';
import { addon } from '../../binding/addon';
import type { rd_kafka_topic_conf_t } from '../../conf/state/conf-handles';
import { clientOf, topicOf } from '../../client/client';

/**
 * Opens a topic, with the producer's default topic conf if `conf` is null. A name that is already
 * open gives the same handle, and needs one more destroy. While a topic is open or has messages, it
 * keeps its first conf, with a warning, except that it takes stronger `acks`.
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
  rd_kafka_topic_t.unwrap('rd_kafka_topic_destroy', rkt).close();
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
