// The `brokers` option, which may be a function whose answer changes.
import { checkArray, checkText } from '../../common/checks';
import type { ProducerContext } from '../context';
import { KafkaJSConnectionError } from '../errors/classes';
import { nonRetriable } from '../errors/from-codes';
import type { KafkaConfig } from '../options/client';

async function resolveBrokers(brokers: KafkaConfig['brokers']): Promise<string> {
  let list: unknown;
  try {
    list = typeof brokers === 'function' ? await brokers() : brokers;
  } catch (cause) {
    const text = `The brokers function failed: ${nonRetriable(cause).message}`;
    throw new KafkaJSConnectionError(text, { cause });
  }
  try {
    const checked = checkArray('brokers', list).map((each) => checkText('Each of brokers', each));
    if (checked.length === 0) throw new TypeError('brokers must not be empty');
    return checked.join();
  } catch (error) {
    throw nonRetriable(error);
  }
}

/** @internal The first brokers to ask, which a producer's connections share. */
export class BrokerList {
  /** A value for `bootstrap.servers`. */
  latest = '';
  #nextRefreshAt = 0;

  constructor(private readonly context: ProducerContext) {}

  /** Gets the first list. Rejects at `signal`, without waiting for the function. */
  async load(signal: AbortSignal): Promise<void> {
    this.latest = await new Promise<string>((resolve, reject: (reason: unknown) => void) => {
      signal.addEventListener('abort', () => {
        reject(signal.reason);
      });
      resolveBrokers(this.context.options.client.given.brokers).then(resolve, reject);
    });
  }

  /** Asks the function again, unless it was asked a moment ago. A failure is only logged. */
  async refresh(): Promise<void> {
    const { client, retry } = this.context.options;
    const { brokers } = client.given;
    if (typeof brokers !== 'function' || performance.now() < this.#nextRefreshAt) return;
    // A call that never settles holds up the next call only for this long.
    this.#nextRefreshAt = performance.now() + client.requestTimeoutMs;
    try {
      this.latest = await resolveBrokers(brokers);
    } catch (error) {
      this.context.logger.error(nonRetriable(error).message);
    }
    this.#nextRefreshAt = performance.now() + retry.firstWaitMs;
  }
}
