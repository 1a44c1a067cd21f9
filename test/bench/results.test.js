const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { compareWithBaseline } = require('../../out/bench/baseline');
const { CASES } = require('../../out/bench/cases');
const { figuresOf, medians } = require('../../out/bench/figures');
const m = require('../../out/bench/measures');
const { writePage } = require('../../out/bench/page');
const { loadSaved, resultOf, save } = require('../../out/bench/results');
const { jobFor, run } = require('../../out/bench/run');
const { costOfSending } = require('../../out/bench/runners/http/cost');

const OURS = 'rdkafka-shim';
const caseNamed = (wanted) => CASES.find(({ name }) => name === wanted);

let folder;
beforeEach(() => (folder = fs.mkdtempSync(path.join(os.tmpdir(), 'rdkafka-shim-bench-test-'))));
afterEach(() => fs.rmSync(folder, { recursive: true }));

describe('measures', () => {
  const figures = {
    [OURS]: { rate: 6, cpuNanoseconds: 200, wireBytes: 55 },
    tuned: { rate: 8, cpuNanoseconds: 100, wireBytes: 55 },
    librdkafka: { rate: 1, cpuNanoseconds: 1000, wireBytes: 50 },
    'franz-go': { rate: 2, cpuNanoseconds: 800, wireBytes: 44 },
  };

  test('rate and CPU are ratios to the faster peer, and size to the larger output', () => {
    expect(m.rate().value(figures, OURS)).toBe(3);
    expect(m.rate().value(figures, 'tuned')).toBe(4);
    expect(m.cpu().value(figures, OURS)).toBe(0.25);
    expect(m.outputSize.value(figures, OURS)).toBe(1.1);
  });

  test('a target holds for its own column only', () => {
    const measure = m.wantedTuned(m.cpu(m.ONE_PROMISE_EACH), 0.4);
    expect(measure.value(figures, 'tuned')).toBe(0.5);
    expect(m.isMet(measure, 'tuned', 0.5)).toBe(false);
    expect(m.isMet(measure, OURS, 0.5)).toBe(true);
    expect(m.isMet(m.wanted(m.rate(), 3), OURS, 3)).toBe(true);
  });

  test('a ratio has no value without another client', () => {
    expect(m.rate(m.FASTEST_NODE_CLIENT).value(figures, OURS)).toBeNaN();
    expect(m.cpu(m.ONE_PROMISE_EACH).value(figures, OURS)).toBeNaN();
  });

  test('the best Node client is one that kept up', () => {
    const http = {
      [OURS]: { loopMicroseconds: 2, offeredShare: 0.98 },
      confluent: { loopMicroseconds: 1, offeredShare: 0.5 },
      platformatic: { loopMicroseconds: 8, offeredShare: 0.97 },
      kafkajs: { loopMicroseconds: 12, offeredShare: 0.97 },
    };
    expect(m.timesLess('event loop', 'loopMicroseconds').value(http, OURS)).toBe(4);
  });
});

test('the cost of sending leaves out the requests, on a machine that slows down', () => {
  const phase = (requests, forRequest, messages) => ({
    ...{ seconds: 2, requests, messages },
    loopSeconds: requests * forRequest + messages * 3,
    processSeconds: requests * forRequest + messages * 5,
  });
  const quiet = [phase(100, 10, 0), phase(100, 12, 0), phase(100, 14, 0)];
  const sending = [phase(110, 11, 1000), phase(120, 13, 1000)];
  expect(costOfSending(quiet, sending, 1000)).toEqual({
    sendLoopSeconds: 3,
    sendProcessSeconds: 5,
    offeredShare: 0.5,
  });
});

test.each([
  ['rate', [80, 90, 85], true],
  ['rate', [80, 101, 85], false],
  ['rate', [97, 98, 99], false],
  ['rate', [120, 130, 125], false],
  ['cpuNanoseconds', [120, 130, 125], true],
  ['cpuNanoseconds', [80, 90, 85], false],
])('a %s of %j, where the baseline has 100, is behind: %s', (figure, values, isBehind) => {
  const rounds = values.map((value) => ({
    [OURS]: { [figure]: value },
    baseline: { [figure]: 100 },
  }));
  const result = resultOf(caseNamed('100b'), { rounds });
  expect(compareWithBaseline(result)).toMatchObject([{ figure, isBehind }]);
});

test('only the tuned client is tuned, and only the peers are told to be idempotent', () => {
  const jobOf = (client) =>
    jobFor({ ...caseNamed('service'), poolBytes: 400 }, client, {}, 1, folder);
  expect(jobOf('tuned').ownProperties).toEqual({ 'delivery.report.contents': 'false' });
  for (const client of [OURS, 'baseline']) {
    expect(jobOf(client).ownProperties).toEqual({});
    expect(jobOf(client).idempotent).toBe(false);
  }
  expect(jobOf('librdkafka').idempotent).toBe(true);
});

test('the page has the latest saved figures of each case, even of one that was cut short', () => {
  const figures = (outcome) =>
    figuresOf({ messages: 1000, seconds: 1, ...outcome }, { records: 1 });
  const record = (name, rounds, isComplete = true) =>
    save(folder, caseNamed(name), {
      hardware: 'A',
      seconds: 1,
      titles: [],
      gaps: [],
      rounds,
      isComplete,
    });
  const sends = { sendLoopSeconds: 2e-6, sendProcessSeconds: 3e-6, offeredShare: 1 };
  record('http-50000', [
    { [OURS]: figures(sends), confluent: figures({ ...sends, offeredShare: 0.5 }) },
  ]);
  record('100b', [{ [OURS]: figures({ messages: 7777 }) }]);
  const whole = {
    [OURS]: figures({}),
    tuned: figures({ messages: 2500 }),
    baseline: figures({ messages: 2000 }),
  };
  record('100b', [whole, { [OURS]: figures({}) }], false);

  const file = path.join(folder, 'performance.md');
  fs.writeFileSync(file, 'Before\n<!-- results:start -->\nOld\n<!-- results:end -->\nAfter\n');
  writePage(loadSaved(folder), folder);
  const page = fs.readFileSync(file, 'utf8');
  expect(page).toMatch(/^Before\n.*After\n$/s);
  expect(page).not.toMatch(/Old|7,780|NaN/);
  expect(page).toMatch(/\| confluent +\| Fell behind/);
  expect(page).toMatch(/\| 100 B +\| 1,000 a second<br>.*\| `delivery.*\*\*1.25×\*\*, ≥ 1.4/);
  expect(page).toContain('Cut short: 100b, in round 2.');
  expect(page).toContain('beyond their noise: 100 B (rate 0.5×).');
  expect(fs.readFileSync(path.join(folder, 'performance-http.svg'), 'utf8')).toContain('>2; 3<');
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
