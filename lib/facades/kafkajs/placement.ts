import * as k from '../../index';
import { checkFunction } from '../common/checks';
import { KafkaJSNonRetriableError } from './errors';
import { type ICustomPartitioner, type PartitionMetadata, Partitioners } from './partitioners';
import type { CheckedMessage } from './records';

/** @internal Gives each message its partition, or throws. */
export type Place = (
  topic: string,
  partitionMetadata: PartitionMetadata[],
  messages: readonly CheckedMessage[],
) => void;

/** @internal */
export function placementBy(createPartitioner: ICustomPartitioner): Place {
  const partitioner = createPartitioner();
  checkFunction('The result of createPartitioner', partitioner);
  // The core hashes a key in the same way, as it copies it.
  const coreHashes = createPartitioner === Partitioners.DefaultPartitioner;
  const unassigned = k.RD_KAFKA_PARTITION_UA;
  return (topic, partitionMetadata, messages) => {
    const count = partitionMetadata.length;
    for (const checked of messages) {
      const message = checked.original;
      if (coreHashes && checked.key !== null && message.partition == null) {
        checked.partition = unassigned;
        continue;
      }
      const chosen: unknown = partitioner({ topic, partitionMetadata, message });
      // KafkaJS groups by an object's keys, so a partition may be given as text.
      const partition =
        typeof chosen === 'string' && /^\d+$/.test(chosen) ? Number(chosen) : chosen;
      if (
        typeof partition !== 'number' ||
        !Number.isInteger(partition) ||
        partition < 0 ||
        partition >= count
      )
        throw new KafkaJSNonRetriableError(
          `"${topic}" has partitions 0 to ${count - 1}, and a message was given ${String(chosen)}`,
        );
      checked.partition = partition;
    }
  };
}
