const { constants } = require('node:os');
const k = require('rdkafka-shim');
const { newError, setLastError } = require('../../dist/internals');

test('every listed code has its constant, name and text', () => {
  const [descs, count] = [k.cell(), k.cell()];
  k.rd_kafka_get_err_descs(descs, count);
  expect(descs.value).toHaveLength(count.value);
  expect(descs.value).toContainEqual({ code: 0, name: 'NO_ERROR', desc: 'Success' });
  for (const { code, name, desc } of descs.value) {
    expect([
      k[`RD_KAFKA_RESP_ERR_${name}`],
      k.rd_kafka_err2name(code),
      k.rd_kafka_err2str(code),
    ]).toEqual([code, name, desc]);
  }
  expect(k.RD_KAFKA_RESP_ERR_NOT_LEADER_OR_FOLLOWER).toBe(6);
  expect(k.RD_KAFKA_RESP_ERR_TRANSACTION_ABORTABLE).toBe(120);
});

test('an unknown number gets a placeholder', () => {
  expect([k.rd_kafka_err2str(999), k.rd_kafka_err2name(999), k.strerror(999)]).toEqual([
    'Err-999?',
    'ERR_999?',
    'Unknown error 999',
  ]);
});

test.each(
  Object.entries({
    ENOENT: -188,
    ESRCH: -190,
    EBUSY: -173,
    EINVAL: -186,
    EMSGSIZE: 10,
    ENOBUFS: -184,
    ETIMEDOUT: -185,
    ECANCELED: -150,
    ENOEXEC: -196,
  }),
)('%s stands for %d', (name, code) => {
  expect(k[name]).toBe(constants.errno[name]);
  expect(k.rd_kafka_errno2err(k[name])).toBe(code);
});

test('errno and last_error show the last failure', () => {
  setLastError(k.RD_KAFKA_RESP_ERR__QUEUE_FULL, k.ENOBUFS);
  expect([k.errno(), k.rd_kafka_errno(), k.rd_kafka_last_error()]).toEqual([
    k.ENOBUFS,
    k.ENOBUFS,
    -184,
  ]);
});

test('error objects', () => {
  const read = (error) =>
    ['code', 'name', 'string', 'is_fatal', 'is_retriable', 'txn_requires_abort'].map((field) =>
      k[`rd_kafka_error_${field}`](error),
    );
  expect(read(null)).toEqual([0, '', '', 0, 0, 0]);
  expect(read(k.rd_kafka_error_new(-172, '%s %d', 'a', 1))).toEqual([
    -172,
    '_STATE',
    'a 1',
    0,
    0,
    0,
  ]);
  expect(read(k.rd_kafka_error_new(-172, null))[2]).toBe(k.rd_kafka_err2str(-172));
  expect(read(newError(-150, 'x', { fatal: true })).slice(3)).toEqual([1, 0, 0]);
  expect(read(newError(-185, 'x', { retriable: true })).slice(3)).toEqual([0, 1, 0]);
  expect(read(newError(120, 'x', { txnRequiresAbort: true })).slice(3)).toEqual([0, 0, 1]);
  expect(() => read({ code: 1 })).toThrow(TypeError);
});
