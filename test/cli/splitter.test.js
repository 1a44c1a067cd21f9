const { Splitter } = require('../../dist/internals');

test('however a stream is chunked, the pieces are those of splitting it whole', () => {
  let seed = 1;
  const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const randomText = (length) => Array.from({ length }, () => 'aab'[random(3)]).join('');
  for (let round = 0; round < 2000; round++) {
    const [input, delimiter] = [randomText(random(40)), randomText(1 + random(3))];
    const bytesMax = 1 + random(12);
    const splitter = new Splitter(Buffer.from(delimiter), bytesMax);
    const pieces = [];
    for (let at = 0; at < input.length;)
      pieces.push(...splitter.push(Buffer.from(input.slice(at, (at += 1 + random(9))))));
    pieces.push(...splitter.end());

    const expected = input.split(delimiter).filter((piece) => piece !== '');
    expect([input, delimiter, pieces.map((piece) => piece?.toString() ?? null)]).toEqual([
      ...[input, delimiter],
      expected.map((piece) => (piece.length > bytesMax ? null : piece)),
    ]);
  }
});
