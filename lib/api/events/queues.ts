// The queues of the event interface. No call here sets errno.
import { writeSync } from 'node:fs';
import {
  type Bytes,
  checkCallback,
  checkInt32,
  copyBytes,
  usedAfterDestroy,
  wrongType,
} from '../../base/calls/arguments';
import {
  RD_KAFKA_RESP_ERR__NOT_CONFIGURED,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import { rd_kafka_event_t } from '../../base/handles/event-handle';
import type { rd_kafka_t } from '../../base/handles/handle';
import { LogLevel } from '../../base/logs/log-level';
import { addon } from '../../binding/addon';
import { type Client, clientOf } from '../../client/client';
import { EventList } from '../../client/reports/event-queue';
import { checkSignal, checkTimeout, type Wait } from '../../client/waits/waiting';
import { rd_kafka_poll, rd_kafka_poll_async } from '../produce/poll';
import { eventOf } from './events';

interface QueueState {
  readonly client: Client;
  readonly list: EventList;
  /** Whether the list ends with this handle. */
  readonly ownsList: boolean;
  isDestroyed: boolean;
}

/** A queue of one producer's events. */
export class rd_kafka_queue_t {
  readonly #state: QueueState;

  /** @internal */
  constructor(client: Client, list: EventList, ownsList = false) {
    this.#state = { client, list, ownsList, isDestroyed: false };
  }

  /** @internal Checks a queue argument, which may have been destroyed. */
  static unwrap(call: string, name: string, rkqu: unknown): QueueState {
    if (typeof rkqu === 'object' && rkqu !== null && #state in rkqu) return rkqu.#state;
    throw wrongType(call, name, 'an rd_kafka_queue_t', rkqu);
  }

  /** The same as `rd_kafka_queue_destroy`. */
  [Symbol.dispose](): void {
    rd_kafka_queue_destroy(this);
  }
}

function stateOf(call: string, rkqu: unknown, name = 'rkqu'): QueueState {
  const state = rd_kafka_queue_t.unwrap(call, name, rkqu);
  if (state.isDestroyed) throw usedAfterDestroy(call, name);
  if (state.client.destroyed) throw usedAfterDestroy(call, `${name}'s producer`);
  return state;
}

/** @internal Checks a queue argument, which must belong to `client`. */
export function listWithin(client: Client, call: string, name: string, rkqu: unknown): EventList {
  const state = stateOf(call, rkqu, name);
  if (state.client === client) return state.list;
  throw new TypeError(`${call}: ${name} belongs to another handle`);
}

function lengthOf({ client, list }: QueueState): number {
  client.adminRequests.collect();
  const { events, port, eventCount: withLogs } = client;
  const [, , withoutLogs] = addon.counts(port);
  let { length } = list;
  if (events.main.destination === list.destination) length += withoutLogs + client.unfinishedEvents;
  if (events.logs.destination === list.destination) length += Math.max(0, withLogs - withoutLogs);
  return length;
}

function polling(state: QueueState): Wait<rd_kafka_event_t | null> {
  const { client, list } = state;
  list.isPolled = true;
  return {
    step() {
      if (state.isDestroyed) return null;
      if (list.length === 0) client.serve();
      if (client.destroyed) return null;
      const parked = client.events.shift(list);
      if (parked) return eventOf(client, parked);
      if (!list.isYielded && !client.interrupted) return undefined;
      list.isYielded = false;
      return null;
    },
    timedOut: () => null,
    destroyed: () => null,
  };
}

/** The queue that gets the events that `rd_kafka_conf_set_events` enabled. */
export function rd_kafka_queue_get_main(rk: rd_kafka_t): rd_kafka_queue_t {
  const client = clientOf('rd_kafka_queue_get_main', rk);
  return new rd_kafka_queue_t(client, client.events.main);
}

/** The queue of token refresh events, or null without `rd_kafka_conf_enable_sasl_queue`. */
export function rd_kafka_queue_get_sasl(rk: rd_kafka_t): rd_kafka_queue_t | null {
  const client = clientOf('rd_kafka_queue_get_sasl', rk);
  return client.conf.saslQueue ? new rd_kafka_queue_t(client, client.events.tokenRefreshes) : null;
}

/** Makes an empty queue, for `rd_kafka_queue_forward` or `rd_kafka_set_log_queue`. */
export function rd_kafka_queue_new(rk: rd_kafka_t): rd_kafka_queue_t {
  return new rd_kafka_queue_t(clientOf('rd_kafka_queue_new', rk), new EventList(), true);
}

/**
 * Ends a queue handle; a poll that waits on it gives null. The events of a queue from
 * `rd_kafka_queue_new` go back to the main queue, except the results of admin requests.
 */
export function rd_kafka_queue_destroy(rkqu: rd_kafka_queue_t): void {
  const state = rd_kafka_queue_t.unwrap('rd_kafka_queue_destroy', 'rkqu', rkqu);
  const { client, list, ownsList, isDestroyed } = state;
  state.isDestroyed = true;
  if (isDestroyed || client.destroyed) return;
  if (ownsList) client.events.close(list);
  addon.wake(client.port);
}

/** Sends the events of `src` to `dst`, a queue of the same handle. Null stops that. */
export function rd_kafka_queue_forward(src: rd_kafka_queue_t, dst: rd_kafka_queue_t | null): void {
  const call = 'rd_kafka_queue_forward';
  const { client, list } = stateOf(call, src, 'src');
  const target = dst === null ? null : listWithin(client, call, 'dst', dst);
  if (target?.leadsTo(list)) throw new RangeError(`${call}: dst leads back to src`);
  list.forwardTo(target);
  addon.wake(client.port);
}

/**
 * Sends log events to `rkqu`, or to the main queue if it is null; `RD_KAFKA_EVENT_LOG` is not needed.
 * Returns 0, or `_NOT_CONFIGURED` without `log.queue=true`.
 */
export function rd_kafka_set_log_queue(
  rk: rd_kafka_t,
  rkqu: rd_kafka_queue_t | null,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_set_log_queue';
  const client = clientOf(call, rk);
  const list = rkqu === null ? client.events.main : listWithin(client, call, 'rkqu', rkqu);
  if (!client.conf.settings['log.queue']) return RD_KAFKA_RESP_ERR__NOT_CONFIGURED;
  client.events.logs = list;
  client.events.hasLogQueue = true;
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/** The number of events that wait in the queue, those for callbacks included. */
export function rd_kafka_queue_length(rkqu: rd_kafka_queue_t): number {
  return lengthOf(stateOf('rd_kafka_queue_length', rkqu));
}

/**
 * The next event, waiting up to `timeout_ms` (-1: without limit), or null. What has a callback is
 * given to that callback meanwhile, and makes no event. Inside a callback it does not wait.
 */
export function rd_kafka_queue_poll(
  rkqu: rd_kafka_queue_t,
  timeout_ms: number,
): rd_kafka_event_t | null {
  const state = stateOf('rd_kafka_queue_poll', rkqu);
  const timeout = checkTimeout('rd_kafka_queue_poll', timeout_ms);
  return state.client.wait(state.client.isInCallback ? 0 : timeout, polling(state));
}

/** As `rd_kafka_queue_poll`, while the event loop runs. Gives null if the handle is destroyed. */
export function rd_kafka_queue_poll_async(
  rkqu: rd_kafka_queue_t,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<rd_kafka_event_t | null> {
  const call = 'rd_kafka_queue_poll_async';
  const state = stateOf(call, rkqu);
  checkSignal(call, signal);
  // Events that are already in the list are given at once. Otherwise the poll first yields to the
  // event loop, which a loop of busy polls would starve.
  const isDeferred = state.list.length === 0;
  return state.client.waitAsync(checkTimeout(call, timeout_ms), polling(state), signal, isDeferred);
}

/** The same as `rd_kafka_poll` on the queue's producer: callbacks belong to no one queue. */
export function rd_kafka_queue_poll_callback(rkqu: rd_kafka_queue_t, timeout_ms: number): number {
  return rd_kafka_poll(stateOf('rd_kafka_queue_poll_callback', rkqu).client.handle, timeout_ms);
}

/** The same as `rd_kafka_poll_async` on the queue's producer. */
export function rd_kafka_queue_poll_callback_async(
  rkqu: rd_kafka_queue_t,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<number> {
  const { client } = stateOf('rd_kafka_queue_poll_callback_async', rkqu);
  return rd_kafka_poll_async(client.handle, timeout_ms, signal);
}

/** Makes the `rd_kafka_queue_poll` that waits on this queue, or else the next, give null. */
export function rd_kafka_queue_yield(rkqu: rd_kafka_queue_t): void {
  const { client, list } = stateOf('rd_kafka_queue_yield', rkqu);
  list.isYielded = true;
  addon.wake(client.port);
}

function watch(state: QueueState, notify: (() => void) | null): void {
  const { client, list } = state;
  if (notify === null) return void client.events.watchers.delete(list);
  client.events.watchers.set(list, () => {
    if (!client.destroyed && lengthOf(state) > 0) notify();
  });
  addon.wake(client.port);
}

/**
 * Calls `event_cb` from the event loop when events have arrived in the queue; null stops that. It
 * may poll, and should take every event: those that it leaves may not be announced again.
 */
export function rd_kafka_queue_cb_event_enable<Opaque>(
  rkqu: rd_kafka_queue_t,
  event_cb: ((rk: rd_kafka_t, qev_opaque: Opaque) => void) | null,
  qev_opaque: Opaque,
): void {
  const call = 'rd_kafka_queue_cb_event_enable';
  const state = stateOf(call, rkqu);
  const callback = checkCallback(call, 'event_cb', event_cb);
  watch(state, callback && callback.bind(undefined, state.client.handle, qev_opaque));
}

/**
 * As `rd_kafka_queue_cb_event_enable`, but writes `payload` to the non-blocking descriptor `fd`; -1
 * stops that. The write is made from the event loop, so it cannot wake this thread.
 */
export function rd_kafka_queue_io_event_enable(
  rkqu: rd_kafka_queue_t,
  fd: number,
  payload: Bytes,
  size: number,
): void {
  const call = 'rd_kafka_queue_io_event_enable';
  const state = stateOf(call, rkqu);
  const bytes = copyBytes(call, 'payload', payload, size) ?? Buffer.alloc(0);
  const write = (): void => {
    try {
      writeSync(fd, bytes);
    } catch (error) {
      // A full pipe wakes its reader anyway.
      if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return;
      watch(state, null);
      const text = `Events are no longer announced on descriptor ${fd}: ${(error as Error).message}`;
      state.client.log(LogLevel.Error, 'QUEUE', text);
    }
  };
  watch(state, checkInt32(call, 'fd', fd) < 0 ? null : write);
}
