import { INT32_MAX } from '../../channel/properties';
import { javaHashCode } from '../common/java-hash';
import type { Settings } from './properties';

/** Places a key as Talos does, and moves messages without one through the partitions in turn. */
export class Partitioner {
  #current: number;
  #placed = 0;
  #since = 0;

  constructor(
    public count: number,
    private readonly settings: Settings,
  ) {
    // So that many short-lived producers do not all fill partition 0.
    this.#current = Math.floor(Math.random() * count);
  }

  place(key: string | null, now: number): number {
    const { count, settings } = this;
    // Each partition owns an equal range of hashes.
    if (key !== null)
      return Math.floor((javaHashCode(key) & INT32_MAX) / Math.floor(INT32_MAX / count)) % count;
    if (
      this.#placed === 0 ||
      this.#placed >= settings['update.partition.msgnumber'] ||
      now - this.#since >= settings['update.partition.id.interval.milli']
    ) {
      this.#current++;
      this.#placed = 0;
      this.#since = now;
    }
    this.#placed++;
    return (this.#current %= count);
  }
}
