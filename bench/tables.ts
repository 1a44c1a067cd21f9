// Results as Markdown tables, aligned so that they also read well in a terminal.
import type { Case } from './cases';
import { CONTENDERS, OURS } from './clients';
import type { Figures, FiguresByClient } from './figures';
import { isMet, type Target } from './targets';

export interface Result {
  benchCase: Case;
  /** Medians. */
  figures: FiguresByClient;
  /** Each round, in which the clients ran one after another. */
  rounds: FiguresByClient[];
}

/** Three significant digits; empty for NaN. */
export function rounded(value: number): string {
  return Number.isNaN(value) ? '' : value.toLocaleString('en', { maximumSignificantDigits: 3 });
}

/** Leaves out each column that is empty in every row. */
function table(heads: string[], rows: string[][]): string {
  if (rows.length === 0) return '';
  const columns = [...heads.keys()].filter((column) => rows.some((row) => row[column]));
  const width = (column: number) => Math.max(...[heads, ...rows].map((row) => row[column].length));
  const line = (cell: (column: number) => string) =>
    `| ${columns.map((column) => cell(column).padEnd(width(column))).join(' | ')} |\n`;
  return [
    line((column) => heads[column]),
    line((column) => '-'.repeat(width(column))),
    ...rows.map((row) => line((column) => row[column])),
  ].join('');
}

const COLUMNS: [string, keyof Figures][] = [
  ['Messages/s', 'rate'],
  ['CPU ns/message', 'cpuNanoseconds'],
  ['Peak MB', 'peakMegabytes'],
  ['Grown MB', 'grownMegabytes'],
  ['Wire B/message', 'wireBytes'],
  ['Median µs', 'medianMicroseconds'],
  ['p99 µs', 'p99Microseconds'],
  ['Queue/wire', 'queueToWire'],
];

/** Each client's medians. */
export function figuresTable(results: Result[]): string {
  const rows = results.flatMap(({ benchCase, figures }) =>
    CONTENDERS.flatMap((client) => {
      const own = figures[client];
      return own
        ? [[benchCase.title, client, ...COLUMNS.map(([, name]) => rounded(own[name]))]]
        : [];
    }),
  );
  return table(['Case', 'Client', ...COLUMNS.map(([head]) => head)], rows);
}

/** A result, bold if it misses, then the range of the rounds and the target. */
function verdict(target: Target, { figures, rounds }: Result): string {
  const value = target.value(figures);
  if (Number.isNaN(value)) return '';
  const short = (number: number) => number.toLocaleString('en', { maximumSignificantDigits: 2 });
  const values = rounds.map((round) => target.value(round));
  const range = ` (${short(Math.min(...values))}–${short(Math.max(...values))})`;
  const text = rounded(value) + target.unit;
  return [
    isMet(target, value) ? text : `**${text}**`,
    rounds.length > 1 ? range : '',
    `, ${target.bound === 'at least' ? '≥' : '≤'} ${rounded(target.limit)}`,
  ].join('');
}

/** This package's results beside their targets, a row for each case. */
export function targetsTable(results: Result[]): string {
  const rows = results.map((result) => {
    const cells = ['', '', ''];
    for (const target of result.benchCase.targets) {
      const [measure, ...peer] = target.measure.split(', ');
      const column = { rate: 0, CPU: 1 }[measure] ?? 2;
      const label = column === 2 ? target.measure : peer.join();
      const text = verdict(target, result);
      if (text) cells[column] += `${cells[column] && '; '}${label && `${label}: `}${text}`;
    }
    return [result.benchCase.title, rounded(result.figures[OURS]?.rate ?? NaN), ...cells];
  });
  return table(['Case', 'Our messages/s', 'Rate', 'CPU', 'Other'], rows);
}
