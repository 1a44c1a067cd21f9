// The built-in partitioners, for a partitioner callback to call or to be set as one.
import { type Bytes, checkInt32, copyBytes, outOfRange } from '../../base/calls/arguments';
import type { rd_kafka_topic_t } from '../../base/handles/topic-handle';
import { addon } from '../../binding/addon';
import { topicOf } from '../../client/client';

/** Picks a partition below `partition_cnt`. The opaques are not used. */
export type BuiltinPartitioner = (
  rkt: rd_kafka_topic_t | null,
  key: Bytes,
  keylen: number,
  partition_cnt: number,
  rkt_opaque?: unknown,
  msg_opaque?: unknown,
) => number;

function builtin(name: string): BuiltinPartitioner {
  const call = `rd_kafka_msg_partitioner_${name}`;
  return (rkt, key, keylen, partition_cnt) => {
    if (checkInt32(call, 'partition_cnt', partition_cnt) < 1)
      throw outOfRange(call, 'partition_cnt', 'at least 1', partition_cnt);
    const hashed = addon.hashKey(name, copyBytes(call, 'key', key, keylen), partition_cnt);
    if (hashed >= 0) return hashed;
    if (rkt === null) return Math.floor(Math.random() * partition_cnt);
    const { client, index } = topicOf(call, rkt);
    return addon.randomPartition(client.port, index, partition_cnt);
  };
}

/** Any partition. It draws up to eight times, to find one that has a leader. */
export const rd_kafka_msg_partitioner_random = builtin('random');
/** The CRC-32 of the key. Null and empty keys share one partition. */
export const rd_kafka_msg_partitioner_consistent = builtin('consistent');
/** The CRC-32 of the key. Null and empty keys go anywhere. */
export const rd_kafka_msg_partitioner_consistent_random = builtin('consistent_random');
/** The Java client's hash of the key. Null keys share one partition. */
export const rd_kafka_msg_partitioner_murmur2 = builtin('murmur2');
/** The Java client's hash of the key. Null keys go anywhere. */
export const rd_kafka_msg_partitioner_murmur2_random = builtin('murmur2_random');
/** The FNV-1a hash of the key, as in Sarama. Null keys share one partition. */
export const rd_kafka_msg_partitioner_fnv1a = builtin('fnv1a');
/** The FNV-1a hash of the key, as in Sarama. Null keys go anywhere. */
export const rd_kafka_msg_partitioner_fnv1a_random = builtin('fnv1a_random');
