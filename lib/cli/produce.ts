// -P: one run from the first byte of input to the summary.
import * as k from '../index';
import { ANSWER_TIMEOUT_MS, Client, configure, propertyOf } from './client';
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
  private readonly hasSpool: boolean;
  private readonly answerTimeoutMs: number;
  private readonly waitsForCluster: boolean;

  constructor(
    options: Options,
    topic: string,
    private readonly input: Input,
    private readonly display: Display,
  ) {
    const conf = configure(options);
    this.bytesMax = Number(propertyOf(conf, 'message.max.bytes'));
    this.isTransactional = propertyOf(conf, 'transactional.id') !== '';
    this.answerTimeoutMs = options.answerTimeoutMs ?? ANSWER_TIMEOUT_MS;
    this.hasSpool = propertyOf(conf, 'queue.spool.directory') !== '';
    // Whoever sets a message's time limit, or a spool, has said how long to wait.
    this.waitsForCluster =
      !options.answerTimeoutMs && (this.hasSpool || 'message.timeout.ms' in conf.toJSON());
    this.tally = new Tally(display, propertyOf(conf, 'acks') !== '0');
    k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, message) => this.report(message));
    this.client = new Client(conf, display, (reason) => this.giveUp(reason));
    const rkt = this.client.openTopic(topic);
    this.sender = new Sender(
      this.client.rk,
      rkt,
      options,
      this.tally,
      this.bytesMax,
      this.hasSpool,
    );
    this.client.start();
  }

  /** Whether all of the input was delivered. */
  async complete(): Promise<boolean> {
    const { client, display, input, tally } = this;
    if (this.isTransactional) {
      const failure = await beginTransaction(client.rk, this.answerTimeoutMs);
      if (failure) throw new Error(`${failure}. Nothing was read or sent`);
    } else if (!this.waitsForCluster) {
      void this.expectAnswer();
    }

    display.showProgress(() => tally.progress(input.fractionRead));
    await this.sendAll();
    if (this.isTransactional) {
      const isComplete = !this.stop.signal.aborted && !input.shortfall;
      await endTransaction(client.rk, tally, isComplete, this.answerTimeoutMs);
    }
    client.close();
    display.endProgress();

    tally.printSummary();
    if (input.shortfall) display.problem(input.shortfall);
    const { refusal } = this.sender;
    if (refusal && tally.failed === 0) display.problem(refusal);
    return (
      tally.delivered === tally.read && tally.inherited.failed === 0 && !input.shortfall && !refusal
    );
  }

  private async sendAll(): Promise<void> {
    const interrupt = (): void => this.interrupt();
    for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
    for await (const pieces of this.input.read(this.bytesMax, this.stop.signal))
      await this.sender.send(pieces);
    const { signal: gaveUp } = this.stopWaiting;
    await k.rd_kafka_flush_async(this.client.rk, -1, gaveUp).catch((error: unknown) => {
      if (!gaveUp.aborted) throw error;
    });
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  }

  private report(message: k.rd_kafka_message_t): void {
    const number = this.sender.numberOf(message);
    const failure = message.err ? this.describeFailure(message) : null;
    if (number === null) this.tally.countInherited(failure);
    else if (failure === null) this.tally.countDelivered(message.len);
    else this.tally.countFailed(number, failure);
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
    const err = await k.rd_kafka_ping_async(this.client.rk, this.answerTimeoutMs);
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
    // A spool keeps them for the next run.
    if (this.hasSpool) this.stopWaiting.abort();
    else k.rd_kafka_purge(this.client.rk, k.RD_KAFKA_PURGE_F_QUEUE | k.RD_KAFKA_PURGE_F_INFLIGHT);
  }
}

/** Sends the input, and says whether all of it was delivered. */
export function produce(options: Options, display: Display): Promise<boolean> {
  if (!options.topic) throw new UsageError('Name the topic with -t');
  return new Run(options, options.topic, new Input(options, display), display).complete();
}
