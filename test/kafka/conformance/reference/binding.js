// Calls librdkafka with this package's spelling of each C type. The signatures come from its
// headers, so a scenario that runs on both also shows that the arguments are in the same order.
const koffi = require('koffi');
const { installed } = require('./header');

// Without `deep`, its calls to OpenSSL and zlib would reach the ones inside Node.
const library = koffi.load(installed.library, { deep: true });

const ERRSTR_BYTES = 512;
const WIDE_NUMBERS = new Set(['size_t', 'ssize_t', 'int64_t']);

const Message = koffi.struct({
  err: 'int',
  rkt: 'void *',
  partition: 'int32_t',
  payload: 'void *',
  len: 'size_t',
  key: 'void *',
  key_len: 'size_t',
  offset: 'int64_t',
  _private: 'void *',
});

// C may keep a pointer to any of these, and a process runs few enough scenarios to keep them all.
const kept = [];
const opaques = [null];
const messagePointers = new WeakMap();

const opaquePointer = (value) => (value === null ? null : BigInt(opaques.push(value) - 1));
const opaqueAt = (pointer) => opaques[Number(pointer ?? 0)];
const lengthOf = (data, length) => (length === -1 ? Buffer.byteLength(data ?? '') : length);

function bytesPointer(data) {
  if (data === null || typeof data === 'bigint') return data;
  const isOwnMemory = typeof data !== 'string' && data.length > 0;
  const buffer = isOwnMemory ? data : Buffer.from(`${data}\0`);
  kept.push(buffer);
  return koffi.address(buffer);
}

function bytesAt(pointer, length) {
  if (pointer === null) return null;
  return Buffer.from(length === 0 ? [] : koffi.decode(pointer, 'uint8_t', length));
}

function messageAt(pointer) {
  if (pointer === null) return null;
  const raw = koffi.decode(pointer, Message);
  const message = {
    ...raw,
    payload: bytesAt(raw.payload, raw.len),
    key: bytesAt(raw.key, raw.key_len),
    _private: opaqueAt(raw._private),
  };
  messagePointers.set(message, pointer);
  return message;
}

const isOutNumber = (type) => /^(int|size_t|int\d+_t|rd_kafka_timestamp_type_t) \*$/.test(type);
const isBytes = ({ type, name }) => /^(const )?void \*$/.test(type) && !/opaque/.test(name);

function koffiType(type) {
  if (type === 'const char *') return 'str';
  if (type === 'callback' || type.endsWith('*')) return 'void *';
  return type === 'void' || WIDE_NUMBERS.has(type) ? type.replace('ssize_t', 'int64_t') : 'int';
}

function arrayType(type) {
  if (!type.endsWith('**')) return 'int *';
  return type.includes('char') ? 'str *' : 'void **';
}

function fromC(parameter, value, next) {
  if (/rd_kafka_message_t \*$/.test(parameter.type)) return messageAt(value);
  if (isBytes(parameter)) return bytesAt(value, next);
  if (parameter.type === 'void *') return opaqueAt(value);
  return parameter.type === 'char *' && value !== null ? koffi.decode(value, 'char', -1) : value;
}

// A throw cannot cross C, so it waits here for the call that ran the callback.
const thrown = [];

function callbackPointer({ result, parameters }, callback) {
  if (callback === null) return null;
  const prototype = koffi.proto(
    koffiType(result),
    parameters.map(({ type }) => koffiType(type)),
  );
  const relay = (...args) => {
    try {
      return callback(...parameters.map((one, i) => fromC(one, args[i], args[i + 1]))) ?? 0;
    } catch (error) {
      thrown.push(error);
      return 0;
    }
  };
  return koffi.register(relay, koffi.pointer(prototype));
}

function textCell(cell, afterwards) {
  const buffer = Buffer.alloc(ERRSTR_BYTES);
  afterwards.push(() => {
    if (buffer[0] !== 0 || cell.value === undefined)
      cell.value = buffer.toString('utf8', 0, buffer.indexOf(0));
  });
  return buffer;
}

function valueCell(type, cell, afterwards) {
  const buffer = Buffer.alloc(8);
  const pointee = koffiType(type.slice(0, -1).trim());
  if (isOutNumber(type)) koffi.encode(buffer, pointee, cell.value ?? 0);
  afterwards.push(() => (cell.value = koffi.decode(buffer, pointee)));
  return buffer;
}

function toC(parameters, args, index, afterwards) {
  const [parameter, value, previous] = [parameters[index], args[index], parameters[index - 1]];
  const { type } = parameter;
  if (type === 'size_t' && previous?.type === 'char *')
    return value ?? (args[index - 1] ? ERRSTR_BYTES : 0);
  if (type === 'size_t' && previous && isBytes(previous)) return lengthOf(args[index - 1], value);
  if (value === null || value === undefined) return null;
  if (type === 'callback') return callbackPointer(parameter, value);
  if (type === 'char *') return textCell(value, afterwards);
  if (isBytes(parameter)) return bytesPointer(value);
  if (type === 'void *') return opaquePointer(value);
  if (Array.isArray(value)) return koffi.as(value, arrayType(type));
  if (type.endsWith('**') || isOutNumber(type)) return valueCell(type, value, afterwards);
  return messagePointers.get(value) ?? (typeof value === 'boolean' ? Number(value) : value);
}

/** A declared function, callable as this package's is. */
function bind({ name, result, parameters }) {
  let call;
  return (...args) => {
    call ??= library.func(
      name,
      koffiType(result),
      parameters.map(({ type }) => koffiType(type)),
    );
    const afterwards = [];
    const value = call(...parameters.map((_, index) => toC(parameters, args, index, afterwards)));
    if (thrown.length > 0) throw thrown.shift();
    for (const action of afterwards) action();
    if (result === 'void *' && !name.endsWith('opaque')) return value;
    return fromC({ type: result, name: 'opaque' }, value);
  };
}

module.exports = { Message, bind, bytesAt, bytesPointer, lengthOf, library, opaquePointer };
