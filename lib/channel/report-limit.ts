import type * as k from '../index';
import { readProperty } from './properties';

/**
 * Holds a sender back while as many of its messages await their reports as the queue's limits allow.
 * A spool accepts messages past those limits, but each awaited message keeps its callbacks in
 * memory, so a long outage would otherwise fill the heap.
 */
export class ReportLimit {
  readonly #messagesMax: number;
  readonly #bytesMax: number;
  #messages = 0;
  #bytes = 0;
  readonly #heldBack: (() => void)[] = [];

  constructor(conf: k.rd_kafka_conf_t) {
    this.#messagesMax = Number(readProperty(conf, 'queue.buffering.max.messages')) || Infinity;
    this.#bytesMax = 1024 * Number(readProperty(conf, 'queue.buffering.max.kbytes'));
  }

  get isReached(): boolean {
    return this.#messages >= this.#messagesMax || this.#bytes >= this.#bytesMax;
  }

  add(bytes: number): void {
    this.#messages++;
    this.#bytes += bytes;
  }

  remove(bytes: number): void {
    this.#messages--;
    this.#bytes -= bytes;
    if (this.isReached || this.#heldBack.length === 0) return;
    for (const resume of this.#heldBack.splice(0)) resume();
  }

  /** Resolves when the limit is no longer reached. */
  whenBelow(): Promise<void> {
    return new Promise((resolve) => this.#heldBack.push(resolve));
  }
}
