import { wrongType } from '../base/calls/arguments';
import type { rd_kafka_t } from '../base/handles/handle';
import { clientOf } from '../client/client';

/**
 * Has `func` run just before the handle drains: in `rd_kafka_destroy`, and when its thread exits.
 * Code that buffers messages of its own passes them to `rd_kafka_produce_async` or its like there,
 * synchronously, and they are sent or spooled with the rest, even if the queue is full.
 *
 * Functions run in the order in which they were added, and again if the handle is destroyed after
 * the exit has begun. An exception is logged. Returns a function that removes `func`.
 */
export function rd_kafka_before_drain(rk: rd_kafka_t, func: () => void): () => void {
  const call = 'rd_kafka_before_drain';
  const client = clientOf(call, rk);
  if (typeof func !== 'function') throw wrongType(call, 'func', 'a function', func);
  return client.beforeDrain(func);
}
