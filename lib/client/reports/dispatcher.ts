import type { DrCallback, DrMsgCallback } from '../../base/callbacks';
import { RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD } from '../../base/error-codes';
import { rd_kafka_message_t, viewOf } from '../../base/message';
import type { rd_kafka_topic_t } from '../../api/produce/topic';
import { RD_KAFKA_OFFSET_INVALID } from '../../base/topic-partition';
import { addon, type Notice } from '../../binding/addon';
import type { Client } from '../client';
import { EventType, ExchangeInt, NoticeKind, Ticket } from '../../binding/layout';
import { enablesEvent, serveNotice } from './notices';
import type { Load, ReportBatch } from '../../binding/report-batch';
import { takeEvents } from '../../binding/take-events';

// Bound once, so that the compiler knows them in the loops.
const Message = rd_kafka_message_t;
const NO_OFFSET = RD_KAFKA_OFFSET_INVALID;
const BLAMELESS = RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD;

/**
 * Takes a handle's events from the core and runs their callbacks. It remembers its place, so a
 * callback that yields or throws costs no report and repeats none.
 */
export class Dispatcher {
  /** Whether the last `serve` was cut short by `rd_kafka_yield` or a destroy. */
  interrupted = false;
  readonly #client: Client;
  readonly #parksReports: boolean;
  // Taken from the core and not yet served, the next one last.
  #batches: ReportBatch[] = [];
  // The message of the next batch whose callback has not returned.
  #next = 0;
  // Room is given back in bulk, or as soon as anything could tell the difference.
  readonly #served: Load = { messages: 0, bytes: 0 };

  constructor(client: Client) {
    const { callbacks } = client.conf;
    this.#client = client;
    this.#parksReports =
      !callbacks.dr_msg_cb && !callbacks.dr_cb && enablesEvent(client.conf, EventType.Report);
  }

  /** Events that have left the core and are not fully served. */
  get unfinished(): number {
    return this.#batches.length;
  }

  /** Whether `serve` has anything to do. It makes no native call. */
  get hasWork(): boolean {
    return this.#client.exchange[ExchangeInt.Events] !== 0 || this.#batches.length !== 0;
  }

  /** Serves the events that are ready now, and counts those that are not log lines. */
  serve(): number {
    const client = this.#client;
    if (client.isInCallback) return 0;
    this.interrupted = false;
    if (client.destroyed || !this.hasWork) return 0;
    let isComplete = false;
    client.enterCallbacks();
    try {
      const count = this.#serveReady();
      isComplete = !(this.interrupted as boolean);
      return count;
    } finally {
      client.slots.settleAwaited();
      this.releaseServed();
      // Nothing else would tell the event loop about what is left.
      if (!isComplete) addon.wake(client.port);
      client.leaveCallbacks();
      client.sends.admit();
    }
  }

  /** Gives back the room of the messages whose callbacks have returned. True if there was any. */
  releaseServed(): boolean {
    const served = this.#served;
    this.#batches.at(-1)?.claimLoad(this.#next, served);
    if (served.messages === 0) return false;
    addon.release(this.#client.port, served.messages, served.bytes);
    served.messages = served.bytes = 0;
    return true;
  }

  /** Empties the mailbox of a handle that is ending: promises settle, and only logs are served. */
  discard(): void {
    const logs: Notice[] = [];
    for (;;) {
      for (let batch; (batch = this.#batches.pop()); this.#next = 0) this.#keepAwaited(batch);
      const taken = takeEvents(this.#client.port, 1);
      if (taken === null) break;
      if (!Array.isArray(taken)) this.#batches = taken.reports;
      else if (taken[0] === NoticeKind.Log) logs.push(taken);
    }
    this.#client.slots.settleAwaited();
    for (const notice of logs) serveNotice(this.#client, notice);
  }

  // Stops at what was ready on entry, or a callback that produces could keep it going for ever.
  #serveReady(): number {
    const client = this.#client;
    let ready = client.exchange[ExchangeInt.Events];
    let count = 0;
    while (!this.interrupted) {
      const batch = this.#batches.at(-1);
      if (batch) {
        count++;
        if (this.#parksReports) this.#park(batch);
        else this.#report(batch);
        continue;
      }
      if (ready === 0) break;
      this.releaseServed();
      const taken = takeEvents(client.port, ready);
      if (taken === null) break;
      if (Array.isArray(taken)) {
        ready--;
        if (taken[0] !== NoticeKind.Log) count++;
        serveNotice(client, taken);
      } else {
        this.#batches = taken.reports.reverse();
        ready -= this.#batches.length;
      }
    }
    return count;
  }

  #report(batch: ReportBatch): void {
    const { conf, handle, slots, topics, reportFlags } = this.#client;
    const { dr_cb, dr_msg_cb } = conf.callbacks;
    const rkt = topics.at(batch.topicIndex).handle;
    // An awaited send is reported here even when the conf wants no callback for it.
    const isWanted = batch.error !== 0 || (reportFlags & Ticket.ReportSuccess) !== 0;
    try {
      if (isWanted && batch.isPlain) {
        if (dr_msg_cb) this.#reportPlain(batch, rkt, dr_msg_cb);
        else if (dr_cb) this.#reportPlainPayloads(batch, dr_cb);
      }
      for (let index = this.#next; index < batch.count && !this.interrupted; index++) {
        const flags = batch.flags(index);
        let message: rd_kafka_message_t | undefined;
        try {
          if (flags & Ticket.Foreign || !isWanted) continue;
          if (dr_msg_cb) {
            dr_msg_cb(handle, (message = this.#message(batch, index, rkt)), conf.opaque);
          } else if (dr_cb) {
            const token = batch.token(index);
            const len = batch.payloadLength(index);
            const held = flags & Ticket.PayloadIsHeld ? slots.payload(token | 0) : null;
            const payload = held ? viewOf(held, len) : batch.payload(index);
            const err = flags & Ticket.Blameless ? BLAMELESS : batch.error;
            dr_cb(handle, payload, len, err, conf.opaque, slots.opaque(flags, token));
          }
        } finally {
          this.#next = index + 1;
          if (flags & Ticket.TokenIsSlot && !(flags & Ticket.Foreign)) {
            const slot = batch.token(index) | 0;
            if (flags & Ticket.Awaited)
              slots.keepReport(slot, message ?? this.#message(batch, index, rkt));
            slots.vacate(slot);
          }
        }
      }
    } finally {
      if (this.#next === batch.count) this.#finish(batch, this.#served);
    }
  }

  // The loop above without what a plain batch cannot need, so that V8 can often skip the object.
  #reportPlain(batch: ReportBatch, rkt: rd_kafka_topic_t, callback: DrMsgCallback): void {
    const { conf, handle } = this.#client;
    const { opaque } = conf;
    const { count, error, partition, baseOffset, doubles, tokensAt } = batch;
    const hasOffsets = error === 0 && baseOffset >= 0;
    const isNull = (batch.flags(0) & Ticket.OpaqueIsNull) !== 0;
    try {
      for (let index = this.#next; index < count && !this.interrupted; this.#next = ++index) {
        const offset = hasOffsets ? baseOffset + index : NO_OFFSET;
        const token = isNull ? null : doubles[tokensAt + 2 * index];
        callback(
          handle,
          new Message(error, rkt, partition, offset, token, batch, index, null),
          opaque,
        );
      }
    } catch (thrown) {
      this.#next++;
      throw thrown;
    }
  }

  #reportPlainPayloads(batch: ReportBatch, callback: DrCallback): void {
    const { conf, handle } = this.#client;
    const { opaque } = conf;
    const { count, error, doubles, tokensAt } = batch;
    const isNull = (batch.flags(0) & Ticket.OpaqueIsNull) !== 0;
    try {
      for (let index = this.#next; index < count && !this.interrupted; this.#next = ++index) {
        const payload = batch.payload(index);
        const token = isNull ? null : doubles[tokensAt + 2 * index];
        callback(handle, payload, payload === null ? 0 : payload.length, error, opaque, token);
      }
    } catch (thrown) {
      this.#next++;
      throw thrown;
    }
  }

  #park(batch: ReportBatch): void {
    const { slots, topics, events, reportFlags } = this.#client;
    const rkt = topics.at(batch.topicIndex).handle;
    const isWanted = batch.error !== 0 || (reportFlags & Ticket.ReportSuccess) !== 0;
    const messages = [];
    const toFree: Uint8Array[] = [];
    for (let index = 0; index < batch.count; index++) {
      const flags = batch.flags(index);
      if (flags & Ticket.Foreign) continue;
      const message = this.#message(batch, index, rkt);
      messages.push(message);
      if (!(flags & Ticket.TokenIsSlot)) continue;
      slots.keepReport(batch.token(index), message);
      slots.vacate(batch.token(index), isWanted ? toFree : undefined);
    }
    const load = isWanted ? { messages: 0, bytes: 0 } : this.#served;
    this.#finish(batch, load);
    if (isWanted) events.push({ type: EventType.Report, notice: null, messages, load, toFree });
  }

  #keepAwaited(batch: ReportBatch): void {
    const { slots, topics } = this.#client;
    for (let index = this.#next; index < batch.count && slots.awaited > 0; index++) {
      const flags = batch.flags(index);
      if (flags & Ticket.Foreign || !(flags & Ticket.Awaited)) continue;
      const message = this.#message(batch, index, topics.at(batch.topicIndex).handle);
      slots.keepReport(batch.token(index), message);
      slots.vacate(batch.token(index));
    }
  }

  #finish(batch: ReportBatch, load: Load): void {
    batch.claimLoad(batch.count, load);
    this.#batches.pop();
    this.#next = 0;
  }

  #message(batch: ReportBatch, index: number, rkt: rd_kafka_topic_t): rd_kafka_message_t {
    const { slots } = this.#client;
    const flags = batch.flags(index);
    const token = batch.token(index);
    const hasOffset = batch.error === 0 && batch.baseOffset >= 0;
    return new rd_kafka_message_t(
      flags & Ticket.Blameless ? BLAMELESS : batch.error,
      rkt,
      batch.partition,
      hasOffset ? batch.baseOffset + index : RD_KAFKA_OFFSET_INVALID,
      slots.opaque(flags, token),
      batch,
      index,
      flags & Ticket.PayloadIsHeld ? slots.payload(token | 0) : null,
    );
  }
}
