import type { Channel } from '../../channel/channel';
import type { Message } from '../../channel/message';
import type { CheckedMessage } from './message';
import type { Partitioner } from './partitioner';
import type { Settings } from './properties';
import { Put } from './put';
import { PutSender } from './put-sender';

/** Sends messages, and groups each partition's into puts by Talos's limits of size and time. */
export class Batcher {
  readonly #sender: PutSender;
  readonly #open = new Map<number, Put>();
  // Lingering can be ended only for all partitions at once, so one timer closes all the puts.
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly channel: Channel,
    topic: string,
    private readonly settings: Settings,
    private readonly onPutDone: (put: Put) => void,
  ) {
    this.#sender = new PutSender(channel, topic);
  }

  /** Sends all of the messages before it returns, with one call for each put that they join. */
  send(messages: readonly CheckedMessage[], partitioner: Partitioner): void {
    const now = performance.now();
    const runs = new Map<Put, { first: number; messages: Message[] }>();
    for (const message of messages) {
      const { key, value } = message;
      const partition = partitioner.place(key, now);
      const put = this.#add(partition, message);
      let run = runs.get(put);
      if (!run) runs.set(put, (run = { first: put.count - 1, messages: [] }));
      run.messages.push({ partition, key, value });
    }
    for (const [put, run] of runs) this.#sender.send(put, run.first, run.messages);
  }

  closeAll(): void {
    for (const partition of this.#open.keys()) this.#close(partition);
  }

  #add(partition: number, { original, size }: CheckedMessage): Put {
    const bytesMax = this.settings['max.put.message.bytes'];
    if ((this.#open.get(partition)?.bytes ?? 0) + size > bytesMax) this.#close(partition);
    const put = this.#open.get(partition) ?? this.#begin(partition);
    put.add(original, size);
    if (put.count >= this.settings['max.put.message.number'] || put.bytes >= bytesMax)
      this.#close(partition);
    return put;
  }

  #begin(partition: number): Put {
    this.#timer ??= setTimeout(() => {
      this.closeAll();
    }, this.settings['max.buffered.milli.secs']);
    const put = new Put(partition, this.onPutDone);
    this.#open.set(partition, put);
    return put;
  }

  #close(partition: number): void {
    const put = this.#open.get(partition);
    if (!put) return;
    this.#open.delete(partition);
    if (this.#open.size === 0) {
      clearTimeout(this.#timer);
      this.#timer = undefined;
    }
    put.close();
    this.channel.endLingering();
  }
}
