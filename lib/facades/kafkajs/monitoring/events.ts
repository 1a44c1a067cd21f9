import { checkFunction } from '../../common/checks';
import { KafkaJSNonRetriableError } from '../errors/classes';
import { nonRetriable } from '../errors/from-codes';
import type { Logger } from './logger';

/** @internal */
export const EVENTS: ProducerEvents = Object.freeze({
  CONNECT: 'producer.connect',
  DISCONNECT: 'producer.disconnect',
  REQUEST: 'producer.network.request',
  REQUEST_TIMEOUT: 'producer.network.request_timeout',
  REQUEST_QUEUE_SIZE: 'producer.network.request_queue_size',
});

/** The names that `on` takes. */
export interface ProducerEvents {
  readonly CONNECT: 'producer.connect';
  readonly DISCONNECT: 'producer.disconnect';
  readonly REQUEST: 'producer.network.request';
  readonly REQUEST_TIMEOUT: 'producer.network.request_timeout';
  /** Never emitted: a request is made only when it can be sent, so no request is ever queued. */
  readonly REQUEST_QUEUE_SIZE: 'producer.network.request_queue_size';
}

/** What a listener is called with. */
export interface InstrumentationEvent<Payload> {
  id: number;
  type: string;
  timestamp: number;
  payload: Payload;
}

/** `connect` has succeeded. */
export type ConnectEvent = InstrumentationEvent<undefined>;
/** `disconnect` has finished. */
export type DisconnectEvent = InstrumentationEvent<undefined>;

/** A request had no answer in time. */
export type RequestTimeoutEvent = InstrumentationEvent<{
  apiKey: number;
  apiName: string;
  apiVersion: number;
  broker: string;
  clientId: string;
  correlationId: number;
  createdAt: number;
  sentAt: number;
  pendingDuration: number;
}>;

/** A request was answered after `duration` milliseconds, with `size` bytes. */
export type RequestEvent = InstrumentationEvent<
  RequestTimeoutEvent['payload'] & { duration: number; size: number }
>;

/** The count of requests that wait for a connection has changed. */
export type RequestQueueSizeEvent = InstrumentationEvent<{
  broker: string;
  clientId: string;
  queueSize: number;
}>;

/** Removes the listener. */
export type RemoveInstrumentationEventListener = () => void;

type Listener = (event: never) => unknown;

let eventsMade = 0;

/** @internal A producer's listeners. */
export class Listeners {
  readonly #added = new Set<{ readonly type: string; readonly listener: Listener }>();

  constructor(private readonly logger: Logger) {}

  add(type: string, listener: Listener): RemoveInstrumentationEventListener {
    if (!Object.values(EVENTS).includes(type))
      throw new KafkaJSNonRetriableError(`An event's name must be one of producer.events`);
    checkFunction('listener', listener);
    const entry = { type, listener };
    this.#added.add(entry);
    return () => void this.#added.delete(entry);
  }

  has(type: string): boolean {
    for (const entry of this.#added) if (entry.type === type) return true;
    return false;
  }

  emit(type: string, payload?: object): void {
    const listening = [...this.#added].filter((entry) => entry.type === type);
    if (listening.length === 0) return;
    const event = { id: eventsMade++, type, timestamp: Date.now(), payload };
    for (const { listener } of listening) void this.#tell(listener, event);
  }

  async #tell(listener: Listener, event: InstrumentationEvent<unknown>): Promise<void> {
    try {
      await listener(event as never);
    } catch (error) {
      this.logger.error(`A listener failed: ${nonRetriable(error).message}`, {
        eventName: event.type,
      });
    }
  }
}
