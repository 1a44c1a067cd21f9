// Runs the clients in turn through each case.
import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus, totalmem, type } from 'node:os';
import type { Case } from './cases';
import { CONTENDERS, isCheckout, prepareBaseline, prepareClient, type Client } from './clients';
import type { Destination } from './destination';
import { startDiscardBroker } from './discard-broker';
import type { Figures, FiguresByClient } from './figures';
import { benchNode } from './node-peers';
import { takesPart, USUAL_ROUNDS, type Options } from './options';
import { startRealKafka, type RealKafka } from './real-kafka';
import { resultOf, save, type Recording, type Result } from './results';
import { jobFor, removeSpool, run } from './run';
import { figuresTable } from './tables';

// A real broker has a compiler of its own to warm up, so this many first runs are thrown away.
const BROKER_WARM_UP_RUNS = 3;

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : String(error);

function describeHardware(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const node = execFileSync(benchNode(), ['--print', 'process.versions.node'], {
    encoding: 'utf8',
  });
  return `${cpus()[0].model}, ${availableParallelism()} cores, ${memory}, ${type()} ${process.arch}, Node ${node.trim()}`;
}

// Every other round is in reverse, so that no client always follows the same one.
function orderOf(clients: Client[], round: number, { hasPeersInEveryRound }: Case): Client[] {
  if (round % 2 === 0) return clients;
  return clients.filter(({ name }) => hasPeersInEveryRound || isCheckout(name)).reverse();
}

export class Benchmark {
  private readonly hardware = describeHardware();
  private readonly clients: Client[] = [];
  private readonly skipped: Client['name'][] = [];
  private kafka?: Promise<RealKafka>;

  /** `folder` is for temporary files. */
  constructor(
    private readonly options: Options,
    private readonly folder: string,
  ) {}

  async runAll(): Promise<Result[]> {
    console.log(`${this.hardware}\n`);
    await this.prepareClients();
    const results: Result[] = [];
    try {
      for (const benchCase of this.options.cases) {
        const start = performance.now();
        const result = resultOf(benchCase, await this.runCase(benchCase));
        if (Object.keys(result.figures).length === 0) continue;
        results.push(result);
        const seconds = Math.round((performance.now() - start) / 1000);
        console.log(`${figuresTable(result)}\n${benchCase.name} took ${seconds} s.\n`);
      }
    } finally {
      await this.kafka?.then(
        (kafka) => kafka.stop(),
        () => undefined,
      );
    }
    return results;
  }

  private async prepareClients(): Promise<void> {
    const { baseline, clients, nodeFlags } = this.options;
    if (baseline) this.clients.push(prepareBaseline(baseline, nodeFlags));
    for (const name of clients) {
      try {
        this.clients.push(await prepareClient(name, nodeFlags));
      } catch (error) {
        this.skipped.push(name);
        console.error(`Skipped ${name}: ${messageOf(error)}`);
      }
    }
    this.clients.sort((a, b) => CONTENDERS.indexOf(a.name) - CONTENDERS.indexOf(b.name));
  }

  private async open({ broker, partitions, job, replyDelayMs }: Case): Promise<Destination> {
    if (broker === 'discard')
      return startDiscardBroker(partitions, job.mode === 'fill', replyDelayMs);
    this.kafka ??= startRealKafka(this.folder);
    return (await this.kafka).open(partitions, broker === 'kafka-tls');
  }

  private async runOnce(benchCase: Case, client: Client): Promise<Figures> {
    const { seconds, phases, wrap } = this.options;
    const destination = await this.open(benchCase);
    const job = jobFor(benchCase, client.name, destination, seconds, this.folder);
    if (phases) job.phases = phases;
    try {
      return await run([...wrap, ...client.command(benchCase)], job, destination);
    } finally {
      removeSpool(job);
    }
  }

  private async runCase(benchCase: Case): Promise<Recording> {
    const { repetitions, seconds, saveTo } = this.options;
    const clients = new Set(this.clients.filter(({ name }) => takesPart(name, benchCase)));
    const recording: Recording = {
      time: new Date().toISOString(),
      hardware: this.hardware,
      seconds,
      titles: [...clients].map(({ title }) => title),
      gaps: this.skipped
        .filter((name) => takesPart(name, benchCase))
        .map((name) => `Skipped ${name}`),
      rounds: [],
      isComplete: false,
    };
    // A case in which nothing has been measured keeps what an earlier command saved.
    const keep = () => {
      const hasFigures = recording.rounds.some((round) => Object.values(round).some(Boolean));
      if (saveTo && hasFigures) save(saveTo, benchCase, recording);
    };
    const runInto = async (round: FiguresByClient, client: Client) => {
      try {
        round[client.name] = await this.runOnce(benchCase, client);
      } catch (error) {
        const gap = `Failed: ${client.name} in ${benchCase.name}`;
        clients.delete(client);
        for (const earlier of recording.rounds) earlier[client.name] = undefined;
        recording.gaps.push(gap);
        console.error(`${gap}: ${messageOf(error)}`);
        process.exitCode = 1;
      }
      keep();
    };

    const warmUpRuns = benchCase.broker === 'discard' ? 0 : BROKER_WARM_UP_RUNS;
    for (const client of [...clients].slice(0, warmUpRuns)) await runInto({}, client);
    const rounds = benchCase.rounds === 1 ? 1 : (repetitions ?? benchCase.rounds ?? USUAL_ROUNDS);
    while (recording.rounds.length < rounds) {
      const order = orderOf([...clients], recording.rounds.length, benchCase);
      const round: FiguresByClient = {};
      recording.rounds.push(round);
      for (const client of order) await runInto(round, client);
    }
    recording.isComplete = true;
    keep();
    return recording;
  }
}
