import * as k from '../../../index';
import { Pending } from '../../../channel/pending';
import { checkArray, checkInteger, checkObject, checkText } from '../../common/checks';
import { KafkaJSNonRetriableError } from '../errors/classes';
import { errorOf, nonRetriable } from '../errors/from-codes';
import { type CheckedBatch, int64Of, type RecordMetadata, type Sender } from '../messages/records';
import type { ProducerOptions } from '../options/producer';
import type { CallQueue } from '../send/call-queue';

/** The next offset to consume in a partition. */
export interface PartitionOffset {
  partition: number;
  offset: string;
}

/** A consumer's position in a topic. */
export interface TopicOffsets {
  topic: string;
  partitions: PartitionOffset[];
}

/** A consumer's position. */
export interface Offsets {
  topics: TopicOffsets[];
}

/** Its messages and offsets become visible together, or not at all. */
export interface Transaction extends Sender {
  sendOffsets: (offsets: Offsets & { consumerGroupId: string }) => Promise<void>;
  /** Waits for earlier calls, and rejects if one of them failed. Abort then. */
  commit: () => Promise<void>;
  abort: () => Promise<void>;
  isActive: () => boolean;
}

const TRANSACTION_TIMEOUT = -1;

/** @internal Throws the error that a transactional call gave, if it gave one. */
export function raise(error: k.rd_kafka_error_t | null): void {
  if (error !== null) throw errorOf(k.rd_kafka_error_code(error), k.rd_kafka_error_string(error));
}

function checkOffsets(
  given: unknown,
): [k.rd_kafka_topic_partition_list_t, k.rd_kafka_consumer_group_metadata_t] {
  try {
    const { consumerGroupId, topics } = checkObject('The argument', given);
    const list = k.rd_kafka_topic_partition_list_new(0);
    for (const each of checkArray('topics', topics)) {
      const { topic, partitions } = checkObject('Each of topics', each);
      for (const position of checkArray('partitions', partitions)) {
        const { partition, offset } = checkObject('Each of partitions', position);
        const index = checkInteger('partition', int64Of('partition', partition), 0);
        k.rd_kafka_topic_partition_list_add(list, checkText('topic', topic), index).offset =
          int64Of('offset', offset);
      }
    }
    return [
      list,
      k.rd_kafka_consumer_group_metadata_new(checkText('consumerGroupId', consumerGroupId)),
    ];
  } catch (error) {
    throw nonRetriable(error);
  }
}

/** @internal A transaction that has been begun. */
export class OpenTransaction {
  /** The earliest that the broker can abort it, by `performance.now`. Infinity after a clean end. */
  expiresAt = Infinity;
  #phase: 'active' | 'ending' | 'ended' = 'active';
  // Whether the library still has the transaction open. That outlasts a commit or abort that failed.
  #isOpenInLibrary = true;
  #hasFailedToEnd = false;
  readonly #sends = new Pending();
  // The library takes one transactional call at a time. This promise never rejects.
  #lastCall: Promise<unknown> = Promise.resolve();
  // The library knows nothing of a call that failed before its messages were queued.
  #failure: { readonly error: unknown } | undefined;

  constructor(
    private readonly calls: CallQueue,
    private readonly options: ProducerOptions,
  ) {}

  get isActive(): boolean {
    return this.#phase === 'active';
  }

  /** Whether it stands in the way of a new transaction. */
  get isInProgress(): boolean {
    if (!this.isActive) return this.#phase === 'ending';
    return !this.#hasFailedToEnd && performance.now() < this.expiresAt;
  }

  checkActive(): void {
    if (!this.isActive) throw new KafkaJSNonRetriableError('The transaction has ended');
  }

  async send(batch: CheckedBatch): Promise<RecordMetadata[]> {
    this.#noteUse();
    const round = this.#sends.begin();
    try {
      return await this.#required(this.calls.send(batch));
    } finally {
      this.#sends.end(round);
    }
  }

  async sendOffsets(offsets: unknown): Promise<void> {
    this.checkActive();
    const [list, group] = checkOffsets(offsets);
    if (list.cnt === 0) return;
    this.#noteUse();
    await this.#inTurn((rk) =>
      this.#required(
        k
          .rd_kafka_send_offsets_to_transaction_async(rk, list, group, TRANSACTION_TIMEOUT)
          .then(raise),
      ),
    );
  }

  commit(): Promise<void> {
    return this.#end(async (rk) => {
      if (this.#failure) throw this.#failure.error;
      return k.rd_kafka_commit_transaction_async(rk, TRANSACTION_TIMEOUT);
    });
  }

  abort(): Promise<void> {
    return this.#end((rk) => k.rd_kafka_abort_transaction_async(rk, this.options.callTimeoutMs));
  }

  /**
   * Finishes what a failed commit or abort, or an expiry, has left open. Throws while the
   * coordinator is out of reach. A fatal error is left for the session to judge.
   */
  async settle(): Promise<void> {
    this.#phase = 'ended';
    if (!this.#isOpenInLibrary) return;
    await this.#inTurn(async (rk) => {
      await this.#sends.settled();
      const { callTimeoutMs } = this.options;
      const abort = () => k.rd_kafka_abort_transaction_async(rk, callTimeoutMs);
      let error = await abort();
      // A commit request that has been sent cannot be withdrawn, so its answer is awaited.
      if (k.rd_kafka_error_code(error) === k.RD_KAFKA_RESP_ERR__STATE)
        error = await k.rd_kafka_commit_transaction_async(rk, callTimeoutMs);
      if (k.rd_kafka_error_txn_requires_abort(error)) error = await abort();
      if (k.rd_kafka_error_is_fatal(error)) return;
      raise(error);
      this.#noteEnd();
    });
  }

  /** Lets a commit finish, and otherwise aborts, so that readers need not wait. */
  async close(): Promise<void> {
    if (!this.isActive) await this.#lastCall;
    // An abort that fails changes nothing: the broker ends the transaction at its timeout.
    if (this.isActive) await this.abort().catch(() => undefined);
    this.#phase = 'ended';
  }

  // The broker's clock starts with the transaction's first request, not with `transaction()`.
  #noteUse(): void {
    const expiresAt = performance.now() + this.options.transactionTimeoutMs;
    this.expiresAt = Math.min(this.expiresAt, expiresAt);
  }

  #noteEnd(): void {
    this.#phase = 'ended';
    this.#isOpenInLibrary = false;
    this.expiresAt = Infinity;
  }

  #required<Result>(call: Promise<Result>): Promise<Result> {
    return call.catch((error: unknown) => {
      this.#failure ??= { error };
      throw error;
    });
  }

  #inTurn(call: (rk: k.rd_kafka_t) => Promise<void>): Promise<void> {
    const done = this.#lastCall.then(() => call(this.calls.connection.channel.rk));
    this.#lastCall = done.catch(() => undefined);
    return done;
  }

  async #end(finish: (rk: k.rd_kafka_t) => Promise<k.rd_kafka_error_t | null>): Promise<void> {
    this.checkActive();
    this.#phase = 'ending';
    await this.#inTurn(async (rk) => {
      try {
        await this.#sends.settled();
        raise(await finish(rk));
        this.#noteEnd();
      } catch (error) {
        this.#hasFailedToEnd = true;
        // So that the caller's `catch` can abort.
        this.#phase = 'active';
        throw error;
      }
    });
  }
}
