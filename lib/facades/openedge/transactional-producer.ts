import * as k from '../../index';
import { readProperty } from '../../channel/properties';
import { buildConf } from '../common/conf';
import { outOfTurn, raise } from './errors';
import {
  groupMetadataOf,
  type IConsumer,
  partitionListOf,
  type TopicPartitionOffset,
} from './offsets';
import { type IProducer, type IProducerRecord, KafkaProducer } from './producer';
import type { ISendResponse } from './response';

/** Each call waits for about `transaction.timeout.ms`, and rejects with a `MessagingError`. */
export interface ITransactionalProducer extends IProducer {
  /** Readies the producer, and fences any earlier one with its `transactional.id`. */
  InitTransactions(): Promise<void>;
  BeginTransaction(): Promise<void>;
  /** As `SendOffsetsToTransaction`, for one partition. */
  SendOffsetToTransaction(offset: TopicPartitionOffset, consumer: IConsumer): Promise<void>;
  /** Makes a consumer's offsets part of the transaction. Allowed once in each. */
  SendOffsetsToTransaction(
    offsets: readonly TopicPartitionOffset[],
    consumer: IConsumer,
  ): Promise<void>;
  /** Sends what remains, and commits. */
  CommitTransaction(): Promise<void>;
  /** Fails what has not been sent, and aborts. */
  AbortTransaction(): Promise<void>;
}

const TRANSACTION_TIMEOUT = -1;

/** An `ITransactionalProducer` for Kafka. Its `conf` needs a `transactional.id`. */
export class KafkaTransactionalProducer extends KafkaProducer implements ITransactionalProducer {
  // 'ending' lasts from a call of commit or abort until one succeeds.
  #phase: 'idle' | 'open' | 'ending' = 'idle';
  #hasOffsets = false;
  #closed: Promise<void> | undefined;

  override async Send(record: IProducerRecord): Promise<ISendResponse> {
    // The library would accept the record while a commit still waits for earlier records to find room.
    if (this.#phase === 'ending') throw outOfTurn('The transaction is being committed or aborted');
    return super.Send(record);
  }

  async InitTransactions(): Promise<void> {
    raise(await k.rd_kafka_init_transactions_async(this.channel.rk, TRANSACTION_TIMEOUT));
  }

  async BeginTransaction(): Promise<void> {
    raise(k.rd_kafka_begin_transaction(this.channel.rk));
    this.#phase = 'open';
    this.#hasOffsets = false;
  }

  SendOffsetToTransaction(offset: TopicPartitionOffset, consumer: IConsumer): Promise<void> {
    return this.SendOffsetsToTransaction([offset], consumer);
  }

  async SendOffsetsToTransaction(
    offsets: readonly TopicPartitionOffset[],
    consumer: IConsumer,
  ): Promise<void> {
    const { rk } = this.channel;
    const [list, group] = [partitionListOf(offsets), groupMetadataOf(consumer)];
    if (this.#phase !== 'open') throw outOfTurn('No transaction is open');
    if (this.#hasOffsets) throw outOfTurn('Offsets may be recorded only once per transaction');
    const sent = k.rd_kafka_send_offsets_to_transaction_async(rk, list, group, TRANSACTION_TIMEOUT);
    this.#hasOffsets = true;
    const error = await sent;
    this.#hasOffsets = error === null;
    raise(error);
  }

  CommitTransaction(): Promise<void> {
    return this.#end(k.rd_kafka_commit_transaction_async);
  }

  AbortTransaction(): Promise<void> {
    return this.#end(k.rd_kafka_abort_transaction_async);
  }

  /** Aborts an open transaction, which would hold up consumers, and ends the producer. */
  override Close(): Promise<void> {
    if (this.#phase === 'idle') return (this.#closed ??= super.Close());
    // An abort that fails changes nothing: the broker ends the transaction at its timeout.
    const close = () => super.Close();
    return (this.#closed ??= this.AbortTransaction().then(close, close));
  }

  /** @internal */
  protected override confOf(given: unknown): k.rd_kafka_conf_t {
    const conf = buildConf([], given, {});
    if (readProperty(conf, 'transactional.id') !== '') return conf;
    throw new TypeError('Invalid conf: a transactional producer needs "transactional.id"');
  }

  async #end(finish: typeof k.rd_kafka_commit_transaction_async): Promise<void> {
    if (this.#phase === 'open') this.#phase = 'ending';
    raise(await finish(this.channel.rk, TRANSACTION_TIMEOUT));
    this.#phase = 'idle';
  }
}
