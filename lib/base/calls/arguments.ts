// Argument checks shared by every call. Each takes the call's name, the argument's name and the
// value. Nothing is coerced, and messages are built only on failure.
import { isUint8Array } from 'node:util/types';
import { TextEncoder } from 'node:util';
import type { Cell } from './cell';

/** A payload, key or header value: bytes, text sent as UTF-8, or null. */
export type Bytes = Uint8Array | string | null;

/** Stands for C's `FILE *`. */
export interface TextSink {
  write(text: string): unknown;
}

// Bound once, as V8 would look each up for every message.
const ByteArray = Uint8Array;
const { isView } = ArrayBuffer;

// A subclass can override these, to lie or to run code in the middle of a write.
function intrinsic<Name extends keyof Uint8Array>(
  name: Name,
): (this: Uint8Array) => Uint8Array[Name] {
  const typedArray = Object.getPrototypeOf(ByteArray.prototype) as object;
  return Reflect.getOwnPropertyDescriptor(typedArray, name)?.get as () => Uint8Array[Name];
}
const lengthOf = intrinsic('length');
const bufferOf = intrinsic('buffer');
const offsetOf = intrinsic('byteOffset');

// A subclass can override `length`, but not indexing.
function hasByte(data: Uint8Array, index: number): boolean {
  return (data[index] as number | undefined) !== undefined;
}

// Never shows text or contents, which may be a secret in the wrong position.
function describe(value: unknown): string {
  if (typeof value === 'number' || typeof value === 'bigint' || value == null) return String(value);
  if (typeof value !== 'object') return `a ${typeof value}`;
  return `an object (${Object.prototype.toString.call(value).slice(8, -1)})`;
}

/** The error for an argument of the wrong type. */
export function wrongType(call: string, name: string, expected: string, value: unknown): TypeError {
  return new TypeError(`${call}: ${name} must be ${expected}, not ${describe(value)}`);
}

/** Refuses a message with a field that is not in `known`, which would otherwise be dropped. */
export function checkMessageFields(
  call: string,
  message: object,
  known: ReadonlySet<string>,
): void {
  for (const name in message) {
    if (known.has(name) || (message as Record<string, unknown>)[name] === undefined) continue;
    const fields = [...known].join(', ');
    throw new TypeError(`${call}: a message has no field "${name.slice(0, 64)}", only ${fields}`);
  }
}

/** The error for a number that the argument cannot take. */
export function outOfRange(
  call: string,
  name: string,
  expected: string,
  value: unknown,
): RangeError {
  return new RangeError(`${call}: ${name} must be ${expected}, not ${describe(value)}`);
}

/** The error for an object that is used after its `*_destroy`. */
export function usedAfterDestroy(call: string, name: string): TypeError {
  return new TypeError(`${call}: ${name} has been destroyed`);
}

function badNumber(call: string, name: string, expected: string, value: unknown): Error {
  return (typeof value === 'number' ? outOfRange : wrongType)(call, name, expected, value);
}

/** C's `int` and `int32_t`. */
export function checkInt32(call: string, name: string, value: unknown): number {
  if (typeof value === 'number' && (value | 0) === value) return value | 0;
  throw badNumber(call, name, 'a 32-bit integer', value);
}

/** C's `int64_t`: a number or bigint that a number holds exactly. */
export function checkInt64(call: string, name: string, value: unknown): number {
  const number = typeof value === 'bigint' ? Number(value) : value;
  if (Number.isSafeInteger(number)) return number as number;
  const fail = typeof number === 'number' ? outOfRange : wrongType;
  throw fail(call, name, 'an integer of magnitude below 2^53', value);
}

/** C's `size_t`: a count, size or index. */
export function checkSize(call: string, name: string, value: unknown): number {
  if (Number.isSafeInteger(value) && (value as number) >= 0) return value as number;
  throw badNumber(call, name, 'an integer from 0 up', value);
}

/** C's `int` used as truth. */
export function checkTruth(call: string, name: string, value: unknown): boolean {
  if (typeof value === 'boolean') return value;
  if (Number.isInteger(value)) return value !== 0;
  throw badNumber(call, name, 'a boolean or an integer', value);
}

/** C's `const char *`, where NULL is not allowed. */
export function checkString(call: string, name: string, value: unknown): string {
  if (typeof value === 'string') return value;
  throw wrongType(call, name, 'a string', value);
}

/** C's `const char *`, where NULL is allowed. */
export function checkStringOrNull(call: string, name: string, value: unknown): string | null {
  if (typeof value === 'string' || value === null) return value;
  throw wrongType(call, name, 'a string or null', value);
}

/** A function pointer, or NULL. */
export function checkCallback<F>(call: string, name: string, value: F | null): F | null {
  if (typeof value === 'function' || value === null) return value;
  throw wrongType(call, name, 'a function or null', value);
}

/** C's `FILE *`. */
export function checkSink(call: string, name: string, value: unknown): TextSink {
  if (typeof (value as Partial<TextSink> | null)?.write === 'function') return value as TextSink;
  throw wrongType(call, name, 'an object with write(string)', value);
}

// A detached array looks empty, and would be sent as such. Only its methods tell the difference.
function checkAttached(call: string, name: string, data: Uint8Array): void {
  try {
    data.at(0);
  } catch {
    throw new TypeError(`${call}: ${name} has been freed or transferred`);
  }
}

/**
 * A pointer and its length. Gives the number of bytes to take from an array and 0 for null. A
 * string is always taken whole and gives -1, which spares measuring it.
 */
export function checkBytes(call: string, name: string, data: unknown, length: unknown): number {
  // Kept small, so that the usual case is inlined.
  if (typeof data === 'string') {
    if (length === -1 || length === data.length) return -1;
  } else if (isView(data)) {
    const size = (data as Uint8Array).length;
    // Once a property has been read, V8 knows the type, and `instanceof` need not walk the
    // prototypes.
    const isWhole = data instanceof ByteArray && (length === size || length === -1);
    if (isWhole && size === (size | 0) && size > 0) return size;
  }
  return checkOtherBytes(call, name, data, length);
}

function checkOtherBytes(call: string, name: string, data: unknown, length: unknown): number {
  if (typeof length !== 'number' || !Number.isInteger(length) || length < -1) {
    throw badNumber(call, `the length of ${name}`, 'an integer from -1 up', length);
  }
  if (data === null) return 0;
  if (typeof data === 'string') {
    if (length === Buffer.byteLength(data)) return -1;
    throw outOfRange(call, `the length of ${name}`, '-1 or that of the whole string', length);
  }
  // `instanceof` is far cheaper, but fails for an array from another realm, as under jest.
  if (!((data instanceof ByteArray && isView(data)) || isUint8Array(data))) {
    throw wrongType(call, name, 'a Uint8Array, a string or null', data);
  }
  const size = checkSize(call, 'the length of an array', data.length);
  if (size === 0) checkAttached(call, name, data);
  if (length === -1) return size;
  if (length <= size) return length;
  throw outOfRange(call, `the length of ${name}`, `at most ${size}`, length);
}

/** The first `size` bytes. It runs none of a subclass's code. */
export function prefixOf(data: Uint8Array, size: number): Uint8Array {
  // Once a byte has been read, V8 knows the array's type and inlines the getter.
  if (hasByte(data, 0) && lengthOf.call(data) === size) return data;
  return new ByteArray(bufferOf.call(data), offsetOf.call(data), size);
}

/** The array's buffer. It runs none of a subclass's code. */
export function memoryOf(data: Uint8Array): ArrayBufferLike {
  return bufferOf.call(data);
}

/** Whether an array lacks the size that `checkBytes` gave: it has been freed since, or it lied. */
export function hasShrunk(data: Bytes, size: number): boolean {
  return size > 0 && !hasByte(data as Uint8Array, size - 1);
}

/** Checks a pointer and its length, and copies the bytes that they select. */
export function copyBytes(call: string, name: string, data: Bytes, length: number): Buffer | null {
  const size = checkBytes(call, name, data, length);
  if (data === null) return null;
  return typeof data === 'string' ? Buffer.from(data) : Buffer.copyBytesFrom(data, 0, size);
}

/** An out-pointer that may not be NULL. */
export function checkCell(call: string, name: string, value: unknown): void {
  if (typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)) return;
  throw wrongType(call, name, 'a cell, { value }', value);
}

/** An out-pointer that may be NULL. */
export function checkCellOrNull(call: string, name: string, value: unknown): void {
  if (value !== null) checkCell(call, name, value);
}

/** `char *errstr, size_t errstr_size`, where the size is optional. */
export function checkErrstr(call: string, errstr: unknown, size: unknown): void {
  checkCellOrNull(call, 'errstr', errstr);
  if (size !== undefined) checkSize(call, 'errstr_size', size);
}

/** Fills a text cell. A size cuts it as in C: it counts bytes and a terminator. */
export function writeText(target: Cell<unknown> | null, text: string, size?: number): void {
  if (target === null || size === 0) return;
  if (size === undefined || Buffer.byteLength(text) < size) {
    target.value = text;
  } else {
    target.value = text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(size - 1)).read);
  }
}

/** An array and its count. Gives the elements that the count selects. */
export function checkArray<T>(
  call: string,
  name: string,
  array: readonly T[],
  count: unknown,
): T[] {
  const given: unknown = array;
  if (!Array.isArray(given)) throw wrongType(call, name, 'an array', array);
  const size = checkSize(call, `the count of ${name}`, count);
  if (size > array.length)
    throw outOfRange(call, `the count of ${name}`, `at most ${array.length}`, count);
  // No caller reads past a hole, and copying a huge sparse array would take minutes.
  let filled = 0;
  while (filled < size && filled in array) filled++;
  return array.slice(0, Math.min(size, filled + 1));
}
