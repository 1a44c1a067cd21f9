import type { Failure } from '../../channel/failure';
import { GalaxyTalosException, type Message, type UserMessageResult } from './message';

/**
 * Messages of one partition that the callback hears of together. Each is sent as it is added, so
 * that none waits in JavaScript, where a spool could not keep it.
 */
export class Put {
  bytes = 0;
  readonly #messages: Message[] = [];
  readonly #failures = new Map<number, Failure>();
  #reported = 0;
  #isClosed = false;

  /** `onDone` is called once the put is closed and each of its messages has an outcome. */
  constructor(
    private readonly partitionId: number,
    private readonly onDone: (put: Put) => void,
  ) {}

  get count(): number {
    return this.#messages.length;
  }

  add(message: Message, size: number): void {
    this.#messages.push(message);
    this.bytes += size;
  }

  noteFailure(index: number, failure: Failure): void {
    this.#failures.set(index, failure);
  }

  /** Counts messages that have their outcomes. Note their failures first. */
  countReported(count: number): void {
    this.#reported += count;
    if (this.#isClosed && this.#reported === this.count) this.onDone(this);
  }

  close(): void {
    this.#isClosed = true;
    if (this.#reported === this.count) this.onDone(this);
  }

  /** Kafka may take some of the messages and not others, so each kind of outcome has a result. */
  results(): UserMessageResult[] {
    const { partitionId } = this;
    const results = new Map<string | undefined, UserMessageResult>();
    for (const [index, message] of this.#messages.entries()) {
      const failure = this.#failures.get(index);
      const kind = failure && `${failure.code} ${failure.status}`;
      let result = results.get(kind);
      if (!result) {
        const cause = failure ? new GalaxyTalosException(failure) : null;
        results.set(kind, (result = { partitionId, messageList: [], cause }));
      }
      result.messageList.push(message);
    }
    return [...results.values()];
  }
}
