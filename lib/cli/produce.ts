// -P: one run from the first byte of input to the summary.
import * as k from '../index';
import { readProperty } from '../channel/properties';
import { ANSWER_TIMEOUT_MS, Client, configure } from './client';
import type { Display } from './display';
import { Input } from './input';
import type { Options } from './options';
import { reasonOf, Sender } from './sender';
import { count, Tally } from './tally';
import { beginTransaction, endTransaction } from './transaction';
import { UsageError } from './usage';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'];
const PURGES: readonly number[] = [
  k.RD_KAFKA_RESP_ERR__PURGE_QUEUE,
  k.RD_KAFKA_RESP_ERR__PURGE_INFLIGHT,
];

class Run {
  private readonly stop = new AbortController();
  private readonly stopWaiting = new AbortController();
  private readonly tally: Tally;
  private readonly client: Client;
  private readonly sender: Sender;
  private readonly bytesMax: number;
  private readonly isTransactional: boolean;
  private readonly answerTimeoutMs: number;
  private readonly waitsForCluster: boolean;

  constructor(
    options: Options,
    topic: string,
    private readonly input: Input,
    private readonly display: Display,
  ) {
    const conf = configure(options);
    this.bytesMax = Number(readProperty(conf, 'message.max.bytes'));
    this.isTransactional = readProperty(conf, 'transactional.id') !== '';
    this.answerTimeoutMs = options.answerTimeoutMs ?? ANSWER_TIMEOUT_MS;
    this.tally = new Tally(display, readProperty(conf, 'acks') !== '0');
    this.client = new Client(conf, display, {
      onReport: (number, report) => this.countReport(number, report),
      onInherited: (report) =>
        this.tally.countInherited(report.err ? this.describeFailure(report) : null),
      onFatal: (reason) => this.giveUp(reason),
    });
    const { channel } = this.client;
    // Whoever sets a message's time limit, or a spool, has said how long to wait.
    this.waitsForCluster =
      !options.answerTimeoutMs && (channel.hasSpool || 'message.timeout.ms' in conf.toJSON());
    this.sender = new Sender(channel, this.client.openTopic(topic), options, this.tally);
    this.client.checkAddresses();
  }

  /** Whether all of the input was delivered. */
  async complete(): Promise<boolean> {
    const { display, input, tally } = this;
    const { channel } = this.client;
    if (this.isTransactional) {
      const failure = await beginTransaction(channel.rk, this.answerTimeoutMs);
      if (failure) throw new Error(`${failure}. Nothing was read or sent`);
    } else if (!this.waitsForCluster) {
      void this.expectAnswer();
    }

    display.showProgress(() => tally.progress(input.fractionRead));
    await this.sendAll();
    if (this.isTransactional) {
      const isComplete = !this.stop.signal.aborted && !input.shortfall;
      await endTransaction(channel.rk, tally, isComplete, this.answerTimeoutMs);
    }
    this.client.end();
    display.endProgress();

    tally.printSummary();
    if (input.shortfall) display.problem(input.shortfall);
    const { refusal } = this.sender;
    if (refusal && tally.failed === 0) display.problem(refusal);
    if (this.client.hasMetDamage) return false;
    return (
      tally.delivered === tally.read && tally.inherited.failed === 0 && !input.shortfall && !refusal
    );
  }

  private async sendAll(): Promise<void> {
    const interrupt = (): void => this.interrupt();
    for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
    for await (const pieces of this.input.read(this.bytesMax, this.stop.signal))
      await this.sender.send(pieces);
    await this.client.channel.flushAll(Infinity, this.stopWaiting.signal);
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  }

  private countReport(number: number, report: k.rd_kafka_message_t): void {
    if (report.err) this.tally.countFailed(number, this.describeFailure(report));
    else this.tally.countDelivered(report.len);
  }

  private describeFailure(message: k.rd_kafka_message_t): string {
    const cause =
      (PURGES.includes(message.err) && this.sender.refusal) ||
      reasonOf(message.err, k.rd_kafka_message_errstr(message));
    const isInDoubt = k.rd_kafka_message_status(message) !== k.RD_KAFKA_MSG_STATUS_NOT_PERSISTED;
    return `${cause}${isInDoubt ? '; may be in the log' : ''}`;
  }

  // Otherwise a mistyped address would show only when the messages time out, minutes later.
  private async expectAnswer(): Promise<void> {
    const err = await k.rd_kafka_ping_async(this.client.channel.rk, this.answerTimeoutMs);
    if (err && err !== k.RD_KAFKA_RESP_ERR__DESTROY && this.tally.delivered === 0)
      this.giveUp(this.client.describeSilence(this.answerTimeoutMs));
  }

  private interrupt(): void {
    if (this.stop.signal.aborted) return this.giveUp('Interrupted twice');
    this.stop.abort();
    const waiting = count(this.tally.waiting, 'message');
    this.display.note(`Interrupted. Flushing ${waiting}; Ctrl-C again gives up`);
  }

  private giveUp(reason: string): void {
    this.sender.refusal ??= reason;
    this.stop.abort();
    const { channel } = this.client;
    // A spool keeps the unsent messages for the next run.
    if (channel.hasSpool) this.stopWaiting.abort();
    else channel.purge();
  }
}

/** Sends the input, and says whether all of it was delivered. */
export function produce(options: Options, display: Display): Promise<boolean> {
  if (!options.topic) throw new UsageError('Name the topic with -t');
  return new Run(options, options.topic, new Input(options, display), display).complete();
}
