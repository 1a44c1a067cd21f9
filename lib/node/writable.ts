import { AsyncResource } from 'node:async_hooks';
import type { Writable } from 'node:stream';
import { nodeStream } from '../base/builtins';
import {
  type Bytes,
  checkBytes,
  checkInt32,
  checkMessageFields,
  checkString,
  outOfRange,
} from '../base/calls/arguments';
import { checkTimestamp } from '../base/messages/timestamp';
import type { rd_kafka_topic_t } from '../base/handles/topic-handle';
import { addon } from '../binding/addon';
import { type Client, topicOf } from '../client/client';
import { Outgoing } from '../client/send/outgoing';
import { type Topic, TOPIC_NAME_BYTES_MAX } from '../client/topics';
import { RD_KAFKA_MSG_F_COPY, RD_KAFKA_PARTITION_UA } from '../api/produce/produce';
import { Deliveries, type Delivery } from './deliveries';
import { checkHeaders, type GivenHeaders } from './given-headers';

/**
 * What to write to `rd_kafka_writable` for a message that is more than a payload. Any other field
 * fails the stream.
 */
export interface rd_kafka_writable_message_t {
  readonly payload: Bytes;
  readonly key?: Bytes;
  /** A topic's name, as for `RD_KAFKA_V_TOPIC`. Without it, the stream's own topic. */
  readonly topic?: string | null;
  readonly partition?: number;
  /** An object, a header list, or name and value pairs, which may repeat a name. */
  readonly headers?: GivenHeaders | null;
  /** In milliseconds since the epoch. Without it, or with 0, the time of the send. */
  readonly timestamp?: number | bigint | Date | null;
  /** The message's opaque, for a report callback. */
  readonly _private?: unknown;
}

type Chunk = Uint8Array | string | rd_kafka_writable_message_t;
type Done = (error?: Error | null) => void;

const CALL = 'rd_kafka_writable';
const FIELDS = new Set([
  'payload',
  'key',
  'topic',
  'partition',
  'headers',
  'timestamp',
  '_private',
]);

function destinationOf(rkt: rd_kafka_topic_t, name: unknown): Topic {
  const own = topicOf(CALL, rkt);
  if (name == null || name === own.name) return own;
  const topic = own.client.topics.named(checkString(CALL, 'topic', name));
  if (topic) return topic;
  throw outOfRange(CALL, 'topic', `a name of at most ${TOPIC_NAME_BYTES_MAX} bytes`, name);
}

function messageOf(rkt: rd_kafka_topic_t, fields: rd_kafka_writable_message_t): Outgoing {
  const { payload, key = null, partition = RD_KAFKA_PARTITION_UA, _private = null } = fields;
  // Headers come first: their iterator is the caller's code, which could destroy the topic or free
  // a buffer after it was checked.
  const headers = fields.headers == null ? null : checkHeaders(CALL, fields.headers);
  const message = new Outgoing(
    destinationOf(rkt, fields.topic),
    checkInt32(CALL, 'partition', partition),
    RD_KAFKA_MSG_F_COPY,
    payload,
    checkBytes(CALL, 'payload', payload, -1),
    key,
    checkBytes(CALL, 'key', key, -1),
    _private,
  );
  checkMessageFields(CALL, fields, FIELDS);
  message.timestamp = checkTimestamp(CALL, 'timestamp', fields.timestamp ?? 0);
  if (headers !== null) {
    message.headers = headers;
    message.headerCount = headers.length;
  }
  return message;
}

/** A write with its async context. The stream may hold it back, and resume in another writer's. */
class WriteInContext extends AsyncResource {
  constructor(readonly chunk: Chunk) {
    super(CALL);
  }
}

interface BufferedWrite {
  readonly chunk: Chunk | WriteInContext;
}

// A function, so that `node:stream` loads with the first stream.
const defineTopicStream = () =>
  class TopicStream extends nodeStream().Writable {
    readonly #rkt: rd_kafka_topic_t;
    readonly #client: Client;
    readonly #deliveries: Deliveries;
    #defaultEncoding: BufferEncoding = 'utf8';
    // The write that holds back the later ones.
    #held: { readonly delivery: Delivery; readonly done: Done } | null = null;
    #onAllDelivered: Done | null = null;
    // Set while writes wait in the stream's buffer.
    #cancelBeforeDrain: (() => void) | null = null;
    // The deliveries of the buffered writes that a drain has sent already, the next one last.
    #sentEarly: Delivery[] = [];

    constructor(rkt: rd_kafka_topic_t, client: Client) {
      // In object mode each write is one message, even an empty one, and text is not encoded twice.
      super({ objectMode: true });
      this.#rkt = rkt;
      this.#client = client;
      this.#deliveries = new Deliveries(client, this.#reviewDeliveries.bind(this));
    }

    override write(chunk: unknown, ...rest: unknown[]): boolean {
      const hasRoom = super.write(
        this.#withContext(this.#decoded(chunk, rest[0])),
        ...(rest as []),
      );
      this.#watchBuffer();
      return hasRoom;
    }

    override end(chunk?: unknown, ...rest: unknown[]): this {
      super.end(this.#withContext(this.#decoded(chunk, rest[0])), ...(rest as []));
      this.#watchBuffer();
      return this;
    }

    override setDefaultEncoding(encoding: BufferEncoding): this {
      super.setDefaultEncoding(encoding);
      this.#defaultEncoding = encoding;
      return this;
    }

    override _write(chunk: Chunk | WriteInContext, _encoding: unknown, done: Done): void {
      let delivery;
      try {
        delivery = this.#sentEarly.pop() ?? this.#send(chunk);
      } catch (error) {
        done(error as Error);
        return;
      }
      if (this.#client.waitingSends === 0) {
        done();
        return;
      }
      // A send that found the queue full holds back the next until it is delivered.
      this.#held = { delivery, done };
      this.#deliveries.watch(delivery);
      if (!this.#client.destroyed) addon.expedite(this.#client.port);
    }

    override _final(done: Done): void {
      const { unfinished, firstFailure } = this.#deliveries;
      if (unfinished === 0) {
        done(firstFailure);
        return;
      }
      this.#onAllDelivered = done;
      if (!this.#client.destroyed) addon.expedite(this.#client.port);
    }

    override _destroy(error: Error | null, done: Done): void {
      this.#deliveries.withdraw(error);
      this.#watchBuffer();
      done(error);
    }

    #reviewDeliveries(): void {
      const { unfinished, firstFailure } = this.#deliveries;
      const held = this.#held;
      if (held && (held.delivery.hasEnded || firstFailure)) {
        this.#held = null;
        held.done(firstFailure);
      } else if (firstFailure) {
        this.destroy(firstFailure);
      } else if (unfinished === 0) {
        this.#onAllDelivered?.();
      }
      this.#watchBuffer();
    }

    // The producer refers to the stream only while it has buffered writes, so an idle stream is collected.
    #watchBuffer(): void {
      if (this.writableLength > 0 && !this.destroyed) {
        this.#cancelBeforeDrain ??= this.#client.beforeDrain(this.#sendBuffered.bind(this));
      } else if (this.#cancelBeforeDrain) {
        this.#cancelBeforeDrain();
        this.#cancelBeforeDrain = null;
      }
    }

    #sendBuffered(): void {
      const { writableBuffer } = this as unknown as { writableBuffer: (BufferedWrite | null)[] };
      // Node leaves null for the writes that it is passing to `_write` just now.
      const writes = writableBuffer.filter((write) => write !== null);
      const sent = this.#sentEarly.reverse();
      try {
        for (const { chunk } of writes.slice(sent.length)) sent.push(this.#send(chunk));
      } finally {
        sent.reverse();
      }
    }

    // A stream in object mode leaves a string's encoding to its implementation.
    #decoded(chunk: unknown, given: unknown): unknown {
      const encoding =
        typeof given === 'string' ? (given as BufferEncoding) : this.#defaultEncoding;
      return typeof chunk === 'string' && encoding !== 'utf8'
        ? Buffer.from(chunk, encoding)
        : chunk;
    }

    // Only interceptors can see a write's async context, so it is kept only for them.
    #withContext(chunk: unknown): unknown {
      const isMessage = chunk != null && typeof chunk !== 'function';
      return isMessage && this.#client.interception ? new WriteInContext(chunk as Chunk) : chunk;
    }

    #send(chunk: Chunk | WriteInContext): Delivery {
      if (chunk instanceof WriteInContext)
        return chunk.runInAsyncScope(() => this.#send(chunk.chunk));
      const isPayload = typeof chunk !== 'object' || ArrayBuffer.isView(chunk);
      const message = messageOf(this.#rkt, isPayload ? { payload: chunk } : chunk);
      return this.#deliveries.send(message);
    }
  };

let TopicStream: ReturnType<typeof defineTopicStream> | undefined;

/**
 * A stream for `stream.pipeline` that sends each write as one message: a `Uint8Array`, a string or
 * an `rd_kafka_writable_message_t`. It needs no polling, and takes no more while the producer's
 * queue is full.
 *
 * It finishes once every message is delivered. The first that is refused or fails destroys it with
 * an `rd_kafka_produce_error_t`; those already queued are still sent. The topic stays open.
 */
export function rd_kafka_writable(rkt: rd_kafka_topic_t): Writable {
  TopicStream ??= defineTopicStream();
  return new TopicStream(rkt, topicOf(CALL, rkt).client);
}
