import type { Added } from './message';
import type { Settings } from './properties';

interface Batch {
  readonly messages: Added[];
  bytes: number;
  readonly timer: NodeJS.Timeout;
}

/** Gathers each partition's messages until they are enough for a put, or have waited long enough. */
export class Batcher {
  readonly #open = new Map<number, Batch>();

  constructor(
    private readonly settings: Settings,
    private readonly put: (partition: number, messages: Added[]) => void,
  ) {}

  add(partition: number, message: Added): void {
    const bytesMax = this.settings['max.put.message.bytes'];
    if ((this.#open.get(partition)?.bytes ?? 0) + message.size > bytesMax) this.#release(partition);
    const batch = this.#open.get(partition) ?? this.#begin(partition);
    batch.messages.push(message);
    batch.bytes += message.size;
    if (batch.messages.length >= this.settings['max.put.message.number'] || batch.bytes >= bytesMax)
      this.#release(partition);
  }

  releaseAll(): void {
    for (const partition of this.#open.keys()) this.#release(partition);
  }

  #begin(partition: number): Batch {
    const timer = setTimeout(() => {
      this.#release(partition);
    }, this.settings['max.buffered.milli.secs']);
    const batch = { messages: [], bytes: 0, timer };
    this.#open.set(partition, batch);
    return batch;
  }

  #release(partition: number): void {
    const batch = this.#open.get(partition);
    if (!batch) return;
    this.#open.delete(partition);
    clearTimeout(batch.timer);
    this.put(partition, batch.messages);
  }
}
