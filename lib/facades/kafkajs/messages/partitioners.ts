import { nodeCrypto } from '../../../base/builtins';
import * as k from '../../../index';
import type { Data } from '../../../channel/message';
import { dataOf, type Message } from './records';

/** A partition, with its leader (-1 if it has none). */
export interface PartitionMetadata {
  partitionErrorCode: number;
  partitionId: number;
  leader: number;
  replicas: number[];
  isr: number[];
}

/** What a partitioner is asked. */
export interface PartitionerArgs {
  topic: string;
  partitionMetadata: PartitionMetadata[];
  message: Message;
}

/** Makes a producer's partitioner. */
export type ICustomPartitioner = () => (args: PartitionerArgs) => number;

const SEED = 0x9747b28c;
const FACTOR = 0x5bd1e995;

function placeAsJava(key: Data, count: number): number {
  return k.rd_kafka_msg_partitioner_murmur2(null, key, -1, count);
}

// KafkaJS 1 meant murmur2, but its products were rounded as doubles, and it mixed a last short word
// in twice. Its users' keys stay put only if both mistakes are repeated.
function placeAsKafkaJS1(key: Data, count: number): number {
  const padded = Buffer.concat([Buffer.from(key), Buffer.alloc(4)]);
  const size = padded.length - 4;
  let hash = SEED ^ size;
  for (let at = 0; at < size; at += 4) {
    const product = padded.readInt32LE(at) * FACTOR;
    hash = (hash * FACTOR) ^ ((product ^ (product >>> 24)) * FACTOR);
  }
  if (size % 4 !== 0) hash = (hash ^ padded.readInt32LE(size - (size % 4))) * FACTOR;
  hash = (hash ^ (hash >>> 13)) * FACTOR;
  return ((hash ^ (hash >>> 15)) & 0x7fffffff) % count;
}

function byKeyOrInTurn(place: typeof placeAsJava): ICustomPartitioner {
  return () => {
    const turns = new Map<string, number>();
    return ({ topic, partitionMetadata, message }) => {
      if (message.partition != null) return message.partition;
      const key = dataOf('key', message.key);
      if (key !== null) return place(key, partitionMetadata.length);
      let turn = turns.get(topic) ?? nodeCrypto().randomInt(1 << 30);
      let chosen;
      // A partition without a leader is passed over, unless no partition has one.
      let left = partitionMetadata.length;
      do chosen = partitionMetadata[(turn = (turn + 1) % partitionMetadata.length)];
      while (chosen.leader < 0 && left-- > 0);
      turns.set(topic, turn);
      return chosen.partitionId;
    };
  };
}

const DefaultPartitioner = byKeyOrInTurn(placeAsJava);

/** For `createPartitioner`. Each sends messages without a key to the partitions in turn. */
export const Partitioners = {
  /** Places a key as the Java client does. */
  DefaultPartitioner,
  /** Places a key as KafkaJS 1 did. */
  LegacyPartitioner: byKeyOrInTurn(placeAsKafkaJS1),
  /** The older name of `DefaultPartitioner`. */
  JavaCompatiblePartitioner: DefaultPartitioner,
} as const;
