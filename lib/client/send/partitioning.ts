import { inspect } from 'node:util';
import { copyBytes } from '../../base/calls/arguments';
import { LogLevel } from '../../base/logs/log-level';
import { NoPartition } from '../../base/messages/message-flags';
import { addon } from '../../binding/addon';
import { Ticket } from '../../binding/layout';
import { packOf, ReportBatch } from '../../binding/report-batch';
import type { HandleBase } from '../handle-base';
import type { Slots } from '../slots';
import type { Topic, Topics } from '../topics';
import type { Outgoing } from './outgoing';

/** Runs a handle's partitioner callbacks: at once, or when the partition count becomes known. */
export class Partitioning {
  // The topics that may have messages waiting for a partitioner.
  readonly #waitingTopics = new Set<Topic>();
  // Such messages may also come back from the spool, an earlier producer's among them.
  #awaitsSpool: boolean;

  constructor(
    private readonly client: HandleBase,
    private readonly topics: Pick<Topics, 'at'>,
    private readonly slots: Slots,
  ) {
    this.#awaitsSpool = client.hasSpool;
  }

  get hasWaiting(): boolean {
    return this.#waitingTopics.size !== 0 || this.#awaitsSpool;
  }

  /** The partition of a message, or null if its partitioner must be asked later. */
  ask({ topic, key, keySize, opaque }: Outgoing): number | null {
    const { client } = this;
    if (key === null && client.conf.settings['sticky.partitioning.linger.ms'] > 0)
      return NoPartition.Unassigned;
    const count = addon.partitionCount(client.port, topic.index);
    // The partitioner gets earlier messages first, to keep their order.
    if (count > 0 && this.#waitingTopics.size !== 0) this.placeWaiting();
    // A spool asks again if the partition goes.
    this.#awaitsSpool = client.hasSpool;
    if (count === 0 || this.#waitingTopics.has(topic)) return null;
    if (client.destroyed) return NoPartition.Invalid;
    return this.#choose(topic, copyBytes('rd_kafka_produce', 'key', key, keySize), count, opaque);
  }

  askLater(topic: Topic): void {
    this.#waitingTopics.add(topic);
  }

  // A partitioner that throws, or picks no valid partition, fails only this message.
  #choose(topic: Topic, key: Buffer | null, count: number, opaque: unknown): number {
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
    if (!this.hasWaiting || client.isInCallback) return;
    client.enterCallbacks();
    try {
      for (let taken; !client.isDestroyDue && (taken = addon.takeUndecided(client.port));) {
        for (const batch of ReportBatch.unpack(packOf(taken[1]), 0)) this.#place(taken[0], batch);
      }
      for (const topic of this.#waitingTopics) {
        if (!addon.hasWaitingRecords(client.port, topic.index)) this.#waitingTopics.delete(topic);
      }
      this.#awaitsSpool &&= addon.hasUnplaced(client.port);
    } finally {
      client.leaveCallbacks();
    }
  }

  #place(serial: number, batch: ReportBatch): void {
    const { client, slots, topics } = this;
    const { port } = client;
    const topic = topics.at(batch.topicIndex);
    const count = addon.partitionCount(port, topic.index);
    const partitions = Int32Array.from({ length: batch.count }, (_, index) => {
      const flags = batch.flags(index);
      if (flags & Ticket.Foreign || !(flags & Ticket.AskPartitioner) || client.isDestroyDue)
        return NoPartition.Unassigned;
      return this.#choose(topic, batch.key(index), count, slots.opaque(flags, batch.token(index)));
    });
    if (!client.isDestroyDue) addon.decide(port, topic.index, serial, partitions);
  }
}
