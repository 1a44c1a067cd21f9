// Turns pieces of input into messages, and queues them.
import { randomInt } from 'node:crypto';
import * as k from '../index';
import type { MessageOptions } from './options';
import type { Piece } from './splitter';
import type { Tally } from './tally';

const ROOM_CHECK_MS = 20;
// A spool gives back the opaques of earlier runs, so each run takes a range of its own.
const OPAQUES_PER_RUN = 2 ** 35;
const RUNS = 2 ** 18;

/** An error's text, with the name to search for. */
export function reasonOf(err: k.rd_kafka_resp_err_t, text: string | null = null): string {
  return `${text ?? k.rd_kafka_err2str(err)} [${k.rd_kafka_err2name(err)}]`;
}

/** Sends to one topic. A message's opaque tells its number in the tally. */
export class Sender {
  private readonly headers: readonly k.rd_kafka_vu_t[];
  private readonly tooLarge: string;
  private readonly firstOpaque: number;
  private lackedKeyDelimiter = false;
  /** Once set, messages fail for this reason without being queued. */
  refusal: string | undefined;

  constructor(
    private readonly rk: k.rd_kafka_t,
    private readonly rkt: k.rd_kafka_topic_t,
    private readonly options: MessageOptions,
    private readonly tally: Tally,
    bytesMax: number,
    hasSpool: boolean,
  ) {
    this.firstOpaque = hasSpool ? randomInt(1, RUNS) * OPAQUES_PER_RUN : 0;
    this.headers = options.headers.map(([name, value]) => k.RD_KAFKA_V_HEADER(name, value, -1));
    this.tooLarge = `Message too large for message.max.bytes=${bytesMax}`;
  }

  /** Queues each piece or counts its failure, and waits while the queue is full. */
  async send(pieces: readonly Piece[]): Promise<void> {
    for (const piece of pieces) {
      const number = ++this.tally.read;
      let err: k.rd_kafka_resp_err_t;
      while ((err = this.offer(piece, number)) === k.RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        // Unlike a poll, this does not let a full queue linger.
        await k.rd_kafka_flush_async(this.rk, ROOM_CHECK_MS);
      }
      if (err) this.tally.countFailed(number, this.describe(err));
      else if (this.lackedKeyDelimiter) this.tally.countUnsplit(number);
    }
  }

  /** A reported message's number, or null if it is an earlier run's. */
  numberOf({ _private: opaque }: k.rd_kafka_message_t): number | null {
    const number = typeof opaque === 'number' ? opaque - this.firstOpaque : 0;
    return number >= 1 && number <= this.tally.read ? number : null;
  }

  private offer(piece: Piece, number: number): k.rd_kafka_resp_err_t {
    if (this.refusal) return k.RD_KAFKA_RESP_ERR__STATE;
    if (!piece) return k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
    const { keyDelimiter, key, emptyIsNull } = this.options;
    const at = keyDelimiter ? piece.indexOf(keyDelimiter) : -1;
    this.lackedKeyDelimiter = keyDelimiter !== null && at < 0;
    if (!keyDelimiter || at < 0) return this.produce(key, piece, number);
    const value = piece.subarray(at + keyDelimiter.length);
    return this.produce(
      emptyIsNull && at === 0 ? key : piece.subarray(0, at),
      emptyIsNull && value.length === 0 ? null : value,
      number,
    );
  }

  private produce(key: Buffer | null, value: Buffer | null, number: number): k.rd_kafka_resp_err_t {
    const { partition } = this.options;
    const opaque = this.firstOpaque + number;
    const flags = k.RD_KAFKA_MSG_F_COPY;
    if (this.headers.length === 0) {
      k.rd_kafka_produce(this.rkt, partition, flags, value, -1, key, -1, opaque);
      return k.rd_kafka_last_error();
    }
    return k.rd_kafka_producev(
      this.rk,
      k.RD_KAFKA_V_RKT(this.rkt),
      k.RD_KAFKA_V_PARTITION(partition),
      k.RD_KAFKA_V_MSGFLAGS(flags),
      k.RD_KAFKA_V_VALUE(value, -1),
      k.RD_KAFKA_V_KEY(key, -1),
      k.RD_KAFKA_V_OPAQUE(opaque),
      ...this.headers,
    );
  }

  private describe(err: k.rd_kafka_resp_err_t): string {
    if (this.refusal) return this.refusal;
    return reasonOf(err, err === k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ? this.tooLarge : null);
  }
}
