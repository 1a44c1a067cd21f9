import { usedAfterDestroy } from '../base/calls/arguments';
import type { LogCallback } from '../base/callbacks/callbacks';
import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__TIMED_OUT,
  type rd_kafka_resp_err_t,
} from '../base/errors/error-codes';
import { EventType } from '../base/handles/event-handle';
import { rd_kafka_t } from '../base/handles/handle';
import { rd_kafka_topic_t } from '../base/handles/topic-handle';
import { addon, type Notice, type Port, type PortOptions } from '../binding/addon';
import { NoticeKind, Ticket } from '../binding/layout';
import { Loans } from '../binding/loans';
import { Ring } from '../binding/ring';
import { enablesEvent, type ResolvedConf } from '../conf/resolve/resolve';
import { SecurityCallbacks } from '../security/security-callbacks';
import { Drain } from './drain';
import { HandleBase } from './handle-base';
import type { HandleChains } from './interceptors/handle-chains';
import { Interception } from './interceptors/interception';
import { Adoption, type AdoptionSetup } from './parts/adoption';
import { Dispatcher } from './reports/dispatcher';
import { EventQueue } from './reports/event-queue';
import { queuesLogs, serveNotice, wantedNoticeKinds } from './reports/notices';
import { Outbox } from './send/outbox';
import type { Kept, Outgoing } from './send/outgoing';
import { Tickets } from './send/tickets';
import { Slots } from './slots';
import { type Topic, Topics } from './topics';
import { AdminRequests } from './waits/admin-requests';
import { flushing } from './waits/flush';
import { SpoolSyncs } from './waits/spool-syncs';
import { type Wait, Waiters } from './waits/waiting';

/** The `Ticket` flags for the reports that a conf wants. */
export function reportFlagsOf(conf: ResolvedConf): number {
  const { dr_cb, dr_msg_cb } = conf.callbacks;
  if (!dr_cb && !dr_msg_cb && !enablesEvent(conf, EventType.Report)) return 0;
  if (conf.settings['delivery.report.only.error']) return Ticket.ReportFailure;
  const contents = conf.settings['delivery.report.contents'] ? 0 : Ticket.NoContents;
  return Ticket.ReportFailure | Ticket.ReportSuccess | contents;
}

/** What stands behind an `rd_kafka_t`: one thread's use of a native producer. */
export class Client extends HandleBase {
  readonly topics: Topics<Client> = new Topics<Client>(this);
  readonly events: EventQueue;
  readonly ring: Ring<Kept>;
  readonly adminRequests = new AdminRequests(this);
  /** Null without a spool. */
  readonly spoolSyncs: SpoolSyncs | null;
  /** The conf's `log_cb`, until `rd_kafka_set_logger` replaces it. */
  logger: LogCallback | null;
  pollsItself = false;
  interception: Interception | null = null;
  readonly #slots = new Slots(this);
  readonly #security: SecurityCallbacks;
  readonly #dispatcher: Dispatcher;
  readonly #waiters: Waiters;
  readonly #tickets: Tickets;
  readonly #outbox: Outbox;
  readonly #drain: Drain;
  #adoption: Adoption | null = null;

  /** `open` makes the port, or throws. */
  constructor(
    conf: ResolvedConf,
    isOwner: boolean,
    reportFlags: number,
    open: (options: PortOptions) => Port,
  ) {
    super(conf, isOwner, reportFlags);
    this.events = new EventQueue(conf.saslQueue);
    this.logger = conf.callbacks.log_cb ?? null;
    const security = (this.#security = new SecurityCallbacks(this, conf, isOwner));
    const noticeKinds = wantedNoticeKinds(conf) | security.noticeKinds;
    const ringControl = this.connect(open, noticeKinds, this.#handleWake.bind(this));
    this.#dispatcher = new Dispatcher(this, this.#slots, this.serveNotice.bind(this));
    this.#waiters = new Waiters(this, this.#slots, security, this.#doPendingWork.bind(this));
    const zeroCopy = conf.settings['enable.zero.copy'];
    const loans = zeroCopy === 'false' ? null : new Loans(this.port, zeroCopy === 'borrow');
    this.#tickets = new Tickets(this, this.#slots, loans !== null);
    this.ring = new Ring(this.port, ringControl, conf.settings, this.#tickets, loans);
    this.#outbox = new Outbox(this, this.#slots, this.ring);
    this.#drain = new Drain(this, this.#outbox);
    this.spoolSyncs = this.hasSpool ? new SpoolSyncs(this, this.#outbox.waiting) : null;
  }

  /** Queues a message, or returns why not. An awaited send waits for room until `signal` aborts. */
  send(message: Outgoing, signal?: AbortSignal): rd_kafka_resp_err_t {
    if (message.awaiter !== null) this.prepareToAwait();
    if (this.interception !== null) return this.interception.send(message, signal);
    return this.#outbox.send(message, signal);
  }

  /** Call before an awaited message goes to `ring`. */
  prepareToAwait(): void {
    // Events that came while nothing was awaited are still unserved, and a token refresh may be among them.
    if (this.#awaitedReports === 0 && this.#dispatcher.hasWork) addon.wake(this.port);
  }

  /**
   * Whether a message may go to `ring` in place of `send`. If the ring then finds
   * the queue full, `send` must still take the message.
   */
  isClearFor(topic: Topic, flags: number): boolean {
    return this.interception === null && this.#outbox.isClearFor(topic, flags);
  }

  /** Puts interceptors on the path of every message from now on. */
  intercept(chains: HandleChains): void {
    this.interception = new Interception(this, chains, this.#outbox, this.#slots);
  }

  /** From now on, also sends what other producers leave in the spool's directory. */
  adoptParts(setup: AdoptionSetup): void {
    this.#adoption = new Adoption(this, setup);
    this.#waiters.setStandingAlarm(this.#adoption.scanAt);
  }

  addBroker(host: string, tcpPort: number): void {
    addon.addBroker(this.port, host, tcpPort);
    this.#adoption?.addBroker(host, tcpPort);
  }

  /** How many awaited sends wait for room. */
  get waitingSends(): number {
    return this.#outbox.waiting.size;
  }

  /** Resolves once every send that waits for room now has been queued or has failed. */
  whenSendsQueued(): Promise<void> {
    return this.#outbox.waiting.whenPassed();
  }

  failWaitingSends(code: rd_kafka_resp_err_t): void {
    this.#outbox.waiting.rejectAll(code);
  }

  /** Throws for an opaque that cannot reach the thread that serves this handle's reports. */
  checkOpaque(call: string, opaque: unknown): void {
    this.#tickets.checkOpaque(call, opaque);
  }

  /** Whether a poll would find nothing to do. Without a spool, it makes no native call. */
  get isIdle(): boolean {
    if (this.#dispatcher.hasWork || this.hasSpentSlots || this.#outbox.hasWaitingMessages)
      return false;
    return this.#adoption === null || this.#adoption.isIdle;
  }

  /** Serves the events that are ready now, and counts those that are not log lines. */
  serve(): number {
    if (this.isInCallback) return 0;
    this.interrupted = false;
    const count = this.#serveOwn();
    return this.#adoption === null ? count : count + this.#adoption.serve();
  }

  /** Runs a notice's callback, or makes the notice an event. */
  serveNotice(notice: Notice): void {
    serveNotice(this, this.#security, notice);
  }

  #serveOwn(): number {
    if (this.destroyed || !this.#dispatcher.hasWork) return 0;
    try {
      return this.#dispatcher.serve();
    } finally {
      this.#outbox.waiting.admit();
    }
  }

  /** Runs `log_cb` for the lines that wait, unless `log.queue` leaves them to a poll. */
  serveLogs(): void {
    if (this.logger === null || this.isInCallback || this.destroyed || queuesLogs(this.conf))
      return;
    this.#dispatcher.serveLogs();
  }

  /** Runs `action` before the handle drains, until the function that it returns is called. */
  beforeDrain(action: () => void): () => void {
    return this.#drain.before(action);
  }

  /** Gives back the room of the messages whose callbacks have returned. True if there was any. */
  releaseServed(): boolean {
    return this.#dispatcher.releaseServed();
  }

  /** Events that have left the core and are not fully served. */
  get unfinishedEvents(): number {
    return this.#dispatcher.unfinished;
  }

  /** Whether only `rd_kafka_event_destroy` can empty the queue, which a blocked thread cannot call. */
  needsEventsDestroyed(): boolean {
    if (this.events.messagesInEvents === 0) return false;
    const [unsettled, unserved] = addon.counts(this.port);
    return unsettled === 0 && unserved === this.events.messagesInEvents;
  }

  /** Blocks the thread until the wait ends. */
  wait<Result>(timeoutMs: number, wait: Wait<Result>): Result {
    return this.#waiters.block(timeoutMs, wait);
  }

  /** Waits while the event loop runs. If deferred, the first step is taken from there. */
  waitAsync<Result>(
    timeoutMs: number,
    wait: Wait<Result>,
    signal?: AbortSignal,
    isDeferred = false,
  ): Promise<Result> {
    return this.#waiters.add(timeoutMs, wait, signal, isDeferred);
  }

  /** Ends the handle once its messages have settled. Rejects with a callback's first exception. */
  async flushAndDestroy(): Promise<void> {
    let failure: { error: unknown } | undefined;
    // Messages in a spool have no timeout, and can be left there once none settles for a while.
    const limitMs = this.hasSpool ? this.conf.settings['socket.timeout.ms'] : Infinity;
    // Otherwise a flush ends early only for a callback that yields or throws.
    while (!this.hasEnded() && !this.needsEventsDestroyed()) {
      try {
        const [startedAt, [unsettled]] = [addon.now(), addon.counts(this.port)];
        const code = await this.waitAsync(limitMs, flushing(this, true, limitMs), undefined, true);
        if (code !== RD_KAFKA_RESP_ERR__TIMED_OUT || this.hasEnded()) break;
        if (addon.now() - startedAt >= limitMs && addon.counts(this.port)[0] >= unsettled) break;
      } catch (error) {
        failure ??= { error };
      }
    }
    this.destroy();
    if (failure) throw failure.error;
  }

  /** Starts what fetches tokens by itself. Throws a `Refusal`. */
  startSecurity(): void {
    this.#security.start();
  }

  /** Makes the token refresh run from the event loop too. */
  refreshTokensInBackground(): void {
    this.#security.refreshesInBackground = true;
    addon.wake(this.port);
  }

  postTokenRefresh(): void {
    this.events.pushNotice(EventType.TokenRefresh, [NoticeKind.TokenRefresh, 0, '', '', -1], true);
  }

  protected drain(): void {
    this.#adoption?.stop();
    Drain.runTogether([this.#drain]);
  }

  protected discardEvents(): void {
    this.spoolSyncs?.noteEnd();
    this.#dispatcher.discard();
    if (!this.isOwner) this.topics.closeAll();
  }

  protected failWaiting(): void {
    this.#slots.clear();
    this.failWaitingSends(RD_KAFKA_RESP_ERR__DESTROY);
    this.#waiters.advance();
  }

  // How many reports must be served without a poll.
  get #awaitedReports(): number {
    return this.#slots.awaited - (this.interception?.leftToPolls ?? 0);
  }

  // The work that the core needs from this thread, in every call that waits.
  #doPendingWork(): void {
    if (this.destroyed) return;
    this.#slots.reclaim();
    this.adminRequests.collect();
    this.#outbox.advance();
    if (this.#adoption === null) return;
    this.#adoption.advance();
    this.#waiters.setStandingAlarm(this.#adoption.scanAt);
  }

  #handleWake(): void {
    // Adopted parts need a token although the program may have no reason to poll.
    this.#security.serveDue(this.#adoption?.isBusy ?? false);
    this.#doPendingWork();
    this.#waiters.advance();
    try {
      for (const watch of this.events.watchers.values()) watch();
    } finally {
      // Also after an exception, as this may be the last wake that an awaited send gets.
      const isServed = this.pollsItself || this.#awaitedReports + this.waitingSends > 0;
      // A pending poll or flush may be waiting for these events to be served.
      if (isServed && this.serve() > 0) this.#waiters.advance();
      this.serveLogs();
    }
  }
}

/** Checks a handle argument, which must not have been destroyed. */
export function clientOf(call: string, rk: unknown): Client {
  const client = rd_kafka_t.unwrap(call, rk) as Client;
  if (client.destroyed) throw usedAfterDestroy(call, 'rk');
  return client;
}

/** Checks a topic argument. As in C, a report's topic is usable during its callback. */
export function topicOf(call: string, rkt: unknown): Topic<Client> {
  const topic = rd_kafka_topic_t.unwrap(call, rkt) as Topic<Client>;
  if (topic.client.destroyed) throw usedAfterDestroy(call, "rkt's producer");
  if (topic.isDestroyed && !topic.client.isInCallback) throw usedAfterDestroy(call, 'rkt');
  return topic;
}
