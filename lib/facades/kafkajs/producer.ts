import { checkTimeout } from '../common/checks';
import { KafkaJSNonRetriableError } from './errors/classes';
import { errorOf, nonRetriable } from './errors/from-codes';
import { Placement } from './messages/placement';
import { checkBatch, type CheckedBatch, type Sender, senderOf } from './messages/records';
import {
  type ConnectEvent,
  type DisconnectEvent,
  EVENTS,
  Listeners,
  type ProducerEvents,
  type RemoveInstrumentationEventListener,
  type RequestEvent,
  type RequestQueueSizeEvent,
  type RequestTimeoutEvent,
} from './monitoring/events';
import type { Logger } from './monitoring/logger';
import type { ProducerOptions } from './options/producer';
import { Lifecycle } from './session/lifecycle';
import type { Transaction } from './session/transaction';

interface EventsByName {
  'producer.connect': ConnectEvent;
  'producer.disconnect': DisconnectEvent;
  'producer.network.request': RequestEvent;
  'producer.network.request_timeout': RequestTimeoutEvent;
  'producer.network.request_queue_size': RequestQueueSizeEvent;
}

/** KafkaJS's producer. */
export interface Producer extends Sender, AsyncDisposable {
  /** Resolves once a broker has answered. It may be called again after `disconnect`. */
  connect: () => Promise<void>;
  /** Waits for the sends that were made, and aborts an open transaction. */
  disconnect: () => Promise<void>;
  /** Begins a transaction. Needs `transactionalId`. */
  transaction: () => Promise<Transaction>;
  /**
   * Waits until the messages of each call so far are synced to the spool's device, whatever the
   * brokers do. Rejects if a message was refused or the sync failed, and after `timeoutMs`.
   */
  syncSpool: (timeoutMs?: number) => Promise<void>;
  isIdempotent: () => boolean;
  readonly events: ProducerEvents;
  on: <Name extends keyof EventsByName>(
    eventName: Name,
    listener: (event: EventsByName[Name]) => unknown,
  ) => RemoveInstrumentationEventListener;
  logger: () => Logger;
}

function checkCall(given: unknown, needsAllAcks: boolean): CheckedBatch {
  try {
    const batch = checkBatch(given);
    if (!needsAllAcks || batch.settings.acks === -1) return batch;
    throw new KafkaJSNonRetriableError('An idempotent or transactional send needs acks of -1');
  } catch (error) {
    throw nonRetriable(error);
  }
}

async function beginTransaction(
  lifecycle: Lifecycle,
  options: ProducerOptions,
): Promise<Transaction> {
  if (options.transactionalId === '')
    throw new KafkaJSNonRetriableError('A transaction needs a producer with a transactionalId');
  const open = await lifecycle.session.beginTransaction();
  return {
    ...senderOf(async (batch) => {
      const checked = checkCall(batch, true);
      open.checkActive();
      return open.send(checked);
    }),
    sendOffsets: (offsets) => open.sendOffsets(offsets),
    commit: () => open.commit(),
    abort: () => open.abort(),
    isActive: () => open.isActive,
  };
}

async function syncSpool(lifecycle: Lifecycle, timeoutMs: unknown): Promise<void> {
  const { spoolSync } = lifecycle.session.plain.connection.channel;
  const failure = await spoolSync.wait(checkTimeout('timeoutMs', timeoutMs));
  if (failure) throw errorOf(failure.code, failure.text);
}

/** @internal As in KafkaJS, it is a plain object whose functions need no `this`. */
export function makeProducer(options: ProducerOptions, clientLogger: Logger): Producer {
  const logger = clientLogger.namespace('Producer');
  const listeners = new Listeners(logger);
  const placement = new Placement(options.createPartitioner);
  const lifecycle = new Lifecycle({ options, logger, listeners, placement });
  return {
    ...senderOf(async (batch) => {
      const checked = checkCall(batch, options.isIdempotent);
      return lifecycle.session.plain.send(checked);
    }),
    connect: () => lifecycle.connect(),
    disconnect: () => lifecycle.disconnect(),
    [Symbol.asyncDispose]: () => lifecycle.disconnect(),
    transaction: () => beginTransaction(lifecycle, options),
    syncSpool: (timeoutMs = -1) => syncSpool(lifecycle, timeoutMs),
    isIdempotent: () => options.isIdempotent,
    events: EVENTS,
    on: (eventName, listener) => listeners.add(eventName, listener),
    logger: () => logger,
  };
}
