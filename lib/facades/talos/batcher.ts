import type { Channel } from '../../channel/channel';
import type { CheckedMessage } from './message';
import type { Settings } from './properties';
import { Put } from './put';

/** Sends messages, and groups each partition's into puts by Talos's limits of size and time. */
export class Batcher {
  readonly #open = new Map<number, Put>();
  // Lingering can be ended only for all partitions at once, so one timer closes all the puts.
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly channel: Channel,
    private readonly topic: string,
    private readonly settings: Settings,
    private readonly onPutDone: (put: Put) => void,
  ) {}

  send(partition: number, { original, key, value, size }: CheckedMessage): void {
    const bytesMax = this.settings['max.put.message.bytes'];
    if ((this.#open.get(partition)?.bytes ?? 0) + size > bytesMax) this.#close(partition);
    const put = this.#open.get(partition) ?? this.#begin(partition);
    this.channel.send({ topic: this.topic, partition, key, value, ...put.add(original, size) });
    if (put.count >= this.settings['max.put.message.number'] || put.bytes >= bytesMax)
      this.#close(partition);
  }

  closeAll(): void {
    for (const partition of this.#open.keys()) this.#close(partition);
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
