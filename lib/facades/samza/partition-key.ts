import { isUint8Array } from 'node:util/types';
import * as k from '../../index';
import { type Data, invalid } from '../common/checks';
import { javaHashCode, snapshot } from '../common/data';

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

/** @internal The function from a topic's partition count to the key's partition. */
export function placementOf(key: PartitionKey): (count: number) => number {
  if (typeof key === 'object') {
    // Java hashes an array by its address, which there is no way, or reason, to follow.
    const bytes = snapshot(key);
    return (count) => k.rd_kafka_msg_partitioner_murmur2(null, bytes, -1, count);
  }
  const hash = hashCode(key);
  return (count) => (hash === INT32_MIN ? 0 : Math.abs(hash) % count);
}
