// The calls for a producer with a disk spool. librdkafka has none of them.
import {
  RD_KAFKA_RESP_ERR__NOT_CONFIGURED,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import type { rd_kafka_t } from '../../base/handles/handle';
import type { rd_kafka_spool_stats_t } from '../../base/spool-stats';
import { addon } from '../../binding/addon';
import { clientOf } from '../../client/client';
import { checkSignal, checkTimeout } from '../../client/waits/waiting';

export type { rd_kafka_spool_stats_t };

/**
 * Waits until every message that the handle has accepted is synced to the spool's device, whatever
 * the brokers do. That includes the awaited sends that wait for room now. Returns 0, `_TIMED_OUT`,
 * `_FS` if the sync failed, the error of such a send, or `_NOT_CONFIGURED` without a spool.
 */
export function rd_kafka_spool_sync(rk: rd_kafka_t, timeout_ms: number): rd_kafka_resp_err_t {
  const call = 'rd_kafka_spool_sync';
  const { spoolSyncs } = clientOf(call, rk);
  const timeout = checkTimeout(call, timeout_ms);
  return spoolSyncs?.block(timeout) ?? RD_KAFKA_RESP_ERR__NOT_CONFIGURED;
}

/** As `rd_kafka_spool_sync`, while the event loop runs. Concurrent calls share their syncs. */
export function rd_kafka_spool_sync_async(
  rk: rd_kafka_t,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<rd_kafka_resp_err_t> {
  const call = 'rd_kafka_spool_sync_async';
  const { spoolSyncs } = clientOf(call, rk);
  checkSignal(call, signal);
  const timeout = checkTimeout(call, timeout_ms);
  return spoolSyncs?.wait(timeout, signal) ?? Promise.resolve(RD_KAFKA_RESP_ERR__NOT_CONFIGURED);
}

/** The spool's numbers as they are now, or null without a spool. It reads no file. */
export function rd_kafka_spool_stats(rk: rd_kafka_t): rd_kafka_spool_stats_t | null {
  const { hasSpool, port } = clientOf('rd_kafka_spool_stats', rk);
  return hasSpool ? addon.spoolSummary(port) : null;
}
