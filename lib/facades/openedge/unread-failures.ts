import * as k from '../../index';
import type { Failure } from '../../channel/failure';

/** @internal Counts the failed records whose responses the program has not read. */
export class UnreadFailures {
  readonly #byKind = new Map<string, { topic: string; failure: Failure; count: number }>();

  /** Gives the function to call when the record's response is read. */
  add(topic: string, failure: Failure): () => void {
    const key = `${topic} ${failure.code} ${failure.status}`;
    const kind = this.#byKind.get(key) ?? { topic, failure, count: 0 };
    this.#byKind.set(key, kind);
    kind.count++;
    return () => void kind.count--;
  }

  /** One failure that sums up those since the last call, or null if there is none. */
  take(): Failure | null {
    const kinds = [...this.#byKind.values()].filter(({ count }) => count > 0);
    this.#byKind.clear();
    if (kinds.length === 0) return null;
    const [{ topic, failure }] = kinds;
    const total = kinds.reduce((sum, { count }) => sum + count, 0);
    return {
      code: failure.code,
      text: `${total} record(s) failed, the first for "${topic}": ${failure.text}`,
      // The status says "not in the log" only if that is true of them all.
      status: (
        kinds.find((kind) => kind.failure.status !== k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED)
          ?.failure ?? failure
      ).status,
    };
  }
}
