import { type Bytes, checkBytes, checkInt32, copyBytes } from '../base/arguments';
import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR__QUEUE_FULL,
  type rd_kafka_resp_err_t,
} from '../base/error-codes';
import {
  type MessageSource,
  RD_KAFKA_MSG_STATUS_NOT_PERSISTED,
  RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED,
  rd_kafka_message_errstr,
  rd_kafka_message_status,
  rd_kafka_message_t,
  type rd_kafka_msg_status_t,
} from '../base/message';
import { type rd_kafka_topic_t, topicOf } from '../api/produce/topic';
import { RD_KAFKA_OFFSET_INVALID } from '../base/topic-partition';
import { areExclusive, type Extras, offer, offerInTurn } from '../client/send/enqueue';
import { MessageFlag } from '../binding/layout';
import type { WaitingSend } from '../client/send/send-queue';
import type { Awaiter } from '../client/reports/settlements';
import type { Topic } from '../client/topics';
import { checkSignal, onAbort } from '../client/waits/waiting';

/** Why `rd_kafka_produce_async` rejected. */
export interface rd_kafka_produce_error_t extends Error {
  readonly code: rd_kafka_resp_err_t;
  /** Whether the message may be in the log all the same. */
  readonly status: rd_kafka_msg_status_t;
  readonly rkmessage: rd_kafka_message_t;
}

const CALL = 'rd_kafka_produce_async';

function failureOf(rkmessage: rd_kafka_message_t): rd_kafka_produce_error_t {
  return Object.assign(new Error(rd_kafka_message_errstr(rkmessage) ?? ''), {
    code: rkmessage.err,
    status: rd_kafka_message_status(rkmessage),
    rkmessage,
  });
}

type Resolve = (message: rd_kafka_message_t) => void;
type Reject = (reason: unknown) => void;

// One executor serves every promise: a closure for each would be a third of a send's garbage.
const ignore = (): void => undefined;
const resolvers: { resolve: Resolve; reject: Reject } = { resolve: ignore, reject: ignore };

function captureResolvers(resolve: Resolve, reject: Reject): void {
  resolvers.resolve = resolve;
  resolvers.reject = reject;
}

// All that an owner's queued send needs, as the core reports every one. It serves as its own
// `Extras`, by getters, as the size of this object decides how long collections take.
class PromisedReport implements Awaiter, Extras {
  constructor(
    private readonly resolve: Resolve,
    protected readonly reject: Reject,
  ) {}

  get timestamp(): number {
    return 0;
  }

  get headers(): null {
    return null;
  }

  get awaiter(): this {
    return this;
  }

  get original(): Uint8Array | null {
    return null;
  }

  settle(message: rd_kafka_message_t): void {
    if (message.err === 0) this.resolve(message);
    else this.reject(failureOf(message));
  }
}

// A send that keeps its arguments, so that it can wait for room, or fail without the core's report.
class AwaitedSend extends PromisedReport implements WaitingSend {
  #original: Uint8Array | null = null;
  #forgetSignal: (() => void) | undefined;

  constructor(
    private readonly topic: Topic,
    private readonly partition: number,
    private readonly flags: number,
    private payload: Bytes,
    private readonly size: number,
    private key: Bytes,
    private readonly keySize: number,
    private readonly opaque: unknown,
    resolve: Resolve,
    reject: Reject,
  ) {
    super(resolve, reject);
  }

  override get original(): Uint8Array | null {
    return this.#original;
  }

  /** `refusal` is null if the send has not been offered yet. */
  start(refusal: rd_kafka_resp_err_t | null, signal?: AbortSignal): void {
    const { topic, partition, flags, payload, size, key, keySize, opaque } = this;
    const code =
      refusal ?? offerInTurn(topic, partition, flags, payload, size, key, keySize, opaque, this);
    if (code === RD_KAFKA_RESP_ERR__QUEUE_FULL) this.#wait(signal);
    else this.leave(code);
  }

  offer(): rd_kafka_resp_err_t {
    const { topic, partition, flags, payload, size, key, keySize, opaque } = this;
    return offer(topic, partition, flags, payload, size, key, keySize, opaque, this);
  }

  leave(code: rd_kafka_resp_err_t): void {
    this.#forgetSignal?.();
    if (code !== 0) this.#fail(code, RD_KAFKA_MSG_STATUS_NOT_PERSISTED);
  }

  abandon(): void {
    this.#fail(RD_KAFKA_RESP_ERR__DESTROY, RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED);
  }

  #wait(signal?: AbortSignal): void {
    const { payload, key } = this;
    const { sends } = this.topic.client;
    if (payload !== null && typeof payload !== 'string') {
      if (!(this.flags & MessageFlag.Copy)) this.#original = payload;
      this.payload = Buffer.copyBytesFrom(payload, 0, this.size);
    }
    if (key !== null && typeof key !== 'string')
      this.key = Buffer.copyBytesFrom(key, 0, this.keySize);
    sends.add(this);
    this.#forgetSignal =
      signal &&
      onAbort(signal, () => {
        if (sends.withdraw(this)) this.reject(signal.reason);
      });
  }

  // For a message that the core will never report.
  #fail(code: rd_kafka_resp_err_t, status: rd_kafka_msg_status_t): void {
    const copy = (data: Bytes, size: number): Buffer | null =>
      // The caller's buffer may have been freed since.
      data?.length === 0
        ? Buffer.alloc(0)
        : copyBytes(CALL, 'payload', data, Math.min(size, data?.length ?? 0));
    const payload = copy(this.payload, this.size);
    const key = copy(this.key, this.keySize);
    const source: MessageSource = {
      status,
      brokerId: -1,
      appendTime: -1,
      detail: '',
      payload: () => payload,
      payloadLength: () => payload?.length ?? 0,
      key: () => key,
      keyLength: () => key?.length ?? 0,
      headers: () => [],
      createTime: () => -1,
      latency: () => -1,
    };
    const { topic, partition, opaque } = this;
    const offset = RD_KAFKA_OFFSET_INVALID;
    this.settle(
      new rd_kafka_message_t(code, topic.handle, partition, offset, opaque, source, 0, null),
    );
  }
}

/**
 * Sends one message, with `rd_kafka_produce`'s arguments, and gives its delivery report. It needs
 * no polling, and settles after any report callback. A refusal or a failed delivery rejects with an
 * `rd_kafka_produce_error_t`.
 *
 * If the queue is full, the bytes are copied and the send waits, in call order. `signal` withdraws
 * only a send that still waits, and the promise then rejects with the signal's reason.
 */
export function rd_kafka_produce_async(
  rkt: rd_kafka_topic_t,
  partition: number,
  msgflags: number,
  payload: Bytes,
  len: number,
  key: Bytes,
  keylen: number,
  msg_opaque: unknown,
  signal?: AbortSignal,
): Promise<rd_kafka_message_t> {
  const topic = topicOf(CALL, rkt);
  checkInt32(CALL, 'partition', partition);
  checkInt32(CALL, 'msgflags', msgflags);
  const size = checkBytes(CALL, 'payload', payload, len);
  const keySize = checkBytes(CALL, 'key', key, keylen);
  checkSignal(CALL, signal);
  const promise = new Promise(captureResolvers);
  const { resolve, reject } = resolvers;
  // Or they would keep the last report, and its producer, from being collected.
  captureResolvers(ignore, ignore);
  try {
    signal?.throwIfAborted();
    let code: rd_kafka_resp_err_t | null = null;
    if (areExclusive(msgflags)) {
      code = RD_KAFKA_RESP_ERR__INVALID_ARG;
    } else if (topic.client.isOwner) {
      const report = new PromisedReport(resolve, reject);
      code = offerInTurn(
        topic,
        partition,
        msgflags,
        payload,
        size,
        key,
        keySize,
        msg_opaque,
        report,
      );
      if (code === 0) return promise;
    }
    new AwaitedSend(
      topic,
      partition,
      msgflags,
      payload,
      size,
      key,
      keySize,
      msg_opaque,
      resolve,
      reject,
    ).start(code, signal);
  } catch (error) {
    reject(error);
  }
  return promise;
}
