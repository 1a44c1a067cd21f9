import * as k from '../../../index';
import { INT32_MAX } from '../../../channel/properties';
import { checkFunction } from '../../common/checks';
import { KafkaJSNonRetriableError } from '../errors/classes';
import { type ICustomPartitioner, Partitioners, type PartitionMetadata } from './partitioners';
import type { CheckedMessage } from './records';

const UNASSIGNED = k.RD_KAFKA_PARTITION_UA;

function checkPartition(topic: string, count: number, chosen: unknown): number {
  // KafkaJS groups by an object's keys, so a partition may be given as text.
  const partition = typeof chosen === 'string' && /^\d+$/.test(chosen) ? Number(chosen) : chosen;
  const last = count === 0 ? INT32_MAX : count - 1;
  if (typeof partition === 'number' && Number.isInteger(partition))
    if (partition >= 0 && partition <= last) return partition;
  const range = count === 0 ? 'from 0' : `0 to ${last}`;
  throw new KafkaJSNonRetriableError(
    `"${topic}" has partitions ${range}, and a message was given ${String(chosen)}`,
  );
}

/** @internal Gives messages their partitions, by a producer's partitioner. */
export class Placement {
  /** False for the default partitioner, whose messages the library can place later. */
  readonly needsPartitions: boolean;
  readonly #partitioner: ReturnType<ICustomPartitioner>;

  constructor(createPartitioner: ICustomPartitioner) {
    this.#partitioner = createPartitioner();
    checkFunction('The result of createPartitioner', this.#partitioner);
    this.needsPartitions = createPartitioner !== Partitioners.DefaultPartitioner;
  }

  /** Throws for a partition that the topic lacks. The list is empty if partitions are not known. */
  place(
    topic: string,
    partitionMetadata: PartitionMetadata[],
    messages: readonly CheckedMessage[],
  ): void {
    const count = partitionMetadata.length;
    for (const checked of messages) {
      const message = checked.original;
      // The library hashes a key as the default partitioner does, and faster.
      const isLeftToLibrary =
        !this.needsPartitions && message.partition == null && (checked.key !== null || count === 0);
      checked.partition = isLeftToLibrary
        ? UNASSIGNED
        : checkPartition(topic, count, this.#partitioner({ topic, partitionMetadata, message }));
    }
  }
}
