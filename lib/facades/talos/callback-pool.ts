import { inspect } from 'node:util';
import { Pending } from '../../channel/pending';

/** Starts callbacks in order, with at most `size` of them unsettled. */
export class CallbackPool {
  readonly #queued = new Set<() => Promise<void>>();
  readonly #unfinished = new Pending();
  #workers = 0;

  constructor(private readonly size: number) {}

  run(callback: () => unknown): void {
    const round = this.#unfinished.begin();
    this.#queued.add(async () => {
      try {
        await callback();
      } catch (error) {
        // Letting it end the process would lose every buffered message.
        process.emitWarning(`A callback threw ${inspect(error)}`, 'TalosProducerWarning');
      }
      this.#unfinished.end(round);
    });
    if (this.#workers < this.size) void this.#work();
  }

  /** Resolves when the callbacks given so far have finished. */
  settled(): Promise<void> {
    return this.#unfinished.settled();
  }

  async #work(): Promise<void> {
    this.#workers++;
    // A callback may add messages, so it must not run in the middle of a put or a report.
    await Promise.resolve();
    for (const job of this.#queued) {
      this.#queued.delete(job);
      await job();
    }
    this.#workers--;
  }
}
