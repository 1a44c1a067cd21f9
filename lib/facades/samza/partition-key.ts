import { isUint8Array } from 'node:util/types';
import * as k from '../../index';
import type { Data } from '../../channel/message';
import { INT32_MAX } from '../../channel/properties';
import { invalid } from '../common/checks';
import { javaHashCode } from '../common/java-hash';

/** Text, a number and a bigint are placed as Samza places a `String`, an `Integer` and a `Long`. */
export type PartitionKey = Data | number | bigint;

const INT32_MIN = -0x80000000;

/** @internal */
export function checkPartitionKey(key: unknown): PartitionKey | null {
  if (key == null) return null;
  if (typeof key === 'string' || isUint8Array(key)) return key;
  if (typeof key === 'number' && Number.isSafeInteger(key)) return key;
  if (typeof key === 'bigint' && key === BigInt.asIntN(64, key)) return key;
  throw invalid('partitionKey', 'a string, a Uint8Array, an integer of 64 bits or null', key);
}

function hashCode(key: string | number | bigint): number {
  if (typeof key === 'string') return javaHashCode(key);
  if (typeof key === 'number' && key === (key | 0)) return key;
  return Number(BigInt.asIntN(32, BigInt(key) ^ (BigInt(key) >> 32n)));
}

// The partitioner gives only a remainder of the hash, which has 31 bits. By the largest count, that
// is the hash itself, except that 0 also stands for the largest hash, which is odd.
function murmur2Of(key: Uint8Array): number {
  const remainderBy = (count: number) => k.rd_kafka_msg_partitioner_murmur2(null, key, -1, count);
  return remainderBy(INT32_MAX) || remainderBy(2) * INT32_MAX;
}

/** @internal The number whose remainder by the topic's partition count is the key's partition. */
export function partitionHashOf(key: PartitionKey): number {
  // Java hashes an array by its address, which would scatter equal keys.
  if (typeof key === 'object') return murmur2Of(key);
  const hash = hashCode(key);
  return hash === INT32_MIN ? 0 : Math.abs(hash);
}
