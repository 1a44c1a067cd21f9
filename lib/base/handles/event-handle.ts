import { wrongType } from '../calls/arguments';

/** The `RD_KAFKA_EVENT_*` types that a producer can have. All but the results are bits. */
export const enum EventType {
  Report = 1,
  Log = 4,
  Error = 8,
  Statistics = 0x40,
  TokenRefresh = 0x100,
  CreateTopics = 100,
  DeleteTopics = 101,
  CreatePartitions = 102,
}

/** An event. Destroy it, or hold it with `using`: its messages count as queued until then. */
export class rd_kafka_event_t {
  readonly #state: { destroy(): void };

  /** @internal */
  constructor(state: { destroy(): void }) {
    this.#state = state;
  }

  /** @internal Checks an event argument, which may have been destroyed. */
  static unwrap(call: string, rkev: unknown): { destroy(): void } {
    if (typeof rkev === 'object' && rkev !== null && #state in rkev) return rkev.#state;
    throw wrongType(call, 'rkev', 'an rd_kafka_event_t', rkev);
  }

  /** The same as `rd_kafka_event_destroy`. */
  [Symbol.dispose](): void {
    this.#state.destroy();
  }
}
