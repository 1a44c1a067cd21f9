/** A queue that, unlike an array, shifts in constant time at any length. */
export class Fifo<Item> {
  #incoming: Item[] = [];
  // Reversed: the next item is last.
  #outgoing: Item[] = [];

  get size(): number {
    return this.#incoming.length + this.#outgoing.length;
  }

  get first(): Item | undefined {
    return this.#outgoing.length > 0 ? this.#outgoing.at(-1) : this.#incoming[0];
  }

  push(item: Item): void {
    this.#incoming.push(item);
  }

  shift(): Item | undefined {
    if (this.#outgoing.length === 0)
      [this.#outgoing, this.#incoming] = [this.#incoming.reverse(), this.#outgoing];
    return this.#outgoing.pop();
  }
}
