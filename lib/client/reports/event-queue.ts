import { FifoMap } from '../../base/fifo-map';
import { EventType } from '../../base/handles/event-handle';
import type { rd_kafka_message_t } from '../../base/messages/message';
import type { Notice } from '../../binding/addon';
import type { AdminAnswer } from '../../binding/admin';
import { EventLimit } from '../../binding/layout';
import type { Load } from '../../binding/report-batch';

/** An event that waits for `rd_kafka_queue_poll`, or that the caller has not destroyed yet. */
export interface QueuedEvent {
  readonly type: EventType;
  readonly notice: Notice | null;
  readonly messages: readonly rd_kafka_message_t[];
  /** The queue room to release, and the payloads to free, when the event is destroyed. */
  readonly load: Load;
  readonly toFree: Uint8Array[];
  readonly result?: { readonly answer: AdminAnswer; readonly opaque: unknown };
}

/** The event of an admin request. It goes straight to its list, and holds no queue room. */
export function resultEvent(type: EventType, answer: AdminAnswer, opaque: unknown): QueuedEvent {
  const load = { messages: 0, bytes: 0 };
  return { type, notice: null, messages: [], load, toFree: [], result: { answer, opaque } };
}

/** What stands behind an `rd_kafka_queue_t`. */
export class EventList {
  /** Whether `rd_kafka_queue_yield` has asked a poll to return. */
  isYielded = false;
  isClosed = false;
  /** Whether `rd_kafka_queue_poll` has ever been called on this list. */
  isPolled = false;
  #forward: EventList | null = null;
  #waiting = new FifoMap<QueuedEvent, null>();

  get #next(): EventList | null {
    return this.#forward?.isClosed ? null : this.#forward;
  }

  /** Where its events end up. */
  get destination(): EventList {
    return this.#next?.destination ?? this;
  }

  get length(): number {
    return this.destination.#waiting.size;
  }

  leadsTo(list: EventList): boolean {
    return this === list || (this.#next?.leadsTo(list) ?? false);
  }

  /**
   * Forwards present and future events to `list`, which must not forward back. Null ends the
   * forwarding.
   */
  forwardTo(list: EventList | null): void {
    this.#forward = list;
    if (list === null) return;
    for (const event of this.#waiting.keys()) list.add(event);
    this.#waiting = new FifoMap();
  }

  add(event: QueuedEvent): void {
    this.destination.#waiting.append(event, null);
  }

  dropResults(): void {
    for (const event of this.#waiting.keys()) if (event.result) this.#waiting.delete(event);
  }

  shift(): QueuedEvent | undefined {
    const waiting = this.destination.#waiting;
    const event = waiting.firstKey;
    if (event) waiting.delete(event);
    return event;
  }
}

/** The events that the conf enabled and no callback took. */
export class EventQueue {
  /** Messages whose events are not destroyed yet. */
  messagesInEvents = 0;
  /** Waiting events other than log lines and results. */
  size = 0;
  readonly main = new EventList();
  logs = this.main;
  /** Whether `rd_kafka_set_log_queue` has chosen `logs`. */
  hasLogQueue = false;
  readonly tokenRefreshes: EventList;
  /** Each runs from the event loop after a change, and looks whether its list has events. */
  readonly watchers = new Map<EventList, () => void>();
  #notices = 0;
  #statisticsBytes = 0;

  constructor(hasSaslQueue: boolean) {
    this.tokenRefreshes = hasSaslQueue ? new EventList() : this.main;
  }

  /** False for a program that leaves its log lines on the main queue, for `rd_kafka_poll` to print. */
  get isLogQueueRead(): boolean {
    return this.hasLogQueue && (this.logs.destination !== this.main || this.main.isPolled);
  }

  push(event: QueuedEvent): void {
    if (event.type === EventType.Log) this.logs.add(event);
    else (event.type === EventType.TokenRefresh ? this.tokenRefreshes : this.main).add(event);
    this.messagesInEvents += event.load.messages;
    this.#count(event, 1);
  }

  /** Adds a notice, unless too many notices wait and this notice is droppable. */
  pushNotice(type: EventType, notice: Notice, isDroppable: boolean): void {
    if (isDroppable && this.#notices >= (EventLimit.NoticesMax as number)) return;
    if (
      type === EventType.Statistics &&
      this.#statisticsBytes >= (EventLimit.StatisticsBytesMax as number)
    )
      return;
    this.push({ type, notice, messages: [], load: { messages: 0, bytes: 0 }, toFree: [] });
  }

  shift(list: EventList): QueuedEvent | undefined {
    const event = list.shift();
    if (event && !event.result) this.#count(event, -1);
    return event;
  }

  /** Closes a list that the caller made. Its events, except admin results, go to the main list. */
  close(list: EventList): void {
    list.isClosed = true;
    list.dropResults();
    list.forwardTo(this.main);
    this.watchers.delete(list);
  }

  #count({ type, notice }: QueuedEvent, change: 1 | -1): void {
    if (type !== EventType.Log) this.size += change;
    if (notice === null) return;
    this.#notices += change;
    if (type === EventType.Statistics) this.#statisticsBytes += change * notice[3].length;
  }
}
