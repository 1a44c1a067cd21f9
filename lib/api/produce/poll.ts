// The calls that serve callbacks and empty the queue.
import { checkInt32, checkTruth } from '../../base/calls/arguments';
import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR__PURGE_QUEUE,
  RD_KAFKA_RESP_ERR__STATE,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import type { rd_kafka_t } from '../../base/handles/handle';
import { addon } from '../../binding/addon';
import { type Client, clientOf } from '../../client/client';
import { flushing } from '../../client/waits/flush';
import { checkSignal, checkTimeout, type Wait } from '../../client/waits/waiting';

/** Purges the messages that are not on the wire. They are reported with `_PURGE_QUEUE`. */
export const RD_KAFKA_PURGE_F_QUEUE = 1;
/** Purges the messages that await an answer. They are reported with `_PURGE_INFLIGHT`. */
export const RD_KAFKA_PURGE_F_INFLIGHT = 2;
/** Accepted by `rd_kafka_purge`, which never waits. */
export const RD_KAFKA_PURGE_F_NON_BLOCKING = 4;

// Includes 0x100, an internal flag that librdkafka also accepts.
const PURGE_FLAGS = 0x107;

function polling(client: Client): Wait<number> {
  return {
    step() {
      const count = client.serve();
      return count > 0 || client.interrupted ? count : undefined;
    },
    timedOut: () => 0,
    destroyed: () => RD_KAFKA_RESP_ERR__DESTROY,
  };
}

/**
 * Runs the callbacks of the events that are ready, waiting up to `timeout_ms` for one (-1: without
 * limit). Returns the number of events; a batch of delivery reports is one. Inside a callback it
 * returns 0, and on an attached handle whose owner is gone, `_DESTROY`.
 */
export function rd_kafka_poll(rk: rd_kafka_t, timeout_ms: number): number {
  const client = clientOf('rd_kafka_poll', rk);
  // Programs ported from C poll after every message, so an idle poll must be cheap.
  if (timeout_ms === 0 && client.isOwner && client.isIdle) return 0;
  const timeout = checkTimeout('rd_kafka_poll', timeout_ms);
  return client.isInCallback ? 0 : client.wait(timeout, polling(client));
}

/** As `rd_kafka_poll`, while the event loop runs. Gives `_DESTROY` if the handle is destroyed. */
export function rd_kafka_poll_async(
  rk: rd_kafka_t,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<number> {
  const call = 'rd_kafka_poll_async';
  const client = clientOf(call, rk);
  checkSignal(call, signal);
  // Deferred, or a loop of polls that all find work would starve the event loop.
  return client.waitAsync(checkTimeout(call, timeout_ms), polling(client), signal, true);
}

/** Makes callbacks run from the event loop as events arrive, or stops that. */
export function rd_kafka_auto_poll(rk: rd_kafka_t, enable: boolean | number): void {
  const call = 'rd_kafka_auto_poll';
  const client = clientOf(call, rk);
  client.pollsItself = checkTruth(call, 'enable', enable);
  addon.wake(client.port);
}

/** From a callback, makes the running poll or flush return once that callback does. */
export function rd_kafka_yield(rk: rd_kafka_t): void {
  const client = clientOf('rd_kafka_yield', rk);
  if (client.isInCallback) client.interrupted = true;
}

/**
 * Sends what is queued without lingering, and serves callbacks until every message has had its
 * report. Returns 0, `_TIMED_OUT`, or `_STATE` inside a callback. If a message has failed and no
 * callback, event or promise got its report, the next flush to finish returns that error, once.
 */
export function rd_kafka_flush(rk: rd_kafka_t, timeout_ms: number): rd_kafka_resp_err_t {
  const client = clientOf('rd_kafka_flush', rk);
  const timeout = checkTimeout('rd_kafka_flush', timeout_ms);
  if (client.isInCallback) return RD_KAFKA_RESP_ERR__STATE;
  return client.wait(timeout, flushing(client, true, timeout));
}

/** As `rd_kafka_flush`, while the event loop runs. Gives `_DESTROY` if the handle is destroyed. */
export function rd_kafka_flush_async(
  rk: rd_kafka_t,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<rd_kafka_resp_err_t> {
  const call = 'rd_kafka_flush_async';
  const client = clientOf(call, rk);
  checkSignal(call, signal);
  const timeout = checkTimeout(call, timeout_ms);
  // Deferred if it would not wait, or a loop that repeats it would starve the event loop.
  return client.waitAsync(timeout, flushing(client, false, timeout), signal, timeout === 0);
}

/** The messages whose reports have not been served, plus the events that wait for a poll. */
export function rd_kafka_outq_len(rk: rd_kafka_t): number {
  const client = clientOf('rd_kafka_outq_len', rk);
  client.releaseServed();
  const [unsettled, unserved, inInbox] = addon.counts(client.port);
  // An event whose callback is running does not count as waiting.
  const taken = Math.max(0, client.unfinishedEvents - (client.isInCallback ? 1 : 0));
  return unsettled + unserved + client.waitingSends + inInbox + taken + client.events.size;
}

/**
 * Fails queued messages now; poll for their reports. One that was in flight may still reach the
 * log. Returns 0, or `_INVALID_ARG` for an unknown flag.
 */
export function rd_kafka_purge(rk: rd_kafka_t, purge_flags: number): rd_kafka_resp_err_t {
  const client = clientOf('rd_kafka_purge', rk);
  const flags = checkInt32('rd_kafka_purge', 'purge_flags', purge_flags);
  if (flags & ~PURGE_FLAGS) return RD_KAFKA_RESP_ERR__INVALID_ARG;
  if (client.hasEnded()) return RD_KAFKA_RESP_ERR__DESTROY;
  const queued = (flags & RD_KAFKA_PURGE_F_QUEUE) !== 0;
  addon.purge(client.port, queued, (flags & RD_KAFKA_PURGE_F_INFLIGHT) !== 0);
  if (queued) client.failWaitingSends(RD_KAFKA_RESP_ERR__PURGE_QUEUE);
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}
