import type { rd_kafka_resp_err_t } from './error-codes';

/**
 * What `rd_kafka_last_error` and `errno` return. Each thread loads its own copy of this module.
 * An accepted produce resets the code with one store: `lastError.code = 0`.
 */
export const lastError: { code: rd_kafka_resp_err_t; errno: number } = { code: 0, errno: 0 };

/** Records why a call failed. */
export function setLastError(code: rd_kafka_resp_err_t, errno: number): void {
  lastError.code = code;
  lastError.errno = errno;
}
