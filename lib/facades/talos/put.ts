import type { Failure } from '../../channel/failure';
import type { Outcomes } from '../../channel/message';
import { GalaxyTalosException, type Message, type UserMessageResult } from './message';

/**
 * Messages of one partition that the callback hears of together. Each is sent as it is added, so
 * that none waits in JavaScript, where a spool could not keep it.
 */
export class Put {
  bytes = 0;
  readonly #messages: Message[] = [];
  readonly #failures = new Map<number, Failure>();
  #unreported = 0;
  #isClosed = false;

  /** `onDone` is called once the put is closed and each of its messages has an outcome. */
  constructor(
    private readonly partitionId: number,
    private readonly onDone: (put: Put) => void,
  ) {}

  get count(): number {
    return this.#messages.length;
  }

  /** Gives the callbacks for the message's outcome. */
  add(message: Message, size: number): Outcomes {
    const index = this.#messages.push(message) - 1;
    this.bytes += size;
    this.#unreported++;
    const countReport = (): void => {
      if (--this.#unreported === 0 && this.#isClosed) this.onDone(this);
    };
    return {
      delivered: countReport,
      failed: (failure) => {
        this.#failures.set(index, failure);
        countReport();
      },
    };
  }

  close(): void {
    this.#isClosed = true;
    if (this.#unreported === 0) this.onDone(this);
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
