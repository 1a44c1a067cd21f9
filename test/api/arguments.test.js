const { runInNewContext } = require('node:vm');
const {
  checkBytes,
  checkInt32,
  checkInt64,
  checkTruth,
  copyBytes,
  writeText,
} = require('../../dist/internals');

test.each([
  [1.5, RangeError],
  [NaN, RangeError],
  [2 ** 53, RangeError],
  ['1', TypeError],
  [undefined, TypeError],
  [null, TypeError],
])('%p is not an integer argument', (value, type) => {
  for (const check of [checkInt32, checkInt64]) {
    expect(() => check('call', 'arg', value)).toThrow(type);
    expect(() => check('call', 'arg', value)).toThrow(/^call: arg must/);
  }
});

test('integers keep their exact value or throw', () => {
  expect(checkInt32('c', 'a', -(2 ** 31))).toBe(-(2 ** 31));
  expect(() => checkInt32('c', 'a', 2 ** 31)).toThrow(RangeError);
  expect(checkInt64('c', 'a', 2n ** 53n - 1n)).toBe(Number.MAX_SAFE_INTEGER);
  expect(() => checkInt64('c', 'a', 2n ** 53n + 1n)).toThrow(RangeError);
  expect([0, 2, true, false].map((value) => checkTruth('c', 'a', value))).toEqual([
    false,
    true,
    true,
    false,
  ]);
});

test.each([
  [null, 5, 0],
  [Buffer.alloc(4), -1, 4],
  [new Uint8Array(4), 2, 2],
  [runInNewContext('new Uint8Array(3)'), 3, 3],
  ['é', -1, -1],
  ['é', 1, -1],
  ['é', 2, -1],
])('%p with length %d selects %d', (data, length, size) => {
  expect(checkBytes('c', 'a', data, length)).toBe(size);
});

test.each(
  [
    [undefined, 0, TypeError],
    [new Uint16Array(1), 1, TypeError],
    [Object.create(Uint8Array.prototype), 0, TypeError],
    [Buffer.alloc(1), 2, RangeError],
    [Buffer.alloc(1), -2, RangeError],
    ['abc', 2, RangeError],
  ].map(([data, length, type]) => ({ data: () => data, length, type })),
)('bad bytes, case $#', ({ data, length, type }) => {
  expect(() => checkBytes('c', 'a', data(), length)).toThrow(type);
});

test('copies respect the offset and the length', () => {
  const view = Uint8Array.of(1, 2, 3, 4).subarray(1);
  expect([...copyBytes('c', 'a', view, 2)]).toEqual([2, 3]);
  expect([...copyBytes('c', 'a', view, 0)]).toEqual([]);
});

test('text is cut between characters, leaving room for a terminator', () => {
  const cut = (size) => {
    const cell = { value: 'old' };
    writeText(cell, 'aéb', size);
    return cell.value;
  };
  expect([0, 1, 3, 4, 5, undefined].map(cut)).toEqual(['old', '', 'a', 'aé', 'aéb', 'aéb']);
});
