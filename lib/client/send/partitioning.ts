import { inspect } from 'node:util';
import { addon } from '../../binding/addon';
import type { Client } from '../client';
import { LogLevel, NoPartition, Ticket } from '../../binding/layout';
import { packOf, ReportBatch } from '../../binding/report-batch';
import type { Topic } from '../topics';

/** Runs a handle's partitioner callbacks: at once, or when the partition count becomes known. */
export class Partitioning {
  /** The topics that may have messages waiting for a partitioner. */
  readonly waitingTopics = new Set<Topic>();

  constructor(private readonly client: Client) {}

  /** The partitioner's choice. One that throws or picks no partition fails this message alone. */
  choose(topic: Topic, key: Buffer | null, count: number, opaque: unknown): number {
    const { client } = this;
    const { partitioner } = topic;
    if (!partitioner) return NoPartition.Unassigned;
    client.enterCallbacks();
    try {
      const chosen = partitioner(topic.handle, key, key?.length ?? 0, count, topic.opaque, opaque);
      return Number.isInteger(chosen) && chosen >= 0 && chosen < count
        ? chosen
        : NoPartition.Invalid;
    } catch (error) {
      const text = `The partitioner of topic "${topic.name}" threw ${inspect(error)}`;
      client.log(LogLevel.Error, 'PARTITIONER', text);
      return NoPartition.Invalid;
    } finally {
      client.leaveCallbacks();
    }
  }

  /** Places the messages that were queued before their topic's partition count was known. */
  placeWaiting(): void {
    const { client } = this;
    if (this.waitingTopics.size === 0 || client.isInCallback) return;
    client.enterCallbacks();
    try {
      for (let taken; !client.isDestroyDue && (taken = addon.takeUndecided(client.port));) {
        for (const batch of ReportBatch.unpack(packOf(taken[1]), 0)) this.#place(taken[0], batch);
      }
      for (const topic of this.waitingTopics) {
        if (!addon.hasWaitingRecords(client.port, topic.index)) this.waitingTopics.delete(topic);
      }
    } finally {
      client.leaveCallbacks();
    }
  }

  #place(serial: number, batch: ReportBatch): void {
    const { client } = this;
    const { port, slots, topics } = client;
    const topic = topics.at(batch.topicIndex);
    const count = addon.partitionCount(port, topic.index);
    const partitions = Int32Array.from({ length: batch.count }, (_, index) => {
      const flags = batch.flags(index);
      if (flags & Ticket.Foreign || !(flags & Ticket.AskPartitioner) || client.isDestroyDue)
        return NoPartition.Unassigned;
      return this.choose(topic, batch.key(index), count, slots.opaque(flags, batch.token(index)));
    });
    if (!client.isDestroyDue) addon.decide(port, topic.index, serial, partitions);
  }
}
