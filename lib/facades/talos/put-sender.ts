import type { Channel } from '../../channel/channel';
import type { Message } from '../../channel/message';
import type { GroupOutcome } from '../../channel/message-group';
import * as k from '../../index';
import type { Put } from './put';

/** Sends the puts' messages. */
export class PutSender {
  // Open only while messages are under way, as an open topic is created again after its deletion.
  #rkt: k.rd_kafka_topic_t | null = null;
  #unreportedGroups = 0;

  constructor(
    private readonly channel: Channel,
    private readonly topic: string,
  ) {}

  /** Sends a run of the put's messages, which starts at the index `first`. */
  send(put: Put, first: number, messages: readonly Message[]): void {
    const { channel } = this;
    // The topic has been opened before, to count its partitions, so its name is valid.
    this.#rkt ??= k.rd_kafka_topic_new(channel.rk, this.topic, null) as k.rd_kafka_topic_t;
    this.#unreportedGroups++;
    const { outcome } = channel.sendGroup(this.#rkt, messages, 'wait');
    void outcome.then(this.#report.bind(this, put, first));
  }

  #report(put: Put, first: number, { delivered, failures }: GroupOutcome): void {
    if (--this.#unreportedGroups === 0 && this.#rkt) {
      k.rd_kafka_topic_destroy(this.#rkt);
      this.#rkt = null;
    }
    for (const [index, failure] of failures)
      put.noteFailure(first + index, this.channel.explain(failure));
    put.countReported(delivered.length + failures.size);
  }
}
