import { INT32_MAX } from '../../../channel/properties';
import { checkAmount, checkOptions, refuseUnless } from './checks';

/** How often, and after what waits, a failed request is repeated. */
export interface RetryOptions {
  retries?: number;
  initialRetryTime?: number;
  maxRetryTime?: number;
  /** Only the default, 0.2. */
  factor?: number;
  /** Only the default, 2. */
  multiplier?: number;
  /** For consumers: a producer never calls it, as in KafkaJS. */
  restartOnFailure?: (error: Error) => Promise<boolean>;
}

const OPTIONS = [
  'retries',
  'initialRetryTime',
  'maxRetryTime',
  'factor',
  'multiplier',
  'restartOnFailure',
];
const WAIT_MS_MAX = 300_000;
// After this many doublings, any wait has reached its maximum.
const DOUBLINGS_MAX = 20;

/** @internal */
export class RetryPolicy {
  readonly retries: number;
  readonly firstWaitMs: number;
  readonly waitMsMax: number;

  /** Later options override earlier ones. */
  constructor(...given: unknown[]) {
    const options: RetryOptions = {};
    for (const each of given) Object.assign(options, checkOptions('retry', each ?? {}, OPTIONS));
    const { retries = 5, initialRetryTime = 300, maxRetryTime = 30_000 } = options;
    refuseUnless('retry.factor', options.factor, 0.2, 'each wait varies by a fifth');
    refuseUnless('retry.multiplier', options.multiplier, 2, 'each wait doubles');
    this.retries = checkAmount('retry.retries', retries, 0);
    this.waitMsMax = Math.max(1, checkAmount('retry.maxRetryTime', maxRetryTime, 0, WAIT_MS_MAX));
    const firstWaitMs = checkAmount('retry.initialRetryTime', initialRetryTime, 0, this.waitMsMax);
    this.firstWaitMs = Math.max(1, firstWaitMs);
  }

  /** The wait after this many retries. */
  waitMs(retried: number): number {
    return Math.min(this.firstWaitMs * 2 ** retried, this.waitMsMax);
  }

  /** All the waits, and then one attempt of `attemptMs`. */
  totalMs(attemptMs: number): number {
    const doublings = Math.min(this.retries, DOUBLINGS_MAX);
    let total = attemptMs + (this.retries - doublings) * this.waitMsMax;
    for (let retried = 0; retried < doublings; retried++) total += this.waitMs(retried);
    return Math.min(total, INT32_MAX);
  }
}
