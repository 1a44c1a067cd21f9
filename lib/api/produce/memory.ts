import { isUint8Array } from 'node:util/types';
import { constants } from 'node:buffer';
import { allocate, free } from '../../base/messages/allocations';
import { checkSize, outOfRange, wrongType } from '../../base/calls/arguments';
import type { rd_kafka_t } from '../../base/handles/handle';

function allocateAtMost(call: string, size: number): Buffer {
  if (size <= constants.MAX_LENGTH) return allocate(size);
  throw outOfRange(call, 'size', `at most ${constants.MAX_LENGTH}`, size);
}

/** Makes a zeroed buffer that `F_FREE` or `rd_kafka_mem_free` detaches, leaving it of length 0. */
export function rd_kafka_mem_malloc(_rk: rd_kafka_t | null, size: number): Buffer {
  const call = 'rd_kafka_mem_malloc';
  return allocateAtMost(call, checkSize(call, 'size', size));
}

/** As `rd_kafka_mem_malloc`, for `num * size` bytes. */
export function rd_kafka_mem_calloc(_rk: rd_kafka_t | null, num: number, size: number): Buffer {
  const call = 'rd_kafka_mem_calloc';
  return allocateAtMost(call, checkSize(call, 'num', num) * checkSize(call, 'size', size));
}

/** Frees a buffer from `rd_kafka_mem_malloc`. Anything else that a call gave is left alone. */
export function rd_kafka_mem_free(
  _rk: rd_kafka_t | null,
  ptr: Uint8Array | string | readonly number[] | null,
): void {
  const given: unknown = ptr;
  if (isUint8Array(given)) free(given);
  else if (given !== null && typeof given !== 'string' && !Array.isArray(given))
    throw wrongType('rd_kafka_mem_free', 'ptr', 'a Uint8Array, a string, an array or null', ptr);
}
