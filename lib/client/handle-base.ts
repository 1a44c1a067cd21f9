import { AsyncResource } from 'node:async_hooks';
import { type HandleState, rd_kafka_t } from '../base/handles/handle';
import type { LogLevel } from '../base/logs/log-level';
import { OTHER_RUNTIME } from '../base/other-runtime';
import { addon, type Port, type PortOptions } from '../binding/addon';
import { PendingField, Ticket } from '../binding/layout';
import type { ResolvedConf } from '../conf/resolve/resolve';

// Padded on both sides, so that the array shares no cache line with another thread's data.
const sharedArray = (): Int32Array => new Int32Array(new ArrayBuffer(384), 128, 32);

// Without a scope for each wake, Deno would carry a callback's `enterWith` into the next wake.
const inScopeOfItsOwn = (handleWake: () => void) => (): void => {
  new AsyncResource('rdkafka-shim').runInAsyncScope(handleWake);
};

/** `destroyDue`: a running callback has called destroy. `destroying`: destroy has begun. */
type Phase = 'open' | 'destroyDue' | 'destroying';

/** What every part of a handle may know: its port and conf, and where it is in its life. */
export abstract class HandleBase implements HandleState {
  /** What callbacks are given. */
  handle: rd_kafka_t = new rd_kafka_t(this);
  port!: Port;
  /** Identifies the native producer within the process. */
  producerNumber = 0;
  name = '';
  destroyed = false;
  /** Whether the last serving of events was cut short by `rd_kafka_yield` or a destroy. */
  interrupted = false;
  readonly hasSpool: boolean;
  readonly #pending = sharedArray();
  readonly #destroyActions: (() => void)[] = [];
  #callbackDepth = 0;
  #phase: Phase = 'open';
  #awaitedCalls = 0;

  /** `reportFlags` are the `Ticket` flags of its messages. */
  constructor(
    readonly conf: ResolvedConf,
    readonly isOwner: boolean,
    readonly reportFlags: number,
  ) {
    this.hasSpool = conf.settings['queue.spool.directory'] !== '';
  }

  abstract flushAndDestroy(): Promise<void>;
  /** Sends the messages that are left, for up to `queue.drain.timeout.ms`. */
  protected abstract drain(): void;
  /** Settles promises and serves log lines, while the port is still open. */
  protected abstract discardEvents(): void;
  /** Ends every call and send that still waits, once the port is closed. */
  protected abstract failWaiting(): void;

  /** Opens the port, and gives the ring's control. */
  protected connect(
    open: (options: PortOptions) => Port,
    noticeKinds: number,
    handleWake: () => void,
  ): Int32Array {
    const onWake = OTHER_RUNTIME === 'deno' ? inScopeOfItsOwn(handleWake) : handleWake;
    const ringControl = sharedArray();
    this.port = open({ pending: this.#pending, ringControl, noticeKinds, onWake });
    [this.producerNumber, this.name] = addon.identify(this.port);
    return ringControl;
  }

  /** How many events wait in the core. It makes no native call. */
  get eventCount(): number {
    return this.#pending[PendingField.Events];
  }

  /** Whether messages have settled without a report, and left slots to vacate. */
  get hasSpentSlots(): boolean {
    return this.#pending[PendingField.SpentSlots] !== 0;
  }

  get isInCallback(): boolean {
    return this.#callbackDepth > 0;
  }

  /** Whether the handle has a report callback, or report events, of its own. */
  get hasOwnReports(): boolean {
    return this.reportFlags !== 0 && (this.reportFlags & Ticket.ToOwner) === 0;
  }

  /** Whether a running callback has destroyed the handle. */
  get isDestroyDue(): boolean {
    return this.#phase === 'destroyDue';
  }

  /** Call before running a caller's code. */
  enterCallbacks(): void {
    this.#callbackDepth++;
  }

  /** Call after running a caller's code. The handle may be destroyed when this returns. */
  leaveCallbacks(): void {
    if (--this.#callbackDepth === 0 && this.isDestroyDue) this.destroy();
  }

  /** Runs `work` as if no callback were running. Only for when such a callback will never return. */
  outsideCallbacks(work: () => void): void {
    const depth = this.#callbackDepth;
    this.#callbackDepth = 0;
    try {
      work();
    } finally {
      this.#callbackDepth = depth;
    }
  }

  /** Whether this handle, or the owner of its producer, has been destroyed. */
  hasEnded(): boolean {
    return this.destroyed || (!this.isOwner && addon.isShutDown(this.port));
  }

  log(level: LogLevel, facility: string, text: string, debugContext = ''): void {
    addon.log(this.port, level, facility, text, debugContext);
  }

  /**
   * The process stays alive while a call is awaited. The port does the same for queued messages.
   */
  countAwaited(change: number): void {
    const wasAwaited = this.#awaitedCalls > 0;
    this.#awaitedCalls += change;
    if (!this.destroyed && this.#awaitedCalls > 0 !== wasAwaited) this.refreshKeepAlive();
  }

  /** Asks the core again whether any message should keep the process alive. */
  refreshKeepAlive(): void {
    addon.setAwaited(this.port, this.#awaitedCalls > 0);
  }

  /** Runs `action` once the handle is destroyed. */
  onDestroy(action: () => void): void {
    this.#destroyActions.push(action);
  }

  /** Ends the handle: now, or when the running callback returns. */
  destroy(): void {
    if (this.#phase === 'destroying') return;
    if (this.isInCallback) {
      this.#phase = 'destroyDue';
      this.interrupted = true;
      return;
    }
    this.#phase = 'destroying';
    try {
      this.drain();
    } finally {
      this.#close();
    }
  }

  #close(): void {
    this.enterCallbacks();
    try {
      if (this.isOwner) addon.shutDown(this.port);
      this.discardEvents();
    } finally {
      this.destroyed = true;
      this.leaveCallbacks();
      addon.close(this.port);
      this.failWaiting();
      for (const action of this.#destroyActions) action();
    }
  }
}
