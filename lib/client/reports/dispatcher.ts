import type { DrCallback } from '../../base/callbacks/callbacks';
import { RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD } from '../../base/errors/error-codes';
import { EventType } from '../../base/handles/event-handle';
import { rd_kafka_message_t, viewOf } from '../../base/messages/message';
import { NO_PAYLOAD } from '../../base/messages/no-contents';
import type { rd_kafka_topic_t } from '../../base/handles/topic-handle';
import { addon, type Notice } from '../../binding/addon';
import { EventReader } from '../../binding/event-reader';
import { Ticket } from '../../binding/layout';
import type { Load, ReportBatch } from '../../binding/report-batch';
import { enablesEvent } from '../../conf/resolve/resolve';
import type { HandleBase } from '../handle-base';
import type { Interception } from '../interceptors/interception';
import type { Slots } from '../slots';
import type { Topics } from '../topics';
import type { EventQueue } from './event-queue';
import { isLogLike } from './notices';

// Module constants, so that V8 can inline them in the loop.
const Message = rd_kafka_message_t;
const BLAMELESS = RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD;
const DOUBLES_A_TICKET = Ticket.Bytes / 8;
// With one of these flags, a slot must outlast its report's callback.
const KEPT = Ticket.Awaited | Ticket.PayloadIsHeld;

/** Where a dispatcher takes events from, and whose callbacks it runs. */
export type ReportHost = Pick<
  HandleBase,
  | 'port'
  | 'handle'
  | 'conf'
  | 'reportFlags'
  | 'eventCount'
  | 'interrupted'
  | 'enterCallbacks'
  | 'leaveCallbacks'
> & {
  readonly topics: Pick<Topics, 'at'>;
  readonly events: Pick<EventQueue, 'push'>;
  readonly interception: Interception | null;
};

/** What a batch's messages are gathered in, when an event takes the place of callbacks. */
interface EventContents {
  readonly messages: rd_kafka_message_t[];
  readonly toFree: Uint8Array[];
}

/**
 * Takes a handle's events from the core and runs their callbacks. The dispatcher remembers its
 * position, so no report is lost or repeated when a callback yields or throws.
 */
export class Dispatcher {
  readonly #client: ReportHost;
  readonly #slots: Slots;
  readonly #serveNotice: (notice: Notice) => void;
  readonly #reader: EventReader;
  readonly #reportsAsEvents: boolean;
  readonly #givesContents: boolean;
  // Batches that were taken from the core and are not yet served, in reverse order.
  #batches: ReportBatch[] = [];
  // Log lines that were taken ahead of the other events and are not yet served, in reverse order.
  #logs: Notice[] = [];
  // The index, in the next batch, of the first message whose callback has not returned.
  #next = 0;
  // The queue room of served messages. It is released in bulk, but before any call could see it in
  // use.
  readonly #served: Load = { messages: 0, bytes: 0 };

  constructor(client: ReportHost, slots: Slots, serveNotice: (notice: Notice) => void) {
    const { callbacks, settings } = client.conf;
    this.#client = client;
    this.#slots = slots;
    this.#serveNotice = serveNotice;
    this.#reader = new EventReader(client.port, settings['queue.buffering.max.kbytes'] * 1024);
    this.#givesContents = settings['delivery.report.contents'];
    this.#reportsAsEvents =
      !callbacks.dr_msg_cb && !callbacks.dr_cb && enablesEvent(client.conf, EventType.Report);
  }

  /** Events that have left the core and are not fully served. */
  get unfinished(): number {
    return this.#batches.length;
  }

  /** Whether `serve` has anything to do. It makes no native call. */
  get hasWork(): boolean {
    return this.#client.eventCount !== 0 || this.#batches.length !== 0 || this.#reader.isStalled;
  }

  /** Serves the events that are ready now, and counts those that are not log lines. */
  serve(): number {
    const client = this.#client;
    let isComplete = false;
    client.enterCallbacks();
    try {
      const count = this.#serveReady();
      isComplete = !client.interrupted;
      return count;
    } finally {
      this.#slots.settleAwaited();
      this.releaseServed();
      // No further wake would come for the events that are left.
      if (!isComplete) addon.wake(client.port);
      client.leaveCallbacks();
    }
  }

  /** Serves only the log lines. Other events keep waiting for a poll. */
  serveLogs(): void {
    const client = this.#client;
    const taken = client.eventCount === 0 ? null : addon.takeLogs(client.port);
    if (taken !== null) this.#logs = taken.reverse().concat(this.#logs);
    if (this.#logs.length === 0) return;
    client.enterCallbacks();
    try {
      for (let line; (line = this.#logs.pop());) this.#serveNotice(line);
    } finally {
      // After an exception, the event loop serves the rest.
      if (this.#logs.length > 0) addon.wake(client.port);
      client.leaveCallbacks();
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

  /** Empties the inbox of a handle that is ending: promises settle, and only logs are served. */
  discard(): void {
    const logs = this.#logs.splice(0).reverse();
    addon.dropUnawaitedReports(this.#client.port);
    for (;;) {
      for (let batch; (batch = this.#batches.at(-1));) this.#report(batch, false);
      const taken = this.#reader.take(1);
      if (taken === null) break;
      if (!Array.isArray(taken)) this.#batches = taken.reports;
      else if (isLogLike(taken[0])) logs.push(taken);
    }
    this.#slots.settleAwaited();
    for (const notice of logs) this.#serveNotice(notice);
  }

  // Stops at what was ready on entry, or a callback that produces could keep it going for ever.
  #serveReady(): number {
    const client = this.#client;
    let ready = client.eventCount + Number(this.#reader.isStalled);
    let count = 0;
    while (!client.interrupted) {
      const batch = this.#batches.at(-1);
      if (batch) {
        count++;
        // An awaited send is reported even when the conf wants no callback for it.
        this.#report(batch, batch.error !== 0 || (client.reportFlags & Ticket.ReportSuccess) !== 0);
        continue;
      }
      if (ready <= 0) break;
      this.releaseServed();
      const taken = this.#reader.take(ready);
      if (taken === null) break;
      if (Array.isArray(taken)) {
        ready--;
        if (!isLogLike(taken[0])) count++;
        this.#serveNotice(taken);
      } else {
        this.#batches = taken.reports.reverse();
        ready -= this.#batches.length;
      }
    }
    return count;
  }

  // Without `isWanted`, no callback runs: promises are settled and slots are ended.
  #report(batch: ReportBatch, isWanted: boolean): void {
    const client = this.#client;
    const rkt = client.topics.at(batch.topicIndex).handle;
    const event: EventContents | null =
      isWanted && this.#reportsAsEvents ? { messages: [], toFree: [] } : null;
    if (client.interception !== null && this.#next === 0)
      client.interception.acknowledge(batch, (index) => this.#message(batch, index, rkt, null));
    if (this.#next === 0 && batch.hasOnlySlots) this.#slots.fetchOpaques(batch);
    try {
      const isPlain = isWanted && !event && batch.commonFlags >= 0 && !(batch.commonFlags & KEPT);
      if (isPlain) this.#reportPlain(batch, rkt);
      else this.#reportEach(batch, rkt, isWanted, event);
    } catch (error) {
      // A callback that throws has had its report.
      this.#next++;
      throw error;
    } finally {
      if (this.#next === batch.count) this.#finish(batch, event);
    }
  }

  // Most batches have only opaques to give back, so their loop does nothing but call the callback.
  #reportPlain(batch: ReportBatch, rkt: rd_kafka_topic_t): void {
    const client = this.#client;
    const slots = this.#slots;
    const { handle } = client;
    const { opaque: confOpaque, callbacks } = client.conf;
    const { dr_cb, dr_msg_cb } = callbacks;
    const { count, error, partition, commonFlags, doubles, firstToken } = batch;
    const offsetStep = batch.hasOffsets ? 1 : 0;
    const firstOffset = batch.offset(0);
    const withheld = this.#withheld(batch);
    for (let index = this.#next; index < count && !client.interrupted; this.#next = ++index) {
      const opaque = slots.takeOpaque(commonFlags, doubles[firstToken + index * DOUBLES_A_TICKET]);
      if (dr_msg_cb) {
        const offset = firstOffset + index * offsetStep;
        // Made in the callback's argument list, where V8 can often avoid the allocation.
        dr_msg_cb(
          handle,
          new Message(error, rkt, partition, offset, opaque, batch, index, withheld),
          confOpaque,
        );
      } else if (dr_cb) {
        const payload = withheld ?? batch.payload(index);
        dr_cb(handle, payload, batch.payloadLength(index), error, confOpaque, opaque);
      }
    }
  }

  #reportEach(
    batch: ReportBatch,
    rkt: rd_kafka_topic_t,
    isWanted: boolean,
    event: EventContents | null,
  ): void {
    const client = this.#client;
    const { handle, conf } = client;
    const { dr_cb, dr_msg_cb } = isWanted ? conf.callbacks : {};
    const withheld = this.#withheld(batch);
    for (let index = this.#next; index < batch.count; this.#next = ++index) {
      if (isWanted && client.interrupted) return;
      const flags = batch.flags(index);
      if (flags & Ticket.Foreign) continue;
      let kept: rd_kafka_message_t | null = null;
      try {
        if (flags & Ticket.Awaited || event) kept = this.#message(batch, index, rkt, withheld);
        if (event && kept) event.messages.push(kept);
        else if (dr_msg_cb && kept) dr_msg_cb(handle, kept, conf.opaque);
        else if (dr_msg_cb)
          dr_msg_cb(handle, this.#message(batch, index, rkt, withheld), conf.opaque);
        else if (dr_cb) this.#callWithPayload(dr_cb, batch, index, withheld);
      } finally {
        if (flags & Ticket.TokenIsSlot) this.#endSlot(batch.token(index) | 0, kept, event);
      }
    }
  }

  // What stands in for the payloads of reports without contents. The property decides, though the
  // pack may have the contents for another reader's sake.
  #withheld(batch: ReportBatch): Buffer | null {
    return batch.error !== 0 || (this.#givesContents && batch.hasContents) ? null : NO_PAYLOAD;
  }

  #message(
    batch: ReportBatch,
    index: number,
    rkt: rd_kafka_topic_t,
    withheld: Buffer | null,
  ): rd_kafka_message_t {
    const flags = batch.flags(index);
    const token = batch.token(index);
    return new Message(
      flags & Ticket.Blameless ? BLAMELESS : batch.error,
      rkt,
      batch.partition,
      batch.offset(index),
      this.#slots.opaque(flags, token),
      batch,
      index,
      withheld ?? (flags & Ticket.PayloadIsHeld ? this.#slots.payload(token | 0) : null),
    );
  }

  #callWithPayload(
    callback: DrCallback,
    batch: ReportBatch,
    index: number,
    withheld: Buffer | null,
  ): void {
    const { handle, conf } = this.#client;
    const flags = batch.flags(index);
    const token = batch.token(index);
    const len = batch.payloadLength(index);
    const held = flags & Ticket.PayloadIsHeld ? this.#slots.payload(token | 0) : null;
    const payload = withheld ?? (held ? viewOf(held, len) : batch.payload(index));
    const err = flags & Ticket.Blameless ? BLAMELESS : batch.error;
    callback(handle, payload, len, err, conf.opaque, this.#slots.opaque(flags, token));
  }

  #endSlot(slot: number, report: rd_kafka_message_t | null, event: EventContents | null): void {
    if (report) this.#slots.keepReport(slot, report);
    this.#slots.vacate(slot, event?.toFree);
  }

  // An event keeps its messages' queue room until the event is destroyed.
  #finish(batch: ReportBatch, event: EventContents | null): void {
    const load = event ? { messages: 0, bytes: 0 } : this.#served;
    batch.claimLoad(batch.count, load);
    this.#batches.pop();
    this.#next = 0;
    if (event) this.#client.events.push({ type: EventType.Report, notice: null, load, ...event });
  }
}
