import type { rd_kafka_message_t } from '../base/messages/message';
import type { Awaiter } from './send/outgoing';

// Sorting gains nothing for fewer sends, or for sends whose serials are further apart.
const ORDERED_MIN = 64;
const SPARSENESS_MAX = 16;

/**
 * Awaited sends whose reports have been served. Reports come by partition, but a promise's objects
 * lie in memory in the order of the sends, and settling in that order spares most cache misses.
 */
export class Settlements {
  // Kept from one round to the next, as growing them anew would add to a send's garbage.
  readonly #awaiters: (Awaiter | null)[] = [];
  readonly #messages: (rd_kafka_message_t | null)[] = [];
  readonly #serials: number[] = [];
  #count = 0;
  #first = Infinity;
  #last = 0;

  /** `serial` grows from each send to the next. */
  add(awaiter: Awaiter, message: rd_kafka_message_t, serial: number): void {
    const at = this.#count++;
    this.#awaiters[at] = awaiter;
    this.#messages[at] = message;
    this.#serials[at] = serial;
    this.#first = Math.min(this.#first, serial);
    this.#last = Math.max(this.#last, serial);
  }

  settle(): void {
    const count = this.#count;
    if (count === 0) return;
    const first = this.#first;
    const span = this.#last - first + 1;
    this.#first = Infinity;
    this.#count = this.#last = 0;
    if (count < ORDERED_MIN || span > SPARSENESS_MAX * count) {
      for (let at = 0; at < count; at++) this.#settleAt(at);
      return;
    }
    const bySerial = new Int32Array(span).fill(-1);
    for (let at = 0; at < count; at++) bySerial[this.#serials[at] - first] = at;
    for (let i = 0; i < span; i++) if (bySerial[i] >= 0) this.#settleAt(bySerial[i]);
  }

  #settleAt(at: number): void {
    const awaiter = this.#awaiters[at];
    const message = this.#messages[at];
    this.#awaiters[at] = this.#messages[at] = null;
    if (awaiter !== null && message !== null) awaiter.settle(message);
  }
}
