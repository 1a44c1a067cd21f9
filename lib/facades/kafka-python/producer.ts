import * as k from '../../index';
import { Channel } from '../common/channel';
import { checkTopic, type Data, INT32_MAX, invalid } from '../common/checks';
import { recordSize } from '../common/data';
import { type Failure, refusal } from '../common/errors';
import { countPartitions } from '../common/partitions';
import { BufferMemory } from './buffer-memory';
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
import { useTokenProvider } from './token-provider';

const BUFFER_MEMORY = 32 << 20;
const MAX_BLOCK_MS = 60_000;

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
  readonly #memory: BufferMemory;
  readonly #maxBlockMs: number;
  /** A `max_request_size` that is too small for the library to enforce. */
  readonly #recordBytesMax: number;
  readonly #meter = new Meter();
  readonly #topicMeters = new Map<string, Meter>();
  readonly #warnedOf = new Set<number>();

  constructor(options: KafkaProducerOptions<Key, Value> = {}) {
    const conf = confOf(options);
    const { buffer_memory, max_block_ms, sasl_oauth_token_provider } = options;
    this.#serializeKey = serializerOf('key', options.key_serializer);
    this.#serializeValue = serializerOf('value', options.value_serializer);
    const bufferMemory = checkAmount('buffer_memory', buffer_memory ?? BUFFER_MEMORY, 1);
    this.#maxBlockMs = Math.min(
      checkAmount('max_block_ms', max_block_ms ?? MAX_BLOCK_MS),
      INT32_MAX,
    );
    const requestSize = options.max_request_size ?? Infinity;
    this.#recordBytesMax = requestSize < REQUEST_SIZE_MIN ? requestSize : Infinity;
    if (sasl_oauth_token_provider != null) useTokenProvider(conf, sasl_oauth_token_provider);
    this.#memory = new BufferMemory(bufferMemory, this.#maxBlockMs);
    this.#channel = new Channel(conf, { gate: this.#memory, reword: nameOptions });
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
    throw errorOf({
      code: k.RD_KAFKA_RESP_ERR__TIMED_OUT,
      text: `Records remain after a flush of ${timeout} s`,
      status: k.RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED,
    });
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
      this.#maxBlockMs,
    );
    if (typeof count !== 'number') throw errorOf(count);
    return new Set(Array(count).keys());
  }

  /** The groups `producer-metrics` and, for each topic, `producer-topic-metrics.TOPIC`. */
  metrics(): Metrics {
    const metrics: Metrics = {
      'producer-metrics': {
        ...this.#meter.read(),
        'buffer-available-bytes': this.#memory.available,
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
        this.#warn(record.topic, failure);
        reject(errorOf(failure));
      };
      if (this.#recordBytesMax < Infinity && recordSize(record) > this.#recordBytesMax) {
        failed(refusal(k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE));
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

  // For the program that never looks at its promises.
  #warn(topic: string, { code, text }: Failure): void {
    if (this.#warnedOf.has(code)) return;
    this.#warnedOf.add(code);
    process.emitWarning(`A record for "${topic}" failed: ${text}`, 'KafkaProducerWarning');
  }
}
