import { checkCell, checkInt32 } from '../calls/arguments';
import type { Out } from '../calls/cell';
import type { rd_kafka_resp_err_t } from './error-codes';
import { ERROR_TABLE } from './error-table';

/** One error code with its name and text. */
export interface rd_kafka_err_desc {
  readonly code: rd_kafka_resp_err_t;
  readonly name: string;
  readonly desc: string;
}

const DESCRIPTIONS = new Map<number, rd_kafka_err_desc>(
  ERROR_TABLE.map(([code, name, desc]) => [
    code,
    Object.freeze({ code: code as rd_kafka_resp_err_t, name, desc }),
  ]),
);

/** A code's text, or a placeholder that holds an unknown number. */
export function rd_kafka_err2str(err: number): string {
  return DESCRIPTIONS.get(checkInt32('rd_kafka_err2str', 'err', err))?.desc ?? `Err-${err}?`;
}

/** A code's name without `RD_KAFKA_RESP_ERR_`, or a placeholder that holds an unknown number. */
export function rd_kafka_err2name(err: number): string {
  return DESCRIPTIONS.get(checkInt32('rd_kafka_err2name', 'err', err))?.name ?? `ERR_${err}?`;
}

/** Lists every error code, in ascending order and without C's empty slots. */
export function rd_kafka_get_err_descs(
  errdescs: Out<rd_kafka_err_desc[]>,
  cntp: Out<number>,
): void {
  checkCell('rd_kafka_get_err_descs', 'errdescs', errdescs);
  checkCell('rd_kafka_get_err_descs', 'cntp', cntp);
  errdescs.value = [...DESCRIPTIONS.values()];
  cntp.value = DESCRIPTIONS.size;
}
