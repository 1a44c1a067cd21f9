// Writes results into the performance page, and its chart beside it.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem, type } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../scripts/build/manifest';
import { drawChart } from './chart';
import { benchNode } from './clients';
import { growth } from './targets';
import { rounded, targetsTable, type Result } from './tables';

const PAGE = join(ROOT, 'docs', 'performance.md');
const CHART = 'performance.svg';
const START = '<!-- results:start -->';
const END = '<!-- results:end -->';

export function hardware(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const node = execFileSync(benchNode(), ['--print', 'process.versions.node'], {
    encoding: 'utf8',
  });
  return `${cpus()[0].model}, ${availableParallelism()} cores, ${memory}, ${type()} ${process.arch}, Node ${node.trim()}`;
}

function growthOfEachClient({ figures }: Result): string {
  const each = Object.entries(figures).map(
    ([name, own]) => `${name} ${rounded(own.grownMegabytes)}`,
  );
  return `Growth over the idle runtime at 100 B, in MB: ${each.join(', ')}.`;
}

/** Replaces what stands between the page's markers. Each note becomes a paragraph. */
export function writePage(results: Result[], notes: string[]): void {
  const page = readFileSync(PAGE, 'utf8');
  const start = page.indexOf(START);
  const end = page.indexOf(END, start);
  if (start < 0 || end < 0) throw new Error(`${PAGE} lacks the markers ${START} and ${END}`);

  const blocks = [
    `![Messages a second, by case and client](${CHART})`,
    `Hardware: ${hardware()}.`,
    ...notes,
    targetsTable(results).trimEnd(),
    ...results
      .filter(({ benchCase }) => benchCase.targets.includes(growth))
      .map(growthOfEachClient),
  ];
  writeFileSync(join(ROOT, 'docs', CHART), drawChart(results));
  writeFileSync(PAGE, page.slice(0, start) + [START, ...blocks, page.slice(end)].join('\n\n'));
}
