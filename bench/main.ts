// npm run bench: runs the clients in turn through each case, and reports their medians.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { exitOnSignals } from '../test/support/real-kafka/cluster';
import type { Case } from './cases';
import { BASELINE, commandOf, OURS, prepareBaseline, prepareClient, type Client } from './clients';
import type { Destination } from './destination';
import { startDiscardBroker } from './discard-broker';
import { medians, type Figures } from './figures';
import { parseOptions, USAGE, type Options } from './options';
import { hardware, writePage } from './page';
import { startRealKafka, type RealKafka } from './real-kafka';
import { jobFor, run } from './run';
import { figuresTable, targetsTable, type Result } from './tables';

const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

class Benchmark {
  readonly results: Result[] = [];
  /** What was skipped or failed, by name. */
  readonly gaps: string[] = [];
  readonly clients: Client[] = [];
  private kafka?: Promise<RealKafka>;

  constructor(
    private readonly options: Options,
    private readonly folder: string,
  ) {}

  async runAll(): Promise<void> {
    const { baseline, nodeFlags } = this.options;
    if (baseline) this.clients.push(prepareBaseline(baseline, nodeFlags));
    for (const name of this.options.clients) {
      try {
        this.clients.push(prepareClient(name, nodeFlags));
      } catch (error) {
        this.noteGap(`Skipped ${name}`, error);
      }
    }
    try {
      for (const benchCase of this.options.cases) await this.runCase(benchCase);
    } finally {
      await this.kafka?.then(
        (kafka) => kafka.stop(),
        () => undefined,
      );
    }
  }

  private noteGap(gap: string, error: unknown): void {
    this.gaps.push(gap);
    console.error(`${gap}: ${messageOf(error)}`);
  }

  private async open({ broker, partitions, job, replyDelayMs }: Case): Promise<Destination> {
    if (broker === 'discard')
      return startDiscardBroker(partitions, job.mode === 'fill', replyDelayMs);
    this.kafka ??= startRealKafka(this.folder);
    return (await this.kafka).open(partitions, broker === 'kafka-tls');
  }

  private async runCase(benchCase: Case): Promise<void> {
    const { repetitions, seconds, wrap } = this.options;
    const clients = this.clients.filter(({ name }) =>
      benchCase.clients.includes(name === BASELINE ? OURS : name),
    );
    const runs = new Map(clients.map((client) => [client, [] as Figures[]]));
    // A real broker has a compiler of its own to warm up, so a first round is thrown away.
    const firstRound = benchCase.broker === 'discard' ? 0 : -1;
    for (let round = firstRound; round < (benchCase.once ? 1 : repetitions); round++) {
      for (const [client, kept] of runs) {
        try {
          const destination = await this.open(benchCase);
          const job = jobFor(benchCase, destination, seconds, this.folder);
          const figures = await run(
            [...wrap, ...commandOf(client, benchCase.runner)],
            job,
            destination,
          );
          if (round >= 0) kept.push(figures);
        } catch (error) {
          runs.delete(client);
          this.noteGap(`Failed: ${client.name} in ${benchCase.name}`, error);
          process.exitCode = 1;
        }
      }
    }
    if (runs.size === 0) return;
    const figures = Object.fromEntries([...runs].map(([{ name }, kept]) => [name, medians(kept)]));
    const rounds = [...runs.values()][0].map((_, round) =>
      Object.fromEntries([...runs].map(([{ name }, kept]) => [name, kept[round]])),
    );
    this.results.push({ benchCase, figures, rounds });
    console.log(figuresTable(this.results.slice(-1)));
  }
}

async function main(): Promise<void> {
  const options = parseOptions(process.argv.slice(2));
  if (options.help) return console.log(USAGE);
  if (process.platform !== 'linux') throw new Error('The benchmark runs on Linux only');

  const folder = mkdtempSync(join(tmpdir(), 'rdkafka-shim-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  exitOnSignals(1);
  console.log(`${hardware()}\n`);
  const benchmark = new Benchmark(options, folder);
  await benchmark.runAll();

  const { results, clients, gaps } = benchmark;
  if (results.length === 0) throw new Error('Nothing was measured');
  const notes = [
    `Medians of ${options.repetitions}, each run timed for ${options.seconds} s. Clients: ${clients.map(({ title }) => title).join(', ')}.`,
    ...gaps.map((gap) => `${gap}.`),
  ];
  console.log([targetsTable(results), ...notes].join('\n').trimStart());
  if (options.write) writePage(results, notes);
}

main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
