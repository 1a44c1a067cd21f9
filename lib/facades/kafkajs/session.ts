// A producer between `connect` and `disconnect`.
import * as k from '../../index';
import { Connection, type ProducerContext } from './connection';
import { KafkaJSNonRetriableError } from './errors';
import { Pipeline } from './pipeline';
import { OpenTransaction, raise } from './transaction';

/**
 * @internal KafkaJS lets a producer send beside its transactions, which a transactional handle does
 * not. So transactions have a handle of their own, made by the first.
 */
export class Session {
  readonly plain: Pipeline;
  #transactional: Pipeline | undefined;
  #isInitialized = false;
  #beginning: Promise<OpenTransaction> | undefined;
  #transaction: OpenTransaction | undefined;

  constructor(
    private readonly context: ProducerContext,
    private readonly brokers: string,
  ) {
    this.plain = new Pipeline(context, new Connection(context, brokers, false));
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
    await Promise.all([this.#transaction?.close(), this.plain.settled()]);
    await this.plain.connection.sendInherited();
    this.#transactional?.connection.destroy();
    this.plain.connection.destroy();
  }

  async #begin(): Promise<OpenTransaction> {
    const { context, brokers } = this;
    const pipeline = (this.#transactional ??= new Pipeline(
      context,
      new Connection(context, brokers, true),
    ));
    const { rk } = pipeline.connection;
    if (!this.#isInitialized)
      raise(await k.rd_kafka_init_transactions_async(rk, context.options.patienceMs));
    this.#isInitialized = true;
    raise(k.rd_kafka_begin_transaction(rk));
    return (this.#transaction = new OpenTransaction(pipeline));
  }
}
