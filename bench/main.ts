// npm run bench: measures the cases, and reports their medians.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { exitOnSignals } from '../test/support/real-kafka/cluster';
import { Benchmark, messageOf } from './benchmark';
import { CASES } from './cases';
import { parseOptions, USAGE, type Options } from './options';
import { writePage } from './page';
import { loadSaved, notesOn, type Result } from './results';
import { baselineSummary, baselineTable, resultsTable } from './tables';

function measure(options: Options): Promise<Result[]> {
  if (process.platform !== 'linux') throw new Error('The benchmark runs on Linux only');
  const folder = mkdtempSync(join(tmpdir(), 'rdkafka-shim-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  exitOnSignals(1);
  return new Benchmark(options, folder).runAll();
}

function print(results: Result[]): void {
  const tables = [resultsTable(results, 'terminal'), baselineTable(results)];
  const blocks = [...tables, notesOn(results).join('\n'), baselineSummary(results)];
  console.log(blocks.filter(Boolean).join('\n\n'));
}

function writeSaved(folder: string): void {
  const results = loadSaved(folder);
  writePage(results);
  const times = results.map(({ time }) => time).sort();
  console.log(
    `\nWrote the ${results.length} cases of ${folder}, begun from ${times[0]} to ${times.at(-1)}.`,
  );
  const missing = CASES.filter((each) => !results.some(({ benchCase }) => benchCase === each));
  if (missing.length > 0) console.log(`The page lacks: ${missing.map(({ name }) => name).join()}`);
}

async function main(): Promise<void> {
  const options = parseOptions(process.argv.slice(2));
  if (options.help) return console.log(USAGE);
  const { saveTo } = options;
  const results = options.noRun && saveTo ? loadSaved(saveTo) : await measure(options);
  if (results.length === 0)
    throw new Error(options.noRun ? `${saveTo} holds no figures` : 'Nothing was measured');
  print(results);
  if (options.write && saveTo) writeSaved(saveTo);
}

main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
