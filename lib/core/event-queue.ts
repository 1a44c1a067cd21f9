import type { rd_kafka_message_t } from '../api/message';
import type { Notice } from '../native';
import { EventType } from './layout';
import type { Load } from './report-batch';

/** An event that waits for `rd_kafka_queue_poll`, or is in the caller's hands. */
export interface ParkedEvent {
  readonly type: EventType;
  readonly notice: Notice | null;
  readonly messages: readonly rd_kafka_message_t[];
  /** The queue room that it holds, and the payloads to free, until it is destroyed. */
  readonly load: Load;
  readonly toFree: Uint8Array[];
}

// The core's own limit, so that a queue nobody reads stops growing.
const NOTICES_MAX = 10_000;

/** The events that the conf enabled and no callback took. */
export class EventQueue {
  /** Messages whose events are not destroyed yet. */
  heldMessages = 0;
  /** Waiting events other than log lines. */
  size = 0;
  // Used as a queue: a set keeps its order and drops its first entry in constant time.
  readonly #waiting = new Set<ParkedEvent>();
  readonly #oldest = this.#waiting.values();
  #notices = 0;

  get length(): number {
    return this.#waiting.size;
  }

  push(event: ParkedEvent): void {
    this.#waiting.add(event);
    this.heldMessages += event.load.messages;
    if (event.type !== EventType.Log) this.size++;
  }

  /** Adds a notice, unless too many wait and it can be spared. */
  pushNotice(type: EventType, notice: Notice, isDroppable: boolean): void {
    if (isDroppable && this.#notices >= NOTICES_MAX) return;
    this.#notices++;
    this.push({ type, notice, messages: [], load: { messages: 0, bytes: 0 }, toFree: [] });
  }

  shift(): ParkedEvent | undefined {
    if (this.#waiting.size === 0) return undefined;
    const event = this.#oldest.next().value as ParkedEvent;
    this.#waiting.delete(event);
    if (event.notice) this.#notices--;
    if (event.type !== EventType.Log) this.size--;
    return event;
  }
}
