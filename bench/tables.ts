// Results as Markdown tables, aligned so that they also read well in a terminal.
import type { Case } from './cases';
import { CONTENDERS } from './clients';
import type { Figures, FiguresByClient } from './figures';
import { isMet } from './targets';

export interface Result {
  benchCase: Case;
  figures: FiguresByClient;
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

/** This package's results beside their targets. */
export function targetsTable(results: Result[]): string {
  const rows = results.flatMap(({ benchCase, figures }) =>
    benchCase.targets.flatMap((target) => {
      const { measure, bound, limit, unit } = target;
      const value = target.value(figures);
      if (Number.isNaN(value)) return [];
      const met = isMet(target, value) ? 'yes' : 'no';
      return [
        [benchCase.title, measure, rounded(value) + unit, `${bound} ${rounded(limit)}${unit}`, met],
      ];
    }),
  );
  return table(['Case', 'Measure', 'Result', 'Target', 'Met'], rows);
}
