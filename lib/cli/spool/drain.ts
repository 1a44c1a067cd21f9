// `spool drain`: sends the backlog of each part, with one producer after another.
import * as k from '../../index';
import { spoolFiles } from '../../binding/spool-files';
import { ANSWER_TIMEOUT_MS, Client, configure } from '../client';
import type { Display } from '../display';
import type { Options } from '../options';
import { reasonOf } from '../sender';
import { count } from '../tally';
import type { SpoolOptions } from './options';
import { freeParts, type Part, sumOf } from './parts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'];
const SIZE_LIMIT = 'queue.spool.max.kbytes';

// Longer than an election, and than the wait before a message of a lost partition is placed again.
const STALL_MS_MAX = 60_000;
const STALL_CHECK_MS = 100;

// A properties file may be the service's own, with its directory and its number of producers.
function configureFor(options: Options, directory: string): k.rd_kafka_conf_t {
  const own = [
    ['spool', 'queue.spool.directory', directory],
    ['spool', 'queue.spool.max.producers', '1'],
  ] as const;
  return configure({ ...options, properties: [...options.properties, ...own] });
}

// This handle has no spool, as a producer starts to send as soon as it has one.
async function askClusterId(options: Options, display: Display): Promise<string> {
  const conf = configureFor(options, '');
  // A note that a spool's properties have no effect would mislead.
  const client = new Client(conf, display, { hidesFacility: 'CONFWARN' });
  client.checkAddresses();
  try {
    const timeoutMs = options.answerTimeoutMs ?? ANSWER_TIMEOUT_MS;
    const id = await k.rd_kafka_clusterid_async(client.channel.rk, timeoutMs);
    if (id === null) throw new Error(`${client.describeSilence(timeoutMs)}. Nothing was sent`);
    return id;
  } finally {
    client.channel.destroy();
  }
}

class Drain {
  private delivered = 0;
  private failed = 0;
  private hasMetDamage = false;
  private readonly startedMs = performance.now();
  private readonly stop = new AbortController();

  constructor(
    private readonly options: Options,
    private readonly display: Display,
  ) {}

  /** False if a message failed, or there was damage. */
  async send(parts: readonly Part[], total: number): Promise<boolean> {
    const { display } = this;
    const interrupt = (): void => this.stop.abort();
    for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
    display.showProgress(() => this.progress(total));
    try {
      for (const part of parts) if (!this.stop.signal.aborted) await this.sendPart(part);
    } finally {
      for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
      display.endProgress();
      display.note(`Sent ${count(this.delivered, 'message')} in ${this.seconds.toFixed(1)} s`);
    }
    if (this.failed > 0) display.problem(`${count(this.failed, 'message')} not delivered`);
    return this.failed === 0 && !this.hasMetDamage;
  }

  private async sendPart({ directory, diskBytesMax }: Part): Promise<void> {
    const conf = configureFor(this.options, directory);
    if (diskBytesMax > 0 && !(SIZE_LIMIT in conf.toJSON()))
      k.rd_kafka_conf_set(conf, SIZE_LIMIT, String(Math.ceil(diskBytesMax / 1024)), null);
    const client = new Client(conf, this.display, {
      onInherited: (report) => this.countReport(report),
    });
    await this.flushUntilStalled(client);
    client.end();
    this.hasMetDamage ||= client.hasMetDamage;
  }

  // Messages that wait for an operator get no report, so a plain flush might never end.
  private async flushUntilStalled(client: Client): Promise<void> {
    const { channel } = client;
    let [reports, reportedAtMs] = [0, performance.now()];
    while (!(await channel.flushAll(STALL_CHECK_MS, this.stop.signal))) {
      if (this.stop.signal.aborted) return this.display.problem('Interrupted');
      if (reports !== this.delivered + this.failed)
        [reports, reportedAtMs] = [this.delivered + this.failed, performance.now()];
      const { spoolObstacle, lastError } = client;
      const limitMs =
        this.options.answerTimeoutMs ?? (spoolObstacle ? ANSWER_TIMEOUT_MS : STALL_MS_MAX);
      if (performance.now() - reportedAtMs < limitMs) continue;
      const cause = spoolObstacle ?? lastError;
      return this.display.problem(
        `Gave up after ${limitMs / 1000} s without a delivery${cause ? `: ${cause}` : ''}`,
      );
    }
    const { fatalFailure } = channel;
    if (fatalFailure) this.display.problem(reasonOf(fatalFailure.code, fatalFailure.text));
  }

  private countReport(report: k.rd_kafka_message_t): void {
    if (!report.err) return void this.delivered++;
    if (this.failed++ > 0) return;
    const reason = reasonOf(report.err, k.rd_kafka_message_errstr(report));
    this.display.problem(`A message for "${k.rd_kafka_topic_name(report.rkt)}" failed: ${reason}`);
  }

  private progress(total: number): string {
    const [delivered, all, failed, rate] = [
      this.delivered,
      total,
      this.failed,
      Math.round(this.delivered / this.seconds),
    ].map((number) => number.toLocaleString('en-US'));
    return `${delivered} of ${all} sent, ${failed} failed, ${rate}/s`;
  }

  private get seconds(): number {
    return (performance.now() - this.startedMs) / 1000;
  }
}

function withProgress(parts: readonly Part[]) {
  return parts.map((part) => ({ ...part, ...spoolFiles.describeSpoolProgress(part.directory) }));
}

/** Sends the backlog. True if nothing is left in the spool, and nothing failed or was lost. */
export async function drain(
  parts: readonly Part[],
  { shared, anyCluster }: SpoolOptions,
  display: Display,
): Promise<boolean> {
  configureFor(shared, '');
  const free = withProgress(freeParts(parts, display));
  if (free.length === 0) return false;
  // The first part goes last, as its producer also adopts the other parts.
  const due = free.filter((part) => part.messages > 0 || part.damage.length > 0).reverse();
  const clusterId = due.length > 0 ? await askClusterId(shared, display) : '';
  // A part that is held now would be adopted if its holder ended.
  const reachable = due.length > 0 ? [...due, ...withProgress(parts.filter((p) => p.isHeld))] : [];
  const stranger = reachable.find((part) => part.clusterId !== '' && part.clusterId !== clusterId);
  if (stranger && !anyCluster) {
    throw new Error(
      `The spool ${stranger.directory} last sent to cluster ${JSON.stringify(stranger.clusterId)}, ` +
        `and this is cluster ${JSON.stringify(clusterId)}. Nothing was sent; --any-cluster sends it there`,
    );
  }

  const total = sumOf(due, (part) => part.messages);
  const isAllWell = await new Drain(shared, display).send(due, total);
  const left = withProgress(free);
  const waiting = sumOf(left, (part) => part.messages);
  const failed = sumOf(left, (part) => part.failed);
  if (waiting > 0) display.problem(`Still in the spool: ${count(waiting, 'waiting message')}`);
  if (failed > 0) {
    display.problem(
      `Still in the spool: ${count(failed, 'failed message')}; "spool dump --failed" shows why`,
    );
  }
  return isAllWell && waiting + failed === 0 && free.length === parts.length;
}
