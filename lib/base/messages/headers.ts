import {
  type Bytes,
  checkBytes,
  checkCell,
  checkCellOrNull,
  checkSize,
  checkString,
  copyBytes,
} from '../calls/arguments';
import type { Out } from '../calls/cell';
import {
  RD_KAFKA_RESP_ERR__NOENT,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../errors/error-codes';
import { OpaqueType } from '../calls/opaque';

/** One header. */
export interface Header {
  readonly name: string;
  readonly value: Buffer | null;
}

/** An ordered list of headers, in which names may repeat. Calls that take one copy it. */
export class rd_kafka_headers_t {
  declare private readonly brand: never;
}

const lists = new OpaqueType<rd_kafka_headers_t, Header[]>('rd_kafka_headers_t');

/** Makes a list that owns `entries`. */
export function headersFrom(entries: Header[]): rd_kafka_headers_t {
  return lists.wrap(new rd_kafka_headers_t(), entries);
}

/** Checks a list argument and gives its live entries. */
export function headerEntries(call: string, name: string, hdrs: unknown): readonly Header[] {
  return lists.unwrap(call, name, hdrs);
}

function giveValue(
  call: string,
  header: Header | undefined,
  valuep: Out<Buffer>,
  sizep: Out<number> | null,
): rd_kafka_resp_err_t {
  checkCell(call, 'valuep', valuep);
  checkCellOrNull(call, 'sizep', sizep);
  if (!header) return RD_KAFKA_RESP_ERR__NOENT;
  valuep.value = header.value;
  if (sizep) sizep.value = header.value?.length ?? 0;
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/** Makes an empty list. `initial_count` is only a hint. */
export function rd_kafka_headers_new(initial_count: number): rd_kafka_headers_t {
  checkSize('rd_kafka_headers_new', 'initial_count', initial_count);
  return headersFrom([]);
}

/** Copies a list and its values. */
export function rd_kafka_headers_copy(src: rd_kafka_headers_t): rd_kafka_headers_t {
  const entries = lists.unwrap('rd_kafka_headers_copy', 'src', src);
  return headersFrom(
    entries.map(({ name, value }) => ({ name, value: value && Buffer.from(value) })),
  );
}

/** Ends a list's use. Messages produced with it are not affected. */
export function rd_kafka_headers_destroy(hdrs: rd_kafka_headers_t): void {
  lists.destroy('rd_kafka_headers_destroy', 'hdrs', hdrs);
}

/** Appends a header with a copy of `value`. A size of -1 means all of it. */
export function rd_kafka_header_add(
  hdrs: rd_kafka_headers_t,
  name: string,
  name_size: number,
  value: Bytes,
  value_size: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_header_add';
  const entries = lists.unwrap(call, 'hdrs', hdrs);
  checkBytes(call, 'name', checkString(call, 'name', name), name_size);
  entries.push({ name, value: copyBytes(call, 'value', value, value_size) });
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/** Removes every header of that name; `_NOENT` if there is none. */
export function rd_kafka_header_remove(
  hdrs: rd_kafka_headers_t,
  name: string,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_header_remove';
  const entries = lists.unwrap(call, 'hdrs', hdrs);
  checkString(call, 'name', name);
  const kept = entries.filter((header) => header.name !== name);
  if (kept.length === entries.length) return RD_KAFKA_RESP_ERR__NOENT;
  lists.wrap(hdrs, kept);
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/** Reads the last header of that name; `_NOENT` if there is none. */
export function rd_kafka_header_get_last(
  hdrs: rd_kafka_headers_t,
  name: string,
  valuep: Out<Buffer>,
  sizep: Out<number> | null = null,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_header_get_last';
  const entries = lists.unwrap(call, 'hdrs', hdrs);
  checkString(call, 'name', name);
  const last = entries.findLast((header) => header.name === name);
  return giveValue(call, last, valuep, sizep);
}

/** Reads header number `idx` among those of that name; `_NOENT` past the last. */
export function rd_kafka_header_get(
  hdrs: rd_kafka_headers_t,
  idx: number,
  name: string,
  valuep: Out<Buffer>,
  sizep: Out<number> | null = null,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_header_get';
  const entries = lists.unwrap(call, 'hdrs', hdrs);
  let toSkip = checkSize(call, 'idx', idx);
  checkString(call, 'name', name);
  const found = entries.find((header) => header.name === name && toSkip-- === 0);
  return giveValue(call, found, valuep, sizep);
}

/** Reads header number `idx`; `_NOENT` past the last. */
export function rd_kafka_header_get_all(
  hdrs: rd_kafka_headers_t,
  idx: number,
  namep: Out<string>,
  valuep: Out<Buffer>,
  sizep: Out<number> | null = null,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_header_get_all';
  const header = lists.unwrap(call, 'hdrs', hdrs).at(checkSize(call, 'idx', idx));
  checkCell(call, 'namep', namep);
  const result = giveValue(call, header, valuep, sizep);
  if (header) namep.value = header.name;
  return result;
}

/** The number of headers in the list. */
export function rd_kafka_header_cnt(hdrs: rd_kafka_headers_t): number {
  return lists.unwrap('rd_kafka_header_cnt', 'hdrs', hdrs).length;
}
