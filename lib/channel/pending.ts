import { INT32_MAX } from './properties';

/** The work that began between two calls of `settled`. */
export interface Round {
  count: number;
  resolve?: () => void;
}

/** Counts unfinished work, so that a flush can wait for what preceded it and for nothing later. */
export class Pending {
  count = 0;
  #current: Round = { count: 0 };
  readonly #earlier = new Set<Round>();

  /** Gives the round to pass to `end`. */
  begin(): Round {
    this.count++;
    this.#current.count++;
    return this.#current;
  }

  end(round: Round): void {
    this.count--;
    if (--round.count === 0) this.#resolveFinished();
  }

  /** Resolves when all that has begun so far has ended. */
  settled(): Promise<void> {
    return new Promise((resolve) => {
      this.#current.resolve = resolve;
      this.#earlier.add(this.#current);
      this.#current = { count: 0 };
      this.#resolveFinished();
    });
  }

  /** As `settled`, but false if the time runs out first. */
  async settledWithin(timeoutMs: number): Promise<boolean> {
    const settled = this.settled().then(() => true);
    // A longer timer would fire at once.
    if (timeoutMs > INT32_MAX) return settled;
    let timer: NodeJS.Timeout | undefined;
    const expired = new Promise<boolean>((resolve) => {
      timer = setTimeout(resolve, timeoutMs, false);
    });
    return Promise.race([settled, expired]).finally(() => {
      clearTimeout(timer);
    });
  }

  #resolveFinished(): void {
    for (const round of this.#earlier) {
      if (round.count > 0) return;
      this.#earlier.delete(round);
      round.resolve?.();
    }
  }
}
