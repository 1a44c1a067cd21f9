// What the global and the topic conf's set, get and dump calls have in common.
import {
  checkCell,
  checkCellOrNull,
  checkErrstr,
  checkSize,
  checkString,
  checkStringOrNull,
  writeText,
} from '../../base/calls/arguments';
import type { Cell, Out } from '../../base/calls/cell';
import type { Values } from './values';

/** There is no such property. */
export const RD_KAFKA_CONF_UNKNOWN = -2;
/** The value is not valid, or the property is refused. */
export const RD_KAFKA_CONF_INVALID = -1;
/** Success. */
export const RD_KAFKA_CONF_OK = 0;

/** The result of setting or reading a property. */
export type rd_kafka_conf_res_t =
  typeof RD_KAFKA_CONF_UNKNOWN | typeof RD_KAFKA_CONF_INVALID | typeof RD_KAFKA_CONF_OK;

/** Why a property was not set. */
export interface Failure {
  readonly result: typeof RD_KAFKA_CONF_UNKNOWN | typeof RD_KAFKA_CONF_INVALID;
  readonly text: string;
}

/** The failure for a bad value, if there is an error. */
export function invalid(error: string | undefined): Failure | undefined {
  return error === undefined ? undefined : { result: RD_KAFKA_CONF_INVALID, text: error };
}

/** Checks the arguments that follow the conf in a set call. */
export function checkSetArguments(
  call: string,
  name: unknown,
  value: unknown,
  errstr: unknown,
  size: unknown,
): void {
  checkString(call, 'name', name);
  checkStringOrNull(call, 'value', value);
  checkErrstr(call, errstr, size);
}

/** Turns an outcome into C's result and errstr. */
export function report(
  failure: Failure | undefined,
  errstr: Out<string> | null,
  size?: number,
): rd_kafka_conf_res_t {
  if (!failure) return RD_KAFKA_CONF_OK;
  writeText(errstr, failure.text, size);
  return failure.result;
}

/** A get call on the first of `sources` that has the property. */
export function getProperty(
  call: string,
  sources: readonly Values[],
  name: string,
  dest: Out<string> | null,
  size: Cell<number | undefined> | null,
): rd_kafka_conf_res_t {
  checkString(call, 'name', name);
  checkCellOrNull(call, 'dest', dest);
  checkCellOrNull(call, 'dest_size', size);
  const room = checkSize(call, 'dest_size.value', size?.value ?? 0);
  for (const values of sources) {
    const property = values.scope.find(name);
    const text = property && values.text(property);
    if (text === undefined) continue;
    writeText(dest, text, room || undefined);
    if (size) size.value = Buffer.byteLength(text) + 1;
    return RD_KAFKA_CONF_OK;
  }
  return RD_KAFKA_CONF_UNKNOWN;
}

/** A dump call. */
export function dumpProperties(call: string, values: Values, cntp: Out<number>): string[] {
  checkCell(call, 'cntp', cntp);
  const dump = values.dump();
  cntp.value = dump.length;
  return dump;
}
