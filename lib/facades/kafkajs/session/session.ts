// A producer between `connect` and `disconnect`.
import * as k from '../../../index';
import type { ProducerContext } from '../context';
import { KafkaJSNonRetriableError } from '../errors/classes';
import { CallQueue } from '../send/call-queue';
import { OpenTransaction, raise } from './transaction';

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
    private readonly brokers: string,
  ) {
    this.plain = new CallQueue(context, brokers, false);
  }

  async beginTransaction(): Promise<OpenTransaction> {
    if (this.#beginning ?? this.#transaction?.hasEnded === false)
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
    const calls = (this.#transactional ??= new CallQueue(context, brokers, true));
    const { rk } = calls.connection.channel;
    if (!this.#isInitialized)
      raise(await k.rd_kafka_init_transactions_async(rk, context.options.callTimeoutMs));
    this.#isInitialized = true;
    raise(k.rd_kafka_begin_transaction(rk));
    return (this.#transaction = new OpenTransaction(calls));
  }
}
