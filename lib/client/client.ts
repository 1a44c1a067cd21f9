import { wrongType } from '../base/arguments';
import type { LogCallback } from '../base/callbacks';
import { RD_KAFKA_RESP_ERR__DESTROY } from '../base/error-codes';
import { rd_kafka_t } from '../base/handle';
import type { rd_kafka_mock_cluster_t } from '../api/mock/mock-cluster';
import type { ResolvedConf } from '../conf/resolve';
import { addon, type Port, type PortOptions } from '../binding/addon';
import { SecurityDuties } from '../security/duties';
import { Dispatcher } from './reports/dispatcher';
import { EventQueue } from './reports/event-queue';
import { makeExpressLane } from '../binding/ring';
import { flushing, isHeldByEvents } from './waits/flush';
import { EventType, EXCHANGE_BYTES, ExchangeInt, type LogLevel, Ticket } from '../binding/layout';
import { enablesEvent, wantedNoticeKinds } from './reports/notices';
import { Partitioning } from './send/partitioning';
import { SendQueue } from './send/send-queue';
import { Slots } from './reports/slots';
import { Topics } from './topics';
import { Waiters } from './waits/waiting';

/** The `Ticket` flags for the reports that a conf wants. */
export function reportFlagsOf(conf: ResolvedConf): number {
  const { dr_cb, dr_msg_cb } = conf.callbacks;
  if (!dr_cb && !dr_msg_cb && !enablesEvent(conf, EventType.Report)) return 0;
  if (conf.settings['delivery.report.only.error']) return Ticket.ReportFailure;
  return Ticket.ReportFailure | Ticket.ReportSuccess;
}

/** What stands behind an `rd_kafka_t`: one thread's use of a native producer. */
export class Client {
  readonly handle: rd_kafka_t = new rd_kafka_t(this);
  readonly exchange = new Int32Array(new ArrayBuffer(EXCHANGE_BYTES));
  readonly exchangeDoubles = new Float64Array(this.exchange.buffer);
  readonly lane = makeExpressLane();
  readonly slots = new Slots();
  readonly events: EventQueue;
  readonly topics: Topics = new Topics(this);
  readonly partitioning: Partitioning = new Partitioning(this);
  readonly sends: SendQueue = new SendQueue(this);
  readonly waiters: Waiters = new Waiters(this);
  readonly dispatcher: Dispatcher;
  readonly security: SecurityDuties;
  readonly port: Port;
  /** Identifies the native producer within the process. */
  readonly producerNumber: number;
  readonly name: string;
  readonly bytesMax: number;
  mockCluster: rd_kafka_mock_cluster_t | null = null;
  /** The conf's `log_cb`, until `rd_kafka_set_logger` replaces it. */
  logger: LogCallback | null;
  pollsItself = false;
  destroyed = false;
  #callbackDepth = 0;
  #isDestroyDue = false;
  #isEnding = false;
  #isAwaited = false;
  readonly #destroyActions: (() => void)[] = [];

  /** `open` makes the port, or throws. */
  constructor(
    readonly conf: ResolvedConf,
    readonly isOwner: boolean,
    readonly reportFlags: number,
    open: (options: PortOptions) => Port,
  ) {
    this.bytesMax = conf.settings['message.max.bytes'];
    this.events = new EventQueue(conf.saslQueue);
    this.logger = conf.callbacks.log_cb ?? null;
    this.dispatcher = new Dispatcher(this);
    this.security = new SecurityDuties(this, conf, isOwner);
    this.port = open({
      exchange: this.exchange,
      lane: this.lane.ints,
      noticeKinds: wantedNoticeKinds(conf) | this.security.noticeKinds,
      onWake: () => {
        this.#handleWake();
      },
    });
    [this.producerNumber, this.name] = addon.identify(this.port);
  }

  get isInCallback(): boolean {
    return this.#callbackDepth > 0;
  }

  /** Whether a running callback has destroyed the handle. */
  get isDestroyDue(): boolean {
    return this.#isDestroyDue;
  }

  /** Call before running a caller's code. */
  enterCallbacks(): void {
    this.#callbackDepth++;
  }

  /** Call after running a caller's code. The handle may be destroyed when this returns. */
  leaveCallbacks(): void {
    if (--this.#callbackDepth === 0 && this.#isDestroyDue) this.destroy();
  }

  /** Whether this handle, or the owner of its producer, has been destroyed. */
  hasEnded(): boolean {
    return this.destroyed || (!this.isOwner && addon.isShutDown(this.port));
  }

  /** Throws for an opaque that cannot reach the thread that serves this handle's reports. */
  checkOpaque(call: string, opaque: unknown): void {
    if (!(this.reportFlags & Ticket.ToOwner) || typeof opaque === 'number' || opaque == null)
      return;
    throw wrongType(call, 'msg_opaque', 'a number or null when reports go to the owner', opaque);
  }

  log(level: LogLevel, facility: string, text: string, debugContext = ''): void {
    addon.log(this.port, level, facility, text, debugContext);
  }

  /** Whether `attend` has anything to do. It makes no native call. */
  get needsAttention(): boolean {
    return (
      this.exchange[ExchangeInt.SpentSlots] !== 0 ||
      this.sends.size !== 0 ||
      this.partitioning.waitingTopics.size !== 0
    );
  }

  /** Does the work that the core needs from this thread, in every call that waits. */
  attend(): void {
    if (this.destroyed) return;
    this.reclaimSlots();
    this.partitioning.placeWaiting();
    this.sends.admit();
  }

  /** Ends the slots of the messages that settled without a report. */
  reclaimSlots(): void {
    if (this.exchange[ExchangeInt.SpentSlots] === 0) return;
    for (const slot of addon.takeSpentSlots(this.port)) this.slots.vacate(slot);
  }

  /** Keeps the process alive while a call is awaited. The core does so for queued messages. */
  updateKeepAlive(): void {
    const isAwaited = this.waiters.size + this.sends.size > 0;
    if (this.destroyed || isAwaited === this.#isAwaited) return;
    this.#isAwaited = isAwaited;
    addon.setAwaited(this.port, isAwaited);
  }

  /** Asks the core again whether any message should keep the process alive. */
  refreshKeepAlive(): void {
    addon.setAwaited(this.port, this.#isAwaited);
  }

  /** Runs `action` once the handle is destroyed. */
  onDestroy(action: () => void): void {
    this.#destroyActions.push(action);
  }

  /** Ends the handle: now, or when the running callback returns. */
  destroy(): void {
    if (this.#isEnding) return;
    if (this.isInCallback) {
      this.#isDestroyDue = this.dispatcher.interrupted = true;
      return;
    }
    this.#isEnding = true;
    this.enterCallbacks();
    try {
      if (this.isOwner) addon.shutDown(this.port);
      this.dispatcher.discard();
    } finally {
      this.destroyed = true;
      this.leaveCallbacks();
      addon.close(this.port);
      this.slots.clear();
      this.sends.rejectAll(RD_KAFKA_RESP_ERR__DESTROY);
      this.waiters.advance();
      for (const action of this.#destroyActions) action();
    }
  }

  /** Ends the handle once its messages have settled. Rejects with a callback's first exception. */
  async flushAndDestroy(): Promise<void> {
    let failure: { error: unknown } | undefined;
    // With no limit, a flush ends early only for a callback that yields or throws.
    while (!this.hasEnded() && !isHeldByEvents(this)) {
      try {
        if ((await this.waiters.add(Infinity, flushing(this, true), undefined, true)) === 0) break;
      } catch (error) {
        failure ??= { error };
      }
    }
    this.destroy();
    if (failure) throw failure.error;
  }

  #handleWake(): void {
    this.security.attend(false);
    this.attend();
    this.waiters.advance();
    try {
      for (const watch of this.events.watchers.values()) watch();
    } finally {
      // No other wake may come for the sends that are awaited.
      this.#serveUnasked();
    }
  }

  #serveUnasked(): void {
    if (!this.pollsItself && this.slots.awaited + this.sends.size === 0) return;
    // What this serves may be what a pending call waits for.
    if (this.dispatcher.serve() > 0) this.waiters.advance();
  }
}
