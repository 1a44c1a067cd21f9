// The producer handle behind each interface: it queues in call order, waits for room without
// blocking, and tells each message's sender how it ended.
import * as k from '../../index';
import { type Data, type Header, INT32_MAX } from './checks';
import { sizeOf, snapshot } from './data';
import { type Failure, refusal } from './errors';
import { Fifo } from './fifo';
import { type Round, Tally } from './tally';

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
  queued?(): void;
  delivered(report: k.rd_kafka_message_t): void;
  failed(failure: Failure): void;
}

export interface ChannelOptions {
  /** The most bytes of keys, values and headers that may await their reports. */
  readonly bytesMax?: number;
  /** How long a message may wait for room before it fails with `_TIMED_OUT`. */
  readonly waitMsMax?: number;
  /** Turns on `Outgoing.place`, and places the messages that have none. */
  readonly partitioner?: k.BuiltinPartitioner;
  /** Puts the text of a conflict between properties in the interface's terms. */
  readonly reword?: (text: string) => string;
}

interface Entry {
  message: Outgoing;
  readonly size: number;
  readonly round: Round;
  deadline: number;
}

function messageSize({ key, value, headers = [] }: Outgoing): number {
  let size = sizeOf(key) + sizeOf(value);
  for (const [name, data] of headers) size += sizeOf(name) + sizeOf(data);
  return size;
}

function detached(message: Outgoing): Outgoing {
  return {
    ...message,
    key: snapshot(message.key),
    value: snapshot(message.value),
    headers: message.headers?.map(([name, data]) => [name, snapshot(data)]),
  };
}

export class Channel {
  readonly rk: k.rd_kafka_t;
  readonly #options: ChannelOptions;
  readonly #topics = new Map<string, k.rd_kafka_topic_t>();
  readonly #unsettled = new Tally();
  readonly #waiting = new Fifo<Entry>();
  #bytes = 0;
  #isAdmissionDue = false;
  #expiry: NodeJS.Timeout | undefined;
  #closed: Promise<void> | undefined;

  constructor(
    readonly conf: k.rd_kafka_conf_t,
    options: ChannelOptions = {},
  ) {
    this.#options = options;
    k.rd_kafka_conf_set_dr_msg_cb(conf, (_rk, report) => {
      this.#report(report);
    });
    const errstr = k.cell('');
    const rk = k.rd_kafka_new(k.RD_KAFKA_PRODUCER, conf, errstr);
    if (rk === null)
      throw new TypeError(`Invalid options: ${options.reword?.(errstr.value) ?? errstr.value}`);
    k.rd_kafka_auto_poll(rk, true);
    this.rk = rk;
  }

  get isClosed(): boolean {
    return this.#closed !== undefined;
  }

  /** The bytes that await their reports. */
  get bytes(): number {
    return this.#bytes;
  }

  /** How many messages wait for room. */
  get waiting(): number {
    return this.#waiting.size;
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
    const size = messageSize(message);
    const { bytesMax = Infinity, waitMsMax = Infinity } = this.#options;
    const entry = { message, size, round: this.#unsettled.begin(), deadline: Infinity };
    if (size > bytesMax) {
      const text = `The message has ${size} bytes, and the whole buffer only ${bytesMax}`;
      this.#fail(entry, refusal(k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, text));
    } else if (this.#waiting.size > 0 || !this.#offer(entry)) {
      entry.message = detached(message);
      entry.deadline = performance.now() + waitMsMax;
      this.#waiting.push(entry);
      this.#admitSoon();
    }
  }

  /** Ends the lingering of what is queued. */
  hurry(): void {
    k.rd_kafka_flush(this.rk, 0);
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

  /** Fails the messages that wait for room. */
  dropWaiting(): void {
    for (let entry; (entry = this.#waiting.shift());)
      this.#fail(entry, refusal(k.RD_KAFKA_RESP_ERR__PURGE_QUEUE));
    this.#watchDeadline();
  }

  /** Flushes, fails what is left after the timeout, and ends the handle. Send nothing after it. */
  close(timeoutMs = Infinity): Promise<void> {
    return (this.#closed ??= this.#close(timeoutMs));
  }

  async #close(timeoutMs: number): Promise<void> {
    if (!(await this.flush(timeoutMs))) {
      this.dropWaiting();
      k.rd_kafka_purge(this.rk, k.RD_KAFKA_PURGE_F_QUEUE | k.RD_KAFKA_PURGE_F_INFLIGHT);
      await this.flush();
    }
    k.rd_kafka_destroy(this.rk);
  }

  #topicConf(): k.rd_kafka_topic_conf_t | null {
    const { partitioner } = this.#options;
    if (!partitioner) return null;
    const conf = k.rd_kafka_default_topic_conf_dup(this.rk);
    k.rd_kafka_topic_conf_set_partitioner_cb(
      conf,
      (rkt, key, keylen, count, _opaque, entry) =>
        (entry as Entry).message.place?.(count) ?? partitioner(rkt, key, keylen, count),
    );
    return conf;
  }

  // False if there is no room.
  #offer(entry: Entry): boolean {
    if (this.#bytes + entry.size > (this.#options.bytesMax ?? Infinity)) return false;
    const code = this.#produce(entry);
    if (code === k.RD_KAFKA_RESP_ERR__QUEUE_FULL) return false;
    if (code === 0) {
      this.#bytes += entry.size;
      entry.message.queued?.();
    } else {
      const cause = k.cell(k.rd_kafka_err2str(code));
      if (code === k.RD_KAFKA_RESP_ERR__FATAL) k.rd_kafka_fatal_error(this.rk, cause);
      this.#fail(entry, refusal(code, cause.value));
    }
    return true;
  }

  #produce(entry: Entry): k.rd_kafka_resp_err_t {
    const { topic, key, value, headers = [], timestamp = 0 } = entry.message;
    const { partition = k.RD_KAFKA_PARTITION_UA } = entry.message;
    const fields = [
      k.RD_KAFKA_V_RKT(this.topic(topic)),
      k.RD_KAFKA_V_PARTITION(partition),
      k.RD_KAFKA_V_MSGFLAGS(k.RD_KAFKA_MSG_F_COPY),
      k.RD_KAFKA_V_KEY(key, -1),
      k.RD_KAFKA_V_VALUE(value, -1),
      k.RD_KAFKA_V_TIMESTAMP(timestamp),
      k.RD_KAFKA_V_OPAQUE(entry),
    ];
    for (const [name, data] of headers) fields.push(k.RD_KAFKA_V_HEADER(name, data, -1));
    return k.rd_kafka_error_code(k.rd_kafka_produceva(this.rk, fields, fields.length));
  }

  #report(report: k.rd_kafka_message_t): void {
    const entry = report._private as Entry;
    this.#bytes -= entry.size;
    if (this.#waiting.size > 0) this.#admitSoon();
    if (report.err === 0) {
      entry.message.delivered(report);
      this.#unsettled.end(entry.round);
    } else {
      const text = k.rd_kafka_message_errstr(report) ?? '';
      this.#fail(entry, { code: report.err, text, status: k.rd_kafka_message_status(report) });
    }
  }

  #fail({ message, round }: Entry, failure: Failure): void {
    message.failed(failure);
    this.#unsettled.end(round);
  }

  // Not at once: a message holds its room until its report's callback has returned.
  #admitSoon(): void {
    if (this.#isAdmissionDue) return;
    this.#isAdmissionDue = true;
    void Promise.resolve().then(() => {
      this.#isAdmissionDue = false;
      this.#admit();
    });
  }

  #admit(): void {
    if (this.#waiting.size === 0) return;
    const now = performance.now();
    for (let entry; (entry = this.#waiting.first); this.#waiting.shift()) {
      if (this.#offer(entry)) continue;
      if (entry.deadline > now) break;
      const text = `The buffer had no room for ${this.#options.waitMsMax} ms`;
      this.#fail(entry, refusal(k.RD_KAFKA_RESP_ERR__TIMED_OUT, text));
    }
    this.#watchDeadline();
    // Lingering would only keep a full queue full, or a flush waiting.
    this.hurry();
  }

  #watchDeadline(): void {
    clearTimeout(this.#expiry);
    const deadline = this.#waiting.first?.deadline ?? Infinity;
    if (deadline === Infinity) return;
    this.#expiry = setTimeout(
      () => {
        this.#admit();
      },
      Math.max(0, deadline - performance.now()),
    );
  }
}
