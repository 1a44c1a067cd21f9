// A producer between `connect` and `disconnect`.
import * as k from '../../../index';
import type { ProducerContext } from '../context';
import { KafkaJSNonRetriableError } from '../errors/classes';
import type { BrokerList } from '../send/broker-list';
import { CallQueue } from '../send/call-queue';
import { OpenTransaction, raise } from './transaction';

// A broker answers so if a newer producer has the transactional id, or if the transaction expired.
const MAYBE_FENCED: readonly number[] = [
  k.RD_KAFKA_RESP_ERR__FENCED,
  k.RD_KAFKA_RESP_ERR_INVALID_TXN_STATE,
];

/**
 * @internal KafkaJS lets a producer send beside its transactions, which a transactional handle does
 * not. So transactions have a handle of their own, made by the first.
 */
export class Session {
  readonly plain: CallQueue;
  #transactional: CallQueue | undefined;
  #isInitialized = false;
  #beginning: Promise<OpenTransaction> | undefined;
  #transaction: OpenTransaction | undefined;

  constructor(
    private readonly context: ProducerContext,
    private readonly brokers: BrokerList,
  ) {
    this.plain = new CallQueue(context, brokers, false);
  }

  async beginTransaction(): Promise<OpenTransaction> {
    if (this.#beginning ?? this.#transaction?.isInProgress)
      throw new KafkaJSNonRetriableError('A transaction is open: commit or abort it first');
    try {
      return await (this.#beginning = this.#begin());
    } finally {
      this.#beginning = undefined;
    }
  }

  /** Waits for the calls that were made, and ends the handles. */
  async close(): Promise<void> {
    await this.#beginning?.catch(() => undefined);
    await this.#transaction?.close();
    await Promise.all([this.#transactional?.close(), this.plain.close()]);
  }

  async #begin(): Promise<OpenTransaction> {
    const { context, brokers } = this;
    await this.#transaction?.settle();
    if (this.#needsNewHandle()) {
      await this.#transactional?.close();
      this.#transactional = this.#transaction = undefined;
      this.#isInitialized = false;
    }
    const calls = (this.#transactional ??= new CallQueue(context, brokers, true));
    const { rk } = calls.connection.channel;
    if (!this.#isInitialized)
      raise(await k.rd_kafka_init_transactions_async(rk, context.options.callTimeoutMs));
    this.#isInitialized = true;
    raise(k.rd_kafka_begin_transaction(rk));
    return (this.#transaction = new OpenTransaction(calls, context.options));
  }

  // A new handle fences every other producer with this id. So a fenced handle is replaced only if
  // its transaction had expired by then, which gives the same error.
  #needsNewHandle(): boolean {
    if (!this.#transactional) return false;
    const { channel, fatalErrorAt = performance.now() } = this.#transactional.connection;
    const failure = channel.fatalFailure;
    if (!failure) return false;
    if (!MAYBE_FENCED.includes(failure.code)) return true;
    return fatalErrorAt >= (this.#transaction?.expiresAt ?? Infinity);
  }
}
