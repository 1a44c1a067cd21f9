import * as k from '../../index';
import { Channel } from '../../channel/channel';
import { type Failure, inDoubt, ProducerError, refusal } from '../../channel/failure';
import { type Data, messageSize } from '../../channel/message';
import { countPartitions } from '../../channel/partitions';
import { INT32_MAX } from '../../channel/properties';
import { checkObject, checkTopic, invalid } from '../common/checks';
import { errorOf } from './errors';
import { Meter, type Metrics } from './metrics';
import {
  checkAmount,
  confOf,
  type KafkaProducerOptions,
  nameOptions,
  REQUEST_SIZE_MIN,
} from './options';
import {
  metadataOf,
  type ProducerRecord,
  type RecordMetadata,
  type Serialize,
  serialize,
  type Serialized,
  serializerOf,
} from './record';
import { type KafkaProducerToken, type Limits, readToken, type Shared, tokenOf } from './sharing';
import { useTokenProvider } from './token-provider';

const BUFFER_MEMORY = 32 << 20;
const MAX_BLOCK_MS = 60_000;

function limitsOf(options: KafkaProducerOptions<never, never>): Limits {
  const maxBlockMs = checkAmount('max_block_ms', options.max_block_ms ?? MAX_BLOCK_MS);
  const requestSize = options.max_request_size ?? Infinity;
  return {
    bufferMemory: checkAmount('buffer_memory', options.buffer_memory ?? BUFFER_MEMORY, 1),
    maxBlockMs: Math.min(maxBlockMs, INT32_MAX),
    recordBytesMax: requestSize < REQUEST_SIZE_MIN ? requestSize : Infinity,
  };
}

function millisecondsOf(timeout: unknown): number {
  if (timeout == null) return Infinity;
  if (typeof timeout === 'number' && timeout >= 0) return timeout * 1000;
  throw invalid('timeout', 'a number of seconds, or null', timeout);
}

/** kafka-python's producer. */
export class KafkaProducer<Key = Data | null, Value = Data | null> {
  readonly #channel: Channel;
  readonly #serializeKey: Serialize;
  readonly #serializeValue: Serialize;
  readonly #limits: Limits;
  readonly #meter = new Meter();
  readonly #topicMeters = new Map<string, Meter>();

  constructor(options?: KafkaProducerOptions<Key, Value>);
  /** @internal */
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- Only the first is published.
  constructor(options: KafkaProducerOptions<Key, Value>, shared: Shared);
  constructor(options: KafkaProducerOptions<Key, Value> = {}, shared?: Shared) {
    const conf = shared ? k.rd_kafka_conf_new() : confOf(options);
    this.#serializeKey = serializerOf('key', options.key_serializer);
    this.#serializeValue = serializerOf('value', options.value_serializer);
    this.#limits = shared?.limits ?? limitsOf(options);
    const provider = options.sasl_oauth_token_provider;
    if (provider != null) useTokenProvider(conf, provider);
    this.#channel = new Channel(conf, {
      buffer: { bytesMax: this.#limits.bufferMemory, waitMsMax: this.#limits.maxBlockMs },
      confError: (text) => new TypeError(`Invalid options: ${nameOptions(text)}`),
      shared: shared?.producer,
    });
  }

  /**
   * Makes a producer that sends through the one that gave `token`, with its options, connections
   * and batches. Functions cannot cross threads, so the serializers are given again.
   */
  static attach<Key = Data | null, Value = Data | null>(
    token: KafkaProducerToken,
    serializers: Pick<KafkaProducerOptions<Key, Value>, 'key_serializer' | 'value_serializer'> = {},
  ): KafkaProducer<Key, Value> {
    checkObject('serializers', serializers, ['key_serializer', 'value_serializer']);
    try {
      return new KafkaProducer(serializers, readToken(token));
    } catch (error) {
      throw error instanceof ProducerError ? errorOf(refusal(error.code, error.message)) : error;
    }
  }

  /** Gives a token to post to a worker thread, for `KafkaProducer.attach`. */
  share(): KafkaProducerToken {
    this.#checkOpen();
    return tokenOf({ producer: this.#channel.share(), limits: { ...this.#limits } });
  }

  /**
   * Buffers a record, and gives its metadata once it is delivered. Like the original's future, the
   * promise may be looked at late or never: only misuse counts as an unhandled rejection.
   */
  send(topic: string, record: ProducerRecord<Key, Value>): Promise<RecordMetadata> {
    let serialized: Serialized;
    try {
      serialized = serialize(topic, record, this.#serializeKey, this.#serializeValue);
      this.#checkOpen();
    } catch (error) {
      return Promise.reject(error);
    }
    const future = this.#buffer(serialized);
    future.catch(() => undefined);
    return future;
  }

  /**
   * Sends without lingering, and waits until each record buffered so far is delivered or has
   * failed. Rejects with `KafkaTimeoutError` after `timeout` seconds.
   */
  async flush(timeout: number | null = null): Promise<void> {
    if (await this.#channel.flush(millisecondsOf(timeout))) return;
    const text = `Records remain after a flush of ${timeout} s`;
    throw errorOf(inDoubt(k.RD_KAFKA_RESP_ERR__TIMED_OUT, text));
  }

  /**
   * Waits until each record sent so far is synced to the spool's device, whatever the brokers do.
   * Rejects if a record was refused or the sync failed, and after `timeout` seconds.
   */
  async sync_spool(timeout: number | null = null): Promise<void> {
    this.#checkOpen();
    const failure = await this.#channel.spoolSync.wait(millisecondsOf(timeout));
    if (failure) throw errorOf(failure);
  }

  /** Flushes, and ends the producer. Records that remain after `timeout` seconds fail. */
  async close(timeout: number | null = null): Promise<void> {
    await this.#channel.close(millisecondsOf(timeout));
  }

  /** The ids of a topic's partitions. Rejects with `KafkaTimeoutError` after `max_block_ms`. */
  async partitions_for(topic: string): Promise<Set<number>> {
    this.#checkOpen();
    const count = await countPartitions(
      this.#channel,
      checkTopic('topic', topic),
      this.#limits.maxBlockMs,
    );
    if (typeof count !== 'number') throw errorOf(count);
    return new Set(Array(count).keys());
  }

  /** The groups `producer-metrics` and, for each topic, `producer-topic-metrics.TOPIC`. */
  metrics(): Metrics {
    const metrics: Metrics = {
      'producer-metrics': {
        ...this.#meter.read(),
        'buffer-available-bytes': this.#channel.buffer?.availableBytes ?? 0,
      },
    };
    for (const [topic, meter] of this.#topicMeters)
      metrics[`producer-topic-metrics.${topic}`] = meter.read();
    return metrics;
  }

  /** The same as `close`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #checkOpen(): void {
    if (this.#channel.isClosed)
      throw errorOf(refusal(k.RD_KAFKA_RESP_ERR__STATE, 'The producer is closed'));
  }

  #buffer(record: Serialized): Promise<RecordMetadata> {
    const topicMeter = this.#topicMeters.get(record.topic) ?? new Meter();
    this.#topicMeters.set(record.topic, topicMeter);
    return new Promise((resolve, reject) => {
      const failed = (failure: Failure): void => {
        this.#meter.failed();
        topicMeter.failed();
        // The program may never look at the promise.
        this.#channel.warn('A record', record.topic, failure);
        reject(errorOf(failure));
      };
      const { recordBytesMax } = this.#limits;
      if (recordBytesMax < Infinity && messageSize(record) > recordBytesMax) {
        const tooLarge = refusal(k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE);
        this.#channel.spoolSync.beginStoring()(tooLarge);
        failed(tooLarge);
        return;
      }
      this.#channel.send({
        ...record,
        delivered: (report) => {
          const bytes = report.key_len + report.len;
          this.#meter.delivered(bytes);
          topicMeter.delivered(bytes);
          resolve(metadataOf(record, report));
        },
        failed,
      });
    });
  }
}
