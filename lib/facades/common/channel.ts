// The producer handle behind each interface. It tells each message's sender how it ended.
import * as k from '../../index';
import { type Data, type Header, INT32_MAX } from './checks';
import { readProperty } from './conf';
import { type Failure, failureOf, ProducerError, refusal } from './errors';
import { Tally } from './tally';

/** A checked message. Exactly one of `delivered` and `failed` is called, and neither may throw. */
export interface Outgoing {
  readonly topic: string;
  readonly key: Data | null;
  readonly value: Data | null;
  readonly headers?: readonly Header[];
  readonly timestamp?: number;
  readonly partition?: number;
  /** Picks the partition once their count is known. Needs `ChannelOptions.partitioner`. */
  readonly place?: (count: number) => number;
  /** It has entered the queue. */
  readonly queued?: () => void;
  readonly delivered: (report: k.rd_kafka_message_t) => void;
  readonly failed: (failure: Failure) => void;
}

/** A limit that an interface sets ahead of the library's queue. */
export interface Gate {
  /** How long a message may wait for room before it fails with `_TIMED_OUT`. */
  readonly waitMsMax: number;
  readonly isBlocking: boolean;
  /** Fails the message, or lets it enter now or later. */
  pass(message: Outgoing, enter: (message: Outgoing) => void): void;
  failBlocked(failure: Failure): void;
}

export interface ChannelOptions {
  readonly gate?: Gate;
  /** Turns on `Outgoing.place`, and places the messages that have none. */
  readonly partitioner?: k.BuiltinPartitioner;
  /** Puts the text of a conflict between properties in the interface's terms. */
  readonly reword?: (text: string) => string;
  /** The producer to attach to. Without it, the channel makes its own. */
  readonly shared?: k.rd_kafka_share_token_t;
}

export class Channel {
  readonly rk: k.rd_kafka_t;
  readonly #options: ChannelOptions;
  readonly #topics = new Map<string, k.rd_kafka_topic_t>();
  readonly #unsettled = new Tally();
  #patience: AbortSignal | undefined;
  #isShared = false;
  #isDestroyed = false;
  #closed: Promise<void> | undefined;

  constructor(
    readonly conf: k.rd_kafka_conf_t,
    options: ChannelOptions = {},
  ) {
    this.#options = options;
    const errstr = k.cell('');
    const rk = options.shared
      ? k.rd_kafka_attach(options.shared, conf, errstr)
      : k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr);
    if (rk === null && options.shared)
      throw new ProducerError(refusal(k.rd_kafka_last_error(), errstr.value));
    if (rk === null)
      throw new TypeError(`Invalid options: ${options.reword?.(errstr.value) ?? errstr.value}`);
    k.rd_kafka_auto_poll(rk, true);
    this.rk = rk;
  }

  get isClosed(): boolean {
    return this.#closed !== undefined;
  }

  /** The handle of a topic whose name has been checked. */
  topic(name: string): k.rd_kafka_topic_t {
    const known = this.#topics.get(name);
    if (known) return known;
    const rkt = k.rd_kafka_topic_new(this.rk, name, this.#topicConf());
    if (rkt === null) throw new TypeError(`Topic "${name}" cannot be opened`);
    this.#topics.set(name, rkt);
    return rkt;
  }

  /** Takes the message's bytes now, and queues it as soon as there is room. */
  send(message: Outgoing): void {
    const round = this.#unsettled.begin();
    const ending =
      <Outcome>(tell: (outcome: Outcome) => void) =>
      (outcome: Outcome): void => {
        tell(outcome);
        this.#unsettled.end(round);
      };
    const counted = {
      ...message,
      delivered: ending(message.delivered),
      failed: ending(message.failed),
    };
    const { gate } = this.#options;
    if (!gate) {
      this.#produce(counted);
      return;
    }
    let hasWaited = false;
    gate.pass(counted, (passed) => {
      this.#produce(passed, this.#patienceFor(gate.waitMsMax));
      if (hasWaited) this.hurry();
    });
    hasWaited = true;
    // Lingering would only keep a full buffer full.
    if (gate.isBlocking) this.hurry();
  }

  /** A token with which another thread's channel attaches to this one's producer. */
  share(): k.rd_kafka_share_token_t {
    this.#isShared = true;
    return k.rd_kafka_share(this.rk);
  }

  /** Ends the lingering of what has been sent, once it is all queued. */
  hurry(): void {
    void k.rd_kafka_wait_queued_async(this.rk).then(() => {
      if (this.#unsettled.pending > 0 && !this.#isDestroyed) k.rd_kafka_flush(this.rk, 0);
    });
  }

  /** Waits for the messages sent so far, and for no later one. False if time ran out. */
  async flush(timeoutMs = Infinity): Promise<boolean> {
    if (this.#unsettled.pending === 0) return true;
    const settled = this.#unsettled.settled().then(() => true);
    this.hurry();
    // A longer timer would fire at once.
    if (timeoutMs > INT32_MAX) return settled;
    let timer: NodeJS.Timeout | undefined;
    const expired = new Promise<boolean>((resolve) => {
      timer = setTimeout(resolve, timeoutMs, false);
    });
    return Promise.race([settled, expired]).finally(() => {
      clearTimeout(timer);
    });
  }

  /** Flushes, fails what is left after the timeout, and ends the handle. Send nothing after it. */
  close(timeoutMs = Infinity): Promise<void> {
    return (this.#closed ??= this.#close(timeoutMs));
  }

  async #close(timeoutMs: number): Promise<void> {
    const deadline = performance.now() + timeoutMs;
    const isOwner = !this.#options.shared;
    const hasSpool = readProperty(this.conf, 'queue.spool.directory') !== '';
    if (!(await this.flush(timeoutMs))) {
      this.#options.gate?.failBlocked(refusal(k.RD_KAFKA_RESP_ERR__PURGE_QUEUE));
      // A purge reaches the messages of every thread, so the others only stop waiting.
      // It would also empty a spool.
      if (isOwner && !hasSpool)
        k.rd_kafka_purge(this.rk, k.RD_KAFKA_PURGE_F_QUEUE | k.RD_KAFKA_PURGE_F_INFLIGHT);
      else this.#destroy();
      await this.#unsettled.settled();
    } else if (isOwner && (this.#isShared || hasSpool)) {
      // The producer ends with its owner, so other threads' and earlier producers' messages are
      // waited for too.
      const leftMs = Math.ceil(Math.max(0, deadline - performance.now()));
      await k.rd_kafka_flush_async(this.rk, leftMs > INT32_MAX ? -1 : leftMs);
    }
    this.#destroy();
  }

  #destroy(): void {
    this.#isDestroyed = true;
    k.rd_kafka_destroy(this.rk);
  }

  #topicConf(): k.rd_kafka_topic_conf_t | null {
    const { partitioner } = this.#options;
    if (!partitioner) return null;
    const conf = k.rd_kafka_default_topic_conf_dup(this.rk);
    k.rd_kafka_topic_conf_set_partitioner_cb(
      conf,
      (rkt, key, keylen, count, _opaque, message) =>
        (message as Outgoing | null)?.place?.(count) ?? partitioner(rkt, key, keylen, count),
    );
    return conf;
  }

  // The sends of one turn share a signal, which withdraws those that still wait after that time.
  #patienceFor(waitMs: number): AbortSignal {
    if (this.#patience) return this.#patience;
    const controller = new AbortController();
    void Promise.resolve().then(async () => {
      this.#patience = undefined;
      const timer = setTimeout(() => {
        const text = `The buffer had no room for ${waitMs} ms`;
        controller.abort(new ProducerError(refusal(k.RD_KAFKA_RESP_ERR__TIMED_OUT, text)));
      }, waitMs);
      await k.rd_kafka_wait_queued_async(this.rk);
      clearTimeout(timer);
    });
    return (this.#patience = controller.signal);
  }

  #produce(message: Outgoing, signal?: AbortSignal): void {
    const { topic, key, value, headers = [], timestamp = 0, queued } = message;
    const fields = [
      k.RD_KAFKA_V_RKT(this.topic(topic)),
      k.RD_KAFKA_V_PARTITION(message.partition ?? k.RD_KAFKA_PARTITION_UA),
      k.RD_KAFKA_V_MSGFLAGS(k.RD_KAFKA_MSG_F_COPY),
      k.RD_KAFKA_V_KEY(key, -1),
      k.RD_KAFKA_V_VALUE(value, -1),
      k.RD_KAFKA_V_TIMESTAMP(timestamp),
      k.RD_KAFKA_V_OPAQUE(message),
    ];
    for (const [name, data] of headers) fields.push(k.RD_KAFKA_V_HEADER(name, data, -1));
    let hasFailed = false;
    k.rd_kafka_produceva_async(this.rk, fields, fields.length, signal).then(
      message.delivered,
      (error: unknown) => {
        hasFailed = true;
        message.failed(failureOf(this.rk, error));
      },
    );
    if (!queued) return;
    // A refusal rejects before this resolves.
    void k.rd_kafka_wait_queued_async(this.rk).then(() => {
      if (!hasFailed) queued();
    });
  }
}
