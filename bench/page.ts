// Writes results into the performance page, and its charts beside it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../scripts/build/manifest';
import { drawRates, drawSendCosts } from './chart';
import { notesOn, type Result } from './results';
import { baselineSummary, baselineTable, httpTable, resultsTable } from './tables';

const START = '<!-- results:start -->';
const END = '<!-- results:end -->';

/** Replaces what stands between the markers of performance.md in `folder`. */
export function writePage(results: Result[], folder = join(ROOT, 'docs')): void {
  const file = join(folder, 'performance.md');
  const page = readFileSync(file, 'utf8');
  const start = page.indexOf(START);
  const end = page.indexOf(END, start);
  if (start < 0 || end < 0) throw new Error(`${file} lacks the markers ${START} and ${END}`);

  const chart = (description: string, name: string, svg: string) => {
    writeFileSync(join(folder, name), svg);
    return `![${description}](${name})`;
  };
  const http = results.filter(({ benchCase }) => benchCase.runnerFolder === 'http');
  const blocks = [
    ...notesOn(results),
    http.length > 0 &&
      chart('What a message costs an HTTP service', 'performance-http.svg', drawSendCosts(http)),
    httpTable(http),
    chart('Messages a second, by case and client', 'performance.svg', drawRates(results)),
    resultsTable(results, 'page'),
    baselineSummary(results),
    baselineTable(results),
  ].filter(Boolean);
  writeFileSync(file, page.slice(0, start) + [START, ...blocks, page.slice(end)].join('\n\n'));
}
