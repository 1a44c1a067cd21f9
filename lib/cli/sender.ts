// Turns pieces of input into messages, and queues them.
import * as k from '../index';
import type { Channel } from '../channel/channel';
import type { MessageOptions } from './options';
import type { Piece } from './splitter';
import type { Tally } from './tally';

/** An error's text, with the name to search for. */
export function reasonOf(err: k.rd_kafka_resp_err_t, text: string | null = null): string {
  return `${text ?? k.rd_kafka_err2str(err)} [${k.rd_kafka_err2name(err)}]`;
}

/** Sends to one topic. Each message is offered under its number in the tally. */
export class Sender {
  private readonly tooLarge: string;
  private lackedKeyDelimiter = false;
  /** Once set, messages fail for this reason without being queued. */
  refusal: string | undefined;

  constructor(
    private readonly channel: Channel,
    private readonly rkt: k.rd_kafka_topic_t,
    private readonly options: MessageOptions,
    private readonly tally: Tally,
  ) {
    const bytesMax = channel.property('message.max.bytes');
    this.tooLarge = `Message too large for message.max.bytes=${bytesMax}`;
  }

  /** Queues each piece or counts its failure, and waits while the queue is full. */
  async send(pieces: readonly Piece[]): Promise<void> {
    for (const piece of pieces) {
      const number = ++this.tally.read;
      let err: k.rd_kafka_resp_err_t;
      while ((err = this.offer(piece, number)) === k.RD_KAFKA_RESP_ERR__QUEUE_FULL)
        await this.channel.waitForRoom();
      if (err) this.tally.countFailed(number, this.describe(err));
      else if (this.lackedKeyDelimiter) this.tally.countUnsplit(number);
    }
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
    const { partition, headers } = this.options;
    return this.channel.offer(this.rkt, { key, value, partition, headers }, number);
  }

  private describe(err: k.rd_kafka_resp_err_t): string {
    if (this.refusal) return this.refusal;
    return reasonOf(err, err === k.RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ? this.tooLarge : null);
  }
}
