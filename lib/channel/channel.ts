// The producer handle under each interface and the command. It sends their messages, holds a fast
// sender back, tells how each message ended, and closes.
import * as k from '../index';
import { BufferLimit, type BufferOptions } from './buffer-limit';
import {
  type Failure,
  failureOfRejection,
  failureOfReport,
  inDoubt,
  ProducerError,
  refusal,
} from './failure';
import { afterOutcome, type AwaitedMessage, type Message } from './message';
import { MessageGroup, type WhenFull } from './message-group';
import { NO_HASH, Opaques, placeByHash } from './opaques';
import { Pending } from './pending';
import { produceAwaited, produceNow, resumeIfQueued } from './produce';
import { INT32_MAX, readProperty } from './properties';
import { SpoolSync } from './spool-sync';

const ROOM_CHECK_MS = 20;
const REPORT_CONTENTS = 'delivery.report.contents';

export interface ChannelOptions {
  /** The producer to attach to. Without it, the channel makes its own. */
  readonly shared?: k.rd_kafka_share_token_t;
  readonly buffer?: BufferOptions;
  /** Turns on `AwaitedMessage.partitionHash`. */
  readonly placesByHash?: boolean;
  /** The error to throw if the conf makes no producer. A `TypeError` by default. */
  readonly confError?: (text: string) => Error;
  /** Takes the producer's errors, which otherwise go to the log. */
  readonly onError?: (code: k.rd_kafka_resp_err_t, text: string) => void;
  /** Takes the text of each warning, which is otherwise a process warning. */
  readonly onWarning?: (text: string) => void;
  /** Takes the reports of the messages from `offer`. */
  readonly onReport?: (number: number, report: k.rd_kafka_message_t) => void;
  /**
   * Takes the reports of inherited messages: those that an earlier producer left in the spool, or a
   * thread that has ended left in the queue. By default their failures are warnings.
   */
  readonly onInherited?: (report: k.rd_kafka_message_t) => void;
  /** Runs as the process exits, to send the messages that the interface has not handed over yet. */
  readonly beforeExit?: () => void;
}

export class Channel {
  readonly rk: k.rd_kafka_t;
  readonly hasSpool: boolean;
  readonly buffer: BufferLimit | undefined;
  readonly spoolSync = new SpoolSync(this);
  readonly #conf: k.rd_kafka_conf_t;
  readonly #options: ChannelOptions;
  readonly #opaques = new Opaques();
  readonly #groups = new Set<MessageGroup>();
  readonly #pending = new Pending();
  readonly #warnedOf = new Set<string>();
  #reportCount = 0;
  #inheritedFailure: Failure | null = null;
  #fatalFailure: Failure | null = null;
  #isLingeringEndDue = false;
  #isShared = false;
  #isDestroyed = false;
  #closed: Promise<void> | undefined;

  constructor(conf: k.rd_kafka_conf_t, options: ChannelOptions = {}) {
    this.#conf = conf;
    this.#options = options;
    this.hasSpool = this.property('queue.spool.directory') !== '';
    if (options.buffer) {
      this.buffer = new BufferLimit(options.buffer, {
        produce: this.#produce.bind(this),
        whenQueued: this.#whenQueued.bind(this),
        endLingering: this.endLingering.bind(this),
      });
    }
    this.rk = this.#makeHandle();
    k.rd_kafka_auto_poll(this.rk, true);
    k.rd_kafka_before_drain(this.rk, () => {
      options.beforeExit?.();
      this.buffer?.admitAll();
    });
  }

  get isClosed(): boolean {
    return this.#closed !== undefined || this.#isDestroyed;
  }

  /** Whether the handle has ended. It lives on while `close` waits. */
  get isDestroyed(): boolean {
    return this.#isDestroyed;
  }

  /** The cause of the producer's fatal error, if it has had one. */
  get fatalFailure(): Failure | null {
    if (this.#isDestroyed) return this.#fatalFailure;
    const text = k.cell('');
    const code = k.rd_kafka_fatal_error(this.rk, text);
    return code === 0 ? null : inDoubt(code, text.value);
  }

  /** The same failure, with the cause of a fatal error in place of the text of `_FATAL`. */
  explain(failure: Failure): Failure {
    const cause = failure.code === k.RD_KAFKA_RESP_ERR__FATAL ? this.fatalFailure : null;
    return cause ? { ...failure, text: cause.text } : failure;
  }

  /** A property's value, or its default. */
  property(name: string): string {
    return readProperty(this.#conf, name);
  }

  /** Takes the message's bytes now, and queues it as soon as there is room. */
  send(message: AwaitedMessage): void {
    const round = this.#pending.begin();
    const counted = afterOutcome(this.spoolSync.track(message), () => {
      this.#pending.end(round);
    });
    if (this.buffer) this.buffer.add(counted);
    else this.#produce(counted);
  }

  /** Takes the bytes of messages whose outcomes come together. The spool's syncs cover them. */
  sendGroup(
    rkt: k.rd_kafka_topic_t,
    messages: readonly Message[],
    whenFull: WhenFull,
  ): MessageGroup {
    const round = this.#pending.begin();
    const group = new MessageGroup(rkt, messages, this.#opaques.of(NO_HASH), whenFull);
    this.#groups.add(group);
    void group.outcome.then(() => {
      this.#groups.delete(group);
      this.#pending.end(round);
    });
    if (this.hasSpool) {
      const endStoring = this.spoolSync.beginStoring();
      void this.#whenQueued().then(() => endStoring(group.failure));
    }
    return group;
  }

  /**
   * Queues a message now, or gives the reason why not. Nothing of it stays in JavaScript: its report
   * goes to `onReport` with the number, and only `flushAll` waits for it.
   */
  offer(rkt: k.rd_kafka_topic_t, message: Message, number: number): k.rd_kafka_resp_err_t {
    return produceNow(this.rk, rkt, message, this.#opaques.of(number));
  }

  /** Waits a moment after `offer` has found the queue full, and lets no message linger meanwhile. */
  async waitForRoom(): Promise<void> {
    await this.flushAll(ROOM_CHECK_MS);
  }

  /** Ends the lingering of the messages sent so far, and of the rest of this turn's. */
  endLingering(): void {
    if (this.#isLingeringEndDue) return;
    this.#isLingeringEndDue = true;
    void Promise.resolve().then(async () => {
      this.#isLingeringEndDue = false;
      await this.#whenQueued();
      if (this.#pending.count > 0 && !this.#isDestroyed) k.rd_kafka_flush(this.rk, 0);
    });
  }

  /** Waits for the messages sent so far, and for no later one. False if the time ran out. */
  async flush(timeoutMs = Infinity): Promise<boolean> {
    if (this.#pending.count === 0) return true;
    this.endLingering();
    return this.#pending.settledWithin(timeoutMs);
  }

  /** Waits until the producer has no message at all. False if the time ran out, or at `signal`. */
  async flushAll(timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
    // After a flush of 0 ms, unlike a longer one, ending the handle would wait for the messages again.
    const limitMs = timeoutMs > INT32_MAX ? -1 : Math.ceil(Math.max(1, timeoutMs));
    try {
      const code = await k.rd_kafka_flush_async(this.rk, limitMs, signal);
      return code !== k.RD_KAFKA_RESP_ERR__TIMED_OUT;
    } catch (error) {
      if (signal?.aborted) return false;
      throw error;
    }
  }

  /** A token with which another thread's channel attaches to this one's producer. */
  share(): k.rd_kafka_share_token_t {
    this.#isShared = true;
    return k.rd_kafka_share(this.rk);
  }

  /** Warns of the first failure of each kind in each topic. */
  warn(subject: string, topic: string, { code, text }: Failure): void {
    const kind = `${subject} ${topic} ${code}`;
    if (this.#warnedOf.has(kind)) return;
    this.#warnedOf.add(kind);
    const warning = `${subject} for "${topic}" failed: ${text}`;
    if (this.#options.onWarning) this.#options.onWarning(warning);
    else process.emitWarning(warning, 'KafkaProducerWarning');
  }

  /** The first failure of an inherited message since the last call. */
  takeInheritedFailure(): Failure | null {
    const failure = this.#inheritedFailure;
    this.#inheritedFailure = null;
    return failure;
  }

  /** Fails every message that has no outcome yet, unless a spool keeps them for the next producer. */
  purge(): void {
    if (this.hasSpool) return;
    k.rd_kafka_purge(this.rk, k.RD_KAFKA_PURGE_F_QUEUE | k.RD_KAFKA_PURGE_F_INFLIGHT);
  }

  /**
   * Flushes, and ends the handle. What is left after the timeout fails, or stays in the spool.
   * Send nothing after this call.
   */
  close(timeoutMs = Infinity): Promise<void> {
    return (this.#closed ??= this.#close(timeoutMs));
  }

  /** Ends the handle now. */
  destroy(): void {
    if (this.#isDestroyed) return;
    this.#fatalFailure = this.fatalFailure;
    this.#isDestroyed = true;
    k.rd_kafka_destroy(this.rk);
  }

  #makeHandle(): k.rd_kafka_t {
    const conf = this.#conf;
    const { shared, placesByHash, onError, confError } = this.#options;
    if (placesByHash) placeByHash(conf);
    // No interface reads a delivered message's contents.
    if (!(REPORT_CONTENTS in conf.toJSON()))
      k.rd_kafka_conf_set(conf, REPORT_CONTENTS, 'false', null);
    k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, report) => {
      this.#routeReport(report);
    });
    if (onError) {
      k.rd_kafka_conf_set_error_cb(conf, (_rk, code, text) => {
        // After a fatal error a spool keeps its messages, and reports none of them.
        if (code === k.RD_KAFKA_RESP_ERR__FATAL && this.hasSpool) void this.#abandonGroups(text);
        onError(code, text);
      });
    }
    const errstr = k.cell('');
    const rk = shared
      ? k.rd_kafka_attach(shared, conf, errstr)
      : k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr);
    if (rk !== null) return rk;
    const code = k.rd_kafka_last_error();
    if (shared) throw new ProducerError(refusal(code, errstr.value));
    const error = confError?.(errstr.value) ?? new TypeError(`Invalid options: ${errstr.value}`);
    if (code !== k.RD_KAFKA_RESP_ERR__CONFLICT) throw error;
    throw Object.assign(error, { message: errstr.value, code, errno: k.EBUSY });
  }

  #routeReport(report: k.rd_kafka_message_t): void {
    this.#reportCount++;
    const { onReport, onInherited } = this.#options;
    const number = this.#opaques.numberIn(report._private);
    // A message from `send` or `sendGroup` has a number too, but its outcome comes through its promise.
    if (number !== null) return onReport?.(number, report);
    if (onInherited) return onInherited(report);
    const failure = failureOfReport(report);
    if (failure === null) return;
    const [subject, topic] = ['An inherited message', k.rd_kafka_topic_name(report.rkt)];
    const text = `${subject} for "${topic}" failed: ${failure.text}`;
    this.#inheritedFailure ??= { ...failure, text };
    this.warn(subject, topic, failure);
  }

  async #abandonGroups(cause: string): Promise<void> {
    const groups = [...this.#groups];
    // Reports that came with the error settle their groups first: the poll ends, and then their
    // promises' handlers run.
    await Promise.resolve().then();
    const text = `${cause}. What is unsent stays in the spool: do not send it again`;
    for (const group of groups) group.abandon(inDoubt(k.RD_KAFKA_RESP_ERR__FATAL, text));
  }

  #whenQueued(): Promise<void> {
    return this.#isDestroyed ? Promise.resolve() : k.rd_kafka_wait_queued_async(this.rk);
  }

  #produce(message: AwaitedMessage, signal?: AbortSignal): void {
    // The callbacks must not refer to `message`, or its bytes would stay in memory until the report.
    const { partitionHash = NO_HASH, queued, delivered, failed } = message;
    const opaque = this.#opaques.of(partitionHash);
    let hasFailed = false;
    const reject = (rejection: unknown): void => {
      if (resumeIfQueued(rejection)?.then(delivered, reject)) return;
      hasFailed = true;
      failed(this.explain(failureOfRejection(rejection)));
    };
    produceAwaited(this.rk, message, opaque, signal).then(delivered, reject);
    if (!queued) return;
    // A refused message rejects before this resolves, as long as no promise is chained in between.
    void this.#whenQueued().then(() => {
      if (!hasFailed) queued();
    });
  }

  async #close(timeoutMs: number): Promise<void> {
    const isFlushed =
      this.hasSpool && timeoutMs === Infinity
        ? await this.#flushWhileReportsCome()
        : await this.#flushToClose(timeoutMs);
    if (!isFlushed) {
      this.buffer?.failAll(refusal(k.RD_KAFKA_RESP_ERR__PURGE_QUEUE));
      // A purge would also reach the messages of other threads, so an attached channel only ends.
      if (!this.#options.shared && !this.hasSpool && this.#pending.count > 0) {
        this.purge();
        await this.#pending.settled();
      }
    }
    this.destroy();
    await this.#pending.settled();
  }

  // The producer ends with its owner, which therefore also waits for the messages of other threads
  // and of earlier producers.
  async #flushToClose(timeoutMs: number): Promise<boolean> {
    const deadline = performance.now() + timeoutMs;
    if (!(await this.flush(timeoutMs))) return false;
    if (this.#options.shared || !(this.#isShared || this.hasSpool)) return true;
    return this.flushAll(deadline - performance.now());
  }

  // Messages in a spool have no timeout, so in an outage a close without a limit would never end.
  async #flushWhileReportsCome(): Promise<boolean> {
    const silenceMsMax = Number(this.property('socket.timeout.ms'));
    for (let counted = -1; counted < this.#reportCount;) {
      counted = this.#reportCount;
      if (await this.#flushToClose(silenceMsMax)) return true;
    }
    return false;
  }
}
