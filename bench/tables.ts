// Results as Markdown tables, aligned so that they also read well in a terminal.
import { compareWithBaseline, type Comparison } from './baseline';
import { CONTENDERS, OURS, TUNED } from './clients';
import type { Figure } from './figures';
import { fellBehind, isMet, type Measure, type Subject } from './measures';
import type { Result } from './results';

/** A cell with several lines has them joined on a page, and on rows of their own in a terminal. */
export type Medium = 'page' | 'terminal';

/** Three significant digits; empty for NaN. */
export function rounded(value: number): string {
  return Number.isNaN(value) ? '' : value.toLocaleString('en', { maximumSignificantDigits: 3 });
}

function withSingleLines(row: string[], medium: Medium): string[][] {
  if (medium === 'page') return [row.map((cell) => cell.replaceAll('\n', '<br>'))];
  const cells = row.map((cell) => cell.split('\n'));
  const length = Math.max(...cells.map((lines) => lines.length));
  return Array.from({ length }, (_, line) => cells.map((lines) => lines[line] ?? ''));
}

/** Leaves out each column that is empty in every row. */
function table(heads: string[], given: string[][], medium: Medium = 'terminal'): string {
  if (given.length === 0) return '';
  const rows = given.flatMap((row) => withSingleLines(row, medium));
  const columns = [...heads.keys()].filter((column) => rows.some((row) => row[column]));
  const width = (column: number) => Math.max(...[heads, ...rows].map((row) => row[column].length));
  const line = (cell: (column: number) => string) =>
    `| ${columns.map((column) => cell(column).padEnd(width(column))).join(' | ')} |`;
  return [
    line((column) => heads[column]),
    line((column) => '-'.repeat(width(column))),
    ...rows.map((row) => line((column) => row[column])),
  ].join('\n');
}

/** The head of a figure's column, and its name in a sentence. */
const NAMES: Partial<Record<Figure, [head: string, name: string]>> = {
  rate: ['Messages/s', 'rate'],
  cpuNanoseconds: ['CPU ns/message', 'CPU'],
  loopMicroseconds: ['Event loop µs', 'event loop'],
  processMicroseconds: ['Process µs', 'process'],
  peakMegabytes: ['Peak MB', 'peak memory'],
  grownMegabytes: ['Grown MB', 'growth'],
  wireBytes: ['Wire B/message', 'output'],
  medianMicroseconds: ['Median µs', 'median'],
  p99Microseconds: ['p99 µs', '99th percentile'],
  queueToWire: ['Queue/wire', 'queue'],
  loadMilliseconds: ['Load ms', 'time'],
  loadMegabytes: ['Load MB', 'memory'],
};

const nameOf = (figure: Figure) => NAMES[figure]?.[1] ?? figure;

/** Each client's medians. */
export function figuresTable({ benchCase, figures }: Result): string {
  const columns = Object.entries(NAMES).map(([figure, [head]]) => ({
    figure: figure as Figure,
    head,
  }));
  const rows = CONTENDERS.flatMap((client) => {
    const own = figures[client];
    if (!own) return [];
    const cells = columns.map(({ figure }) => rounded(own[figure]));
    return [[benchCase.title, client, ...cells, fellBehind(own) ? 'Fell behind' : '']];
  });
  return table(['Case', 'Client', ...columns.map(({ head }) => head), 'Note'], rows);
}

/** Each client's cost of a send, with a column for each of the HTTP cases. */
export function httpTable(results: Result[]): string {
  const rows = CONTENDERS.map((client) => [
    client,
    ...results.map(({ figures: { [client]: own } }) => {
      if (!own) return '';
      if (fellBehind(own)) return 'Fell behind';
      return `${rounded(own.loopMicroseconds)}; ${rounded(own.processMicroseconds)}`;
    }),
  ]);
  return table(
    ['µs a message: event loop; process', ...results.map(({ benchCase }) => benchCase.title)],
    rows.filter((row) => row.slice(1).some(Boolean)),
  );
}

/** A value, bold if it is bad, and then the range of the single rounds. */
function withRange(text: string, isBad: boolean, values: number[]): string {
  const short = (number: number) => number.toLocaleString('en', { maximumSignificantDigits: 2 });
  const range = ` (${short(Math.min(...values))}–${short(Math.max(...values))})`;
  return (isBad ? `**${text}**` : text) + (values.length > 1 ? range : '');
}

/** A measure's line: its label, its value, the range of the rounds and the target. */
function verdict(measure: Measure, subject: Subject, { figures, rounds }: Result): string[] {
  const value = measure.value(figures, subject);
  if (Number.isNaN(value)) return [];
  const values = rounds
    .map((round) => measure.value(round, subject))
    .filter((each) => !Number.isNaN(each));
  const text = withRange(rounded(value) + measure.unit, !isMet(measure, subject, value), values);
  const limit = measure.limits[subject];
  const target = limit === undefined ? '' : `, ${measure.higherIsBetter ? '≥' : '≤'} ${limit}`;
  return [`${measure.label}: ${text}${target}`];
}

function subjectCell(subject: Subject, result: Result): string {
  const own = result.figures[subject];
  if (!own) return '';
  const { tuning, compared, measures } = result.benchCase;
  return [
    ...(subject === TUNED && tuning ? [tuning.label] : []),
    ...(fellBehind(own) ? ['**Fell behind**'] : []),
    ...(compared.includes('rate') ? [`${rounded(own.rate)} a second`] : []),
    ...measures.flatMap((measure) => verdict(measure, subject, result)),
  ].join('\n');
}

/** This package's results beside their targets, a row for each case. */
export function resultsTable(results: Result[], medium: Medium): string {
  const rows = results.map((result) => [
    result.benchCase.title,
    subjectCell(OURS, result),
    subjectCell(TUNED, result),
  ]);
  return table(['Case', 'Defaults', 'Tuned'], rows, medium);
}

const comparisonText = ({ ratio, roundRatios, isBehind }: Comparison) =>
  withRange(`${rounded(ratio)}×`, isBehind, roundRatios);

/** Our figures with default settings over the baseline's. Bold has fallen behind. */
export function baselineTable(results: Result[]): string {
  const columns: Figure[] = ['rate', 'cpuNanoseconds', 'peakMegabytes'];
  const rows = results.flatMap((result) => {
    const comparisons = compareWithBaseline(result);
    if (comparisons.length === 0) return [];
    const cells = columns.map((column) =>
      comparisons
        .filter(({ figure }) => figure === column)
        .map(comparisonText)
        .join(),
    );
    const others = comparisons
      .filter(({ figure }) => !columns.includes(figure))
      .map((comparison) => `${nameOf(comparison.figure)}: ${comparisonText(comparison)}`);
    return [[result.benchCase.title, ...cells, others.join('; ')]];
  });
  return table(['To the baseline', 'Rate', 'CPU', 'Peak memory', 'Other'], rows);
}

/** Names what has fallen behind the baseline. Empty without a baseline. */
export function baselineSummary(results: Result[]): string {
  if (results.every((result) => compareWithBaseline(result).length === 0)) return '';
  const behind = results.flatMap((result) => {
    const names = compareWithBaseline(result)
      .filter(({ isBehind }) => isBehind)
      .map(({ figure, ratio }) => `${nameOf(figure)} ${rounded(ratio)}×`);
    return names.length > 0 ? `${result.benchCase.title} (${names.join(', ')})` : [];
  });
  if (behind.length === 0)
    return 'With default settings, no case is behind the baseline beyond its noise.';
  return `With default settings, these are behind the baseline beyond their noise: ${behind.join('; ')}.`;
}
