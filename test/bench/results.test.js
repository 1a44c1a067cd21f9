const { medians } = require('../../out/bench/figures');
const { run } = require('../../out/bench/run');
const target = require('../../out/bench/targets');

describe('targets', () => {
  const figures = {
    'rdkafka-shim': { rate: 6, cpuNanoseconds: 200, wireBytes: 55 },
    librdkafka: { rate: 1, cpuNanoseconds: 1000, wireBytes: 50 },
    'franz-go': { rate: 2, cpuNanoseconds: 800, wireBytes: 44 },
  };

  test('rate and CPU are ratios to the faster peer, and size to the larger output', () => {
    expect(target.rate(3).value(figures)).toBe(3);
    expect(target.cpu(0.25).value(figures)).toBe(0.25);
    expect(target.outputSize.value(figures)).toBe(1.1);
    expect(target.isMet(target.rate(3), 3)).toBe(true);
    expect(target.isMet(target.outputSize, 1.1)).toBe(false);
  });

  test('a target has no value without its peers', () => {
    expect(target.rateToNodeClients(5).value(figures)).toBeNaN();
  });
});

test.each([
  [[10, 9, 100], 10],
  [[10, 9, 100, 20], 15],
])('the median of %j is %d', (rates, median) => {
  expect(medians(rates.map((rate) => ({ rate })))).toEqual({ rate: median });
});

describe('a run', () => {
  const outcome = JSON.stringify({ delivered: 12, messages: 10, seconds: 2 });
  const runner = [process.execPath, '--print', JSON.stringify(outcome)];
  const brokerThatCounted = (records) => ({ finish: async () => ({ records }) });

  test('gives the rate of its timed part', async () => {
    expect((await run(runner, { seconds: 1 }, brokerThatCounted(12))).rate).toBe(5);
  });

  test.each([11, 13])('fails if the broker counted %d of 12 records', async (records) => {
    await expect(run(runner, { seconds: 1 }, brokerThatCounted(records))).rejects.toThrow(
      `the broker counted ${records}`,
    );
  });
});
