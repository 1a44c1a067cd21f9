import { Writable } from 'node:stream';
import type { Bytes } from '../base/arguments';
import type { rd_kafka_topic_t } from '../base/topic-handle';
import { addon } from '../binding/addon';
import { type Client, topicOf } from '../client/client';
import { RD_KAFKA_MSG_F_COPY, RD_KAFKA_PARTITION_UA } from '../api/produce/produce';
import { rd_kafka_produce_async } from './produce-async';

/** What to write to `rd_kafka_writable` for a message that is more than a payload. */
export interface rd_kafka_writable_message_t {
  readonly payload: Bytes;
  readonly key?: Bytes;
  readonly partition?: number;
  /** The message's opaque, for a report callback. */
  readonly _private?: unknown;
}

type Chunk = Uint8Array | string | rd_kafka_writable_message_t;
type Done = (error?: Error | null) => void;

class TopicStream extends Writable {
  readonly #rkt: rd_kafka_topic_t;
  readonly #client: Client;
  readonly #withdrawal = new AbortController();
  #undelivered = 0;
  #onAllDelivered: Done | null = null;

  constructor(rkt: rd_kafka_topic_t, client: Client) {
    // In object mode each write is one message, even an empty one, and text is not encoded twice.
    super({ objectMode: true });
    this.#rkt = rkt;
    this.#client = client;
  }

  override _write(chunk: Chunk, _encoding: unknown, done: Done): void {
    let delivery;
    try {
      delivery = this.#send(chunk);
    } catch (error) {
      done(error as Error);
      return;
    }
    // A send that found the queue full holds back the next until it is delivered.
    const isWaiting = this.#client.waitingSends > 0;
    this.#undelivered++;
    delivery.then(
      () => {
        if (--this.#undelivered === 0) this.#onAllDelivered?.();
        if (isWaiting) done();
      },
      (error: unknown) => {
        if (isWaiting) done(error as Error);
        else this.destroy(error as Error);
      },
    );
    if (!isWaiting) done();
  }

  override _final(done: Done): void {
    if (this.#undelivered === 0) {
      done();
      return;
    }
    this.#onAllDelivered = done;
    if (!this.#client.destroyed) addon.expedite(this.#client.port);
  }

  override _destroy(error: Error | null, done: Done): void {
    this.#withdrawal.abort(error ?? undefined);
    done(error);
  }

  #send(chunk: Chunk): Promise<unknown> {
    const isPayload = typeof chunk !== 'object' || ArrayBuffer.isView(chunk);
    const message: rd_kafka_writable_message_t = isPayload ? { payload: chunk } : chunk;
    const { payload, key = null, partition = RD_KAFKA_PARTITION_UA, _private = null } = message;
    const { signal } = this.#withdrawal;
    const flags = RD_KAFKA_MSG_F_COPY;
    return rd_kafka_produce_async(
      this.#rkt,
      partition,
      flags,
      payload,
      -1,
      key,
      -1,
      _private,
      signal,
    );
  }
}

/**
 * A stream for `stream.pipeline` that sends each write as one message: a `Uint8Array`, a string or
 * an `rd_kafka_writable_message_t`. It needs no polling, and takes no more while the producer's
 * queue is full.
 *
 * It finishes once every message is delivered. The first that is refused or fails destroys it with
 * an `rd_kafka_produce_error_t`; those already queued are still sent. The topic stays open.
 */
export function rd_kafka_writable(rkt: rd_kafka_topic_t): Writable {
  return new TopicStream(rkt, topicOf('rd_kafka_writable', rkt).client);
}
