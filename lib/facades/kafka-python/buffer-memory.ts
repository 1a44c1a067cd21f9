import { AsyncResource } from 'node:async_hooks';
import * as k from '../../index';
import type { Gate, Outgoing } from '../common/channel';
import { recordSize, snapshot } from '../common/data';
import { type Failure, refusal } from '../common/errors';

interface Blocked {
  readonly size: number;
  readonly timer: NodeJS.Timeout;
  readonly enter: () => void;
  readonly message: Outgoing;
}

function detached(message: Outgoing): Outgoing {
  return {
    ...message,
    key: snapshot(message.key),
    value: snapshot(message.value),
    headers: message.headers?.map(([name, data]) => [name, snapshot(data)]),
  };
}

/**
 * @internal Enforces `buffer_memory`. The library's own limit cannot: it counts whole KiB, and no
 * keys or headers.
 */
export class BufferMemory implements Gate {
  available: number;
  readonly #blocked = new Set<Blocked>();
  #isAdmissionDue = false;

  constructor(
    private readonly bytesMax: number,
    readonly waitMsMax: number,
  ) {
    this.available = bytesMax;
  }

  pass(message: Outgoing, enter: (message: Outgoing) => void): void {
    const size = recordSize(message);
    if (size > this.bytesMax) {
      const text = `The message has ${size} bytes, and the whole buffer only ${this.bytesMax}`;
      message.failed(refusal(k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, text));
    } else if (this.#blocked.size === 0 && size <= this.available) {
      enter(this.#reserve(message, size));
    } else {
      this.#block(detached(message), size, enter);
    }
  }

  get isBlocking(): boolean {
    return this.#blocked.size > 0;
  }

  failBlocked(failure: Failure): void {
    for (const blocked of this.#blocked) this.#take(blocked).message.failed(failure);
  }

  #block(message: Outgoing, size: number, enter: (message: Outgoing) => void): void {
    const expire = (): void => {
      const text = `The buffer had no room for ${this.waitMsMax} ms`;
      this.#take(blocked).message.failed(refusal(k.RD_KAFKA_RESP_ERR__TIMED_OUT, text));
      this.#admitSoon();
    };
    const blocked: Blocked = {
      size,
      message,
      timer: setTimeout(expire, this.waitMsMax),
      // An interceptor must see the sender's context, not that of the report that made room.
      enter: AsyncResource.bind(() => {
        enter(this.#reserve(message, size));
      }),
    };
    this.#blocked.add(blocked);
  }

  #take(blocked: Blocked): Blocked {
    clearTimeout(blocked.timer);
    this.#blocked.delete(blocked);
    return blocked;
  }

  #reserve(message: Outgoing, size: number): Outgoing {
    this.available -= size;
    const releasing =
      <Outcome>(tell: (outcome: Outcome) => void) =>
      (outcome: Outcome): void => {
        this.available += size;
        this.#admitSoon();
        tell(outcome);
      };
    return {
      ...message,
      delivered: releasing(message.delivered),
      failed: releasing(message.failed),
    };
  }

  // Once for a whole batch of reports.
  #admitSoon(): void {
    if (this.#isAdmissionDue || this.#blocked.size === 0) return;
    this.#isAdmissionDue = true;
    void Promise.resolve().then(() => {
      this.#isAdmissionDue = false;
      for (const blocked of this.#blocked) {
        if (blocked.size > this.available) return;
        this.#take(blocked).enter();
      }
    });
  }
}
