import { inspect } from 'node:util';
import { wrongType } from '../calls/arguments';

/** @internal What stands behind an `rd_kafka_topic_t`. */
export interface TopicState {
  readonly name: string;
  readonly opaque: unknown;
  /** Removes a user. */
  close(): void;
}

/** A topic of one producer. */
export class rd_kafka_topic_t {
  readonly #topic: TopicState;

  /** @internal */
  constructor(topic: TopicState) {
    this.#topic = topic;
  }

  /** @internal Checks a topic argument, which may have been destroyed. */
  static unwrap(call: string, rkt: unknown): TopicState {
    // Cheaper than `#topic in rkt`, which V8 does not inline.
    try {
      return (rkt as rd_kafka_topic_t).#topic;
    } catch {
      throw wrongType(call, 'rkt', 'an rd_kafka_topic_t', rkt);
    }
  }

  /** The same as `rd_kafka_topic_destroy`. */
  [Symbol.dispose](): void {
    this.#topic.close();
  }

  /** The topic's name. */
  toJSON(): string {
    return this.#topic.name;
  }

  /** @internal */
  [inspect.custom](): string {
    return `rd_kafka_topic_t(${this.#topic.name})`;
  }
}
