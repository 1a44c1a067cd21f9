import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__FAIL,
  RD_KAFKA_RESP_ERR__QUEUE_FULL,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import { editedHeaders, type rd_kafka_message_t } from '../../base/messages/message';
import { Ticket } from '../../binding/layout';
import type { ReportBatch } from '../../binding/report-batch';
import type { HandleBase } from '../handle-base';
import type { Outbox } from '../send/outbox';
import type { Outgoing } from '../send/outgoing';
import type { Slots } from '../slots';
import type { HandleChains } from './handle-chains';
import { MessageView } from './message-view';
import { type SendWatcher, WatchedSend } from './watched-send';

type Host = HandleBase & { serve(): number };

/** Runs a handle's interceptors around its messages. A handle with none has no such object. */
export class Interception implements SendWatcher {
  unawaited = 0;
  // The sends whose produce calls have not returned. A callback may destroy the handle meanwhile.
  readonly #inCall: WatchedSend[] = [];

  constructor(
    private readonly client: Host,
    readonly chains: HandleChains,
    private readonly outbox: Outbox,
    private readonly slots: Slots,
  ) {
    client.onDestroy(() => {
      for (const send of this.#inCall) send.refuse(RD_KAFKA_RESP_ERR__DESTROY);
      chains.on_destroy.run((method, opaque) => method(client.handle, opaque));
    });
  }

  /**
   * How many of the slots' awaiters are only interceptors of a program that polls for reports. The
   * event loop need not serve those reports.
   */
  get leftToPolls(): number {
    return this.client.reportFlags === 0 ? 0 : this.unawaited;
  }

  /** In place of `Outbox.send`. */
  send(message: Outgoing, signal?: AbortSignal): rd_kafka_resp_err_t {
    const { on_send, on_acknowledgement } = this.chains;
    if (on_send.isEmpty && on_acknowledgement.isEmpty) return this.#offer(message, signal);
    const view = new MessageView(message);
    if (on_acknowledgement.isEmpty) return this.#queue(message, view, signal);
    const watched = new WatchedSend(this, message, view);
    // The code stays `_FAIL` if a callback throws.
    let code: rd_kafka_resp_err_t = RD_KAFKA_RESP_ERR__FAIL;
    this.#inCall.push(watched);
    try {
      code = this.#queue(message, view, signal);
      if (code === RD_KAFKA_RESP_ERR__QUEUE_FULL && this.#makeRoom())
        code = this.#offer(message, signal);
      return code;
    } finally {
      this.#inCall.pop();
      if (code !== 0) watched.refuse(code);
      else if (watched.watchers === 'alone') this.unawaited++;
    }
  }

  /**
   * Runs `on_acknowledgement` for a batch's messages. As in C, that comes before their report
   * callbacks.
   */
  acknowledge(batch: ReportBatch, makeReport: (index: number) => rd_kafka_message_t): void {
    if (this.chains.on_acknowledgement.isEmpty) return;
    for (let index = 0; index < batch.count; index++) {
      const flags = batch.flags(index);
      if ((flags & (Ticket.Awaited | Ticket.Foreign)) !== Ticket.Awaited) continue;
      const awaiter = this.slots.awaiter(batch.token(index) | 0);
      if (awaiter instanceof WatchedSend) awaiter.acknowledge(makeReport(index));
    }
  }

  runOnAcknowledgement(rkmessage: rd_kafka_message_t): void {
    const { client } = this;
    client.enterCallbacks();
    try {
      this.chains.on_acknowledgement.run((method, opaque) =>
        method(client.handle, rkmessage, opaque),
      );
    } finally {
      client.leaveCallbacks();
    }
  }

  #queue(message: Outgoing, { rkmessage }: MessageView, signal?: AbortSignal): rd_kafka_resp_err_t {
    const { client } = this;
    client.enterCallbacks();
    try {
      this.chains.on_send.run((method, opaque) => {
        const result = method(client.handle, rkmessage, opaque);
        // Read inside `run`, which catches the exception if the interceptor has destroyed the
        // header list.
        const headers = editedHeaders('on_send', rkmessage);
        if (headers) [message.headers, message.headerCount] = [headers, headers.length];
        return result;
      });
    } finally {
      client.leaveCallbacks();
    }
    // An interceptor may have aborted the signal, and a waiting send would miss an abort that has
    // already happened.
    signal?.throwIfAborted();
    return this.#offer(message, signal);
  }

  #offer(message: Outgoing, signal?: AbortSignal): rd_kafka_resp_err_t {
    return this.client.destroyed ? RD_KAFKA_RESP_ERR__DESTROY : this.outbox.send(message, signal);
  }

  // A program that asks for no reports need never poll, so acknowledgements must not fill its queue.
  #makeRoom(): boolean {
    return this.client.reportFlags === 0 && this.client.serve() > 0;
  }
}
