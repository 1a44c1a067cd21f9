interface Entry<Key, Value> {
  readonly key: Key;
  readonly value: Value;
  previous: Entry<Key, Value> | null;
  next: Entry<Key, Value> | null;
}

/**
 * A map that finds its oldest key in constant time, for a queue whose items may leave out of turn.
 *
 * A plain `Map` cannot serve. A new iterator steps over every entry deleted so far, and an iterator
 * that is kept holds every table that the map has outgrown, with the deleted items in it.
 */
export class FifoMap<Key, Value> {
  readonly #entries = new Map<Key, Entry<Key, Value>>();
  #first: Entry<Key, Value> | null = null;
  #last: Entry<Key, Value> | null = null;

  get size(): number {
    return this.#entries.size;
  }

  get firstKey(): Key | undefined {
    return this.#first?.key;
  }

  get(key: Key): Value | undefined {
    return this.#entries.get(key)?.value;
  }

  /** A copy of the keys, oldest first. */
  keys(): Key[] {
    return [...this.#entries.keys()];
  }

  /** Adds a key that the map does not hold yet. */
  append(key: Key, value: Value): void {
    const entry = { key, value, previous: this.#last, next: null };
    this.#entries.set(key, entry);
    if (this.#last) this.#last.next = entry;
    else this.#first = entry;
    this.#last = entry;
  }

  /** False if the map did not hold the key. */
  delete(key: Key): boolean {
    const entry = this.#entries.get(key);
    if (!entry) return false;
    const { previous, next } = entry;
    if (previous) previous.next = next;
    else this.#first = next;
    if (next) next.previous = previous;
    else this.#last = previous;
    return this.#entries.delete(key);
  }
}
