import { constants } from 'node:os';
import { checkInt32 } from '../calls/arguments';
import { lastError } from './last-error';
import * as codes from './error-codes';

/** The queue is full. */
export const ENOBUFS: number = constants.errno.ENOBUFS;
/** The message is too large. */
export const EMSGSIZE: number = constants.errno.EMSGSIZE;
/** The cluster has no such partition. */
export const ESRCH: number = constants.errno.ESRCH;
/** The cluster has no such topic. */
export const ENOENT: number = constants.errno.ENOENT;
/** An argument or the configuration is not valid. */
export const EINVAL: number = constants.errno.EINVAL;
/** A fatal error has stopped the producer. */
export const ECANCELED: number = constants.errno.ECANCELED;
/** The transaction's state forbids producing. */
export const ENOEXEC: number = constants.errno.ENOEXEC;
/** The call conflicts with another, or no part of the spool's directory is free. */
export const EBUSY: number = constants.errno.EBUSY;
/** The wait timed out. */
export const ETIMEDOUT: number = constants.errno.ETIMEDOUT;
/** The spool's disk is full. */
export const ENOSPC: number = constants.errno.ENOSPC;
/** The spool's disk has failed. */
export const EIO: number = constants.errno.EIO;

const MEANINGS = new Map<number, { text: string; code?: codes.rd_kafka_resp_err_t }>([
  [0, { text: 'Success' }],
  [ENOBUFS, { text: 'No buffer space available', code: codes.RD_KAFKA_RESP_ERR__QUEUE_FULL }],
  [EMSGSIZE, { text: 'Message too long', code: codes.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE }],
  [ESRCH, { text: 'No such process', code: codes.RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION }],
  [ENOENT, { text: 'No such file or directory', code: codes.RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC }],
  [EINVAL, { text: 'Invalid argument', code: codes.RD_KAFKA_RESP_ERR__INVALID_ARG }],
  [ECANCELED, { text: 'Operation canceled', code: codes.RD_KAFKA_RESP_ERR__FATAL }],
  [ENOEXEC, { text: 'Exec format error' }],
  [ENOSPC, { text: 'No space left on device' }],
  [EIO, { text: 'Input/output error' }],
  [constants.errno.EFBIG, { text: 'File too large' }],
  [constants.errno.EDQUOT, { text: 'Disk quota exceeded' }],
  [constants.errno.EROFS, { text: 'Read-only file system' }],
  [constants.errno.EACCES, { text: 'Permission denied' }],
  [constants.errno.EMFILE, { text: 'Too many open files' }],
  [EBUSY, { text: 'Device or resource busy', code: codes.RD_KAFKA_RESP_ERR__CONFLICT }],
  [ETIMEDOUT, { text: 'Connection timed out', code: codes.RD_KAFKA_RESP_ERR__TIMED_OUT }],
]);

/** The errno of the last call that failed on this thread. Success leaves it alone. */
export function errno(): number {
  return lastError.errno;
}

/** The same as `errno()`. */
export function rd_kafka_errno(): number {
  return lastError.errno;
}

/** The error code of this thread's last call that sets errno; 0 after an accepted produce. */
export function rd_kafka_last_error(): codes.rd_kafka_resp_err_t {
  return lastError.code;
}

/** C's text for an errno that this library sets, or a placeholder that holds the number. */
export function strerror(errnum: number): string {
  return MEANINGS.get(checkInt32('strerror', 'errnum', errnum))?.text ?? `Unknown error ${errnum}`;
}

/** The error code that an errno stands for; `_FAIL` for any other number, 0 included. */
export function rd_kafka_errno2err(errnox: number): codes.rd_kafka_resp_err_t {
  checkInt32('rd_kafka_errno2err', 'errnox', errnox);
  return MEANINGS.get(errnox)?.code ?? codes.RD_KAFKA_RESP_ERR__FAIL;
}
