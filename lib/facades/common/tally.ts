/** The work that began between two calls of `settled`. */
export interface Round {
  pending: number;
  resolve?: () => void;
}

/** Counts unfinished work, so that a flush can wait for what preceded it and for nothing later. */
export class Tally {
  pending = 0;
  #current: Round = { pending: 0 };
  readonly #earlier = new Set<Round>();

  begin(): Round {
    this.pending++;
    this.#current.pending++;
    return this.#current;
  }

  end(round: Round): void {
    this.pending--;
    if (--round.pending === 0) this.#release();
  }

  /** Resolves when all that has begun so far has ended. */
  settled(): Promise<void> {
    return new Promise((resolve) => {
      this.#current.resolve = resolve;
      this.#earlier.add(this.#current);
      this.#current = { pending: 0 };
      this.#release();
    });
  }

  #release(): void {
    for (const round of this.#earlier) {
      if (round.pending > 0) return;
      this.#earlier.delete(round);
      round.resolve?.();
    }
  }
}
