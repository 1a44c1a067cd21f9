// What became of the messages.
import type { Display } from './display';

// Brokers word their own errors, so there may be any number of different ones.
const REASONS_MAX = 20;
const OTHER_REASONS = 'Other errors';

/** A number with its noun, such as "1 message" or "1,200 messages". */
export function count(number: number, noun: string): string {
  return `${number.toLocaleString('en-US')} ${noun}${number === 1 ? '' : 's'}`;
}

/** Counts messages by outcome. They are numbered from 1, in the order of the input. */
export class Tally {
  read = 0;
  delivered = 0;
  failed = 0;
  readonly inherited = { delivered: 0, failed: 0 };
  private deliveredBytes = 0;
  private unsplit = 0;
  private readonly reasons = new Map<string, { messages: number; first: number }>();
  private readonly startedMs = performance.now();

  /** Without acknowledgements, a message is only known to have been sent. */
  constructor(
    private readonly display: Display,
    private readonly isAcknowledged: boolean,
  ) {}

  get waiting(): number {
    return this.read - this.delivered - this.failed;
  }

  countDelivered(bytes: number): void {
    this.delivered++;
    this.deliveredBytes += bytes;
  }

  /** Each reason is also shown when it first occurs, since the input may never end. */
  countFailed(number: number, reason: string): void {
    this.failed++;
    const key =
      this.reasons.has(reason) || this.reasons.size < REASONS_MAX ? reason : OTHER_REASONS;
    const known = this.reasons.get(key);
    if (known) {
      known.messages++;
      known.first = Math.min(known.first, number);
      return;
    }
    this.reasons.set(key, { messages: 1, first: number });
    this.display.note(`Message ${number} failed: ${reason}`);
  }

  /** Counts a message that an earlier run left in the spool. It has no number. */
  countInherited(failure: string | null): void {
    this.inherited[failure === null ? 'delivered' : 'failed']++;
    if (failure !== null && this.inherited.failed === 1)
      this.display.note(`A message from the spool failed: ${failure}`);
  }

  /** Counts a message that has no key delimiter, which is often a sign of the wrong one. */
  countUnsplit(number: number): void {
    if (this.unsplit++ === 0)
      this.display.note(`Message ${number} lacks the delimiter of -K, so all of it is the value`);
  }

  /** Turns every delivery into a failure, as the abort of a transaction does. */
  revoke(reason: string): void {
    if (this.delivered > 0) this.reasons.set(reason, { messages: this.delivered, first: 0 });
    this.failed += this.delivered;
    this.delivered = 0;
    this.deliveredBytes = 0;
  }

  /** One line on how far the work has come. */
  progress(fractionRead: number | undefined): string {
    const rate = Math.round(this.delivered / this.seconds);
    return [
      ...(fractionRead === undefined ? [] : [`${Math.floor(fractionRead * 100)}% read`]),
      `${this.delivered.toLocaleString('en-US')} ${this.isAcknowledged ? 'delivered' : 'sent'}`,
      `${this.waiting.toLocaleString('en-US')} waiting`,
      ...(this.failed > 0 ? [`${this.failed.toLocaleString('en-US')} failed`] : []),
      `${rate.toLocaleString('en-US')}/s`,
    ].join(', ');
  }

  printSummary(): void {
    const size = count(this.deliveredBytes, 'byte');
    const amount = `${count(this.delivered, 'message')} (${size}) in ${this.seconds.toFixed(1)} s`;
    this.display.note(
      this.isAcknowledged ? `Delivered ${amount}` : `Sent ${amount}, unconfirmed because acks=0`,
    );
    const { inherited } = this;
    if (inherited.delivered > 0)
      this.display.note(`Also sent ${count(inherited.delivered, 'message')} from the spool`);
    if (inherited.failed > 0)
      this.display.problem(`${count(inherited.failed, 'message')} from the spool not delivered`);
    if (this.unsplit > 1) {
      const unsplit = this.unsplit.toLocaleString('en-US');
      this.display.note(`${unsplit} of ${count(this.read, 'message')} lacked the delimiter of -K`);
    }
    if (this.failed === 0) return;
    const failed = this.failed.toLocaleString('en-US');
    this.display.problem(`${failed} of ${count(this.read, 'message')} not delivered:`);
    for (const [reason, { messages, first }] of this.reasons) {
      const which = first > 0 ? ` (first: message ${first})` : '';
      this.display.problem(`  ${count(messages, 'message')}: ${reason}${which}`);
    }
  }

  private get seconds(): number {
    return (performance.now() - this.startedMs) / 1000;
  }
}
