// Every call that waits is written once, as a `Wait`. `Waiters` runs it, either blocking or from
// the event loop.
import { checkInt32, wrongType } from '../../base/calls/arguments';
import { addon } from '../../binding/addon';
import type { SecurityCallbacks } from '../../security/security-callbacks';
import type { HandleBase } from '../handle-base';

/** What a call waits for. */
export interface Wait<Result> {
  /** Does what can be done now. Undefined means that the call must wait for a change. */
  step(): Result | undefined;
  timedOut(): Result;
  destroyed(): Result;
  /** The signal of an `_async` call has ended the wait. */
  aborted?(): void;
}

// A blocked worker can be terminated only between native calls.
const SLICE_MS = 50;

/** Checks a timeout, where -1 means no limit and other negative numbers mean no wait. */
export function checkTimeout(call: string, timeout_ms: unknown): number {
  const timeout = checkInt32(call, 'timeout_ms', timeout_ms);
  return timeout === -1 ? Infinity : Math.max(0, timeout);
}

/** Checks the optional last argument of an `_async` call. */
export function checkSignal(call: string, signal: unknown): void {
  if (signal === undefined || signal instanceof AbortSignal) return;
  throw wrongType(call, 'signal', 'an AbortSignal', signal);
}

// One listener serves all the calls that share a signal, as a signal with many listeners is slow.
const abortActions = new WeakMap<AbortSignal, Set<() => void>>();

/** Runs `action` when the signal aborts, unless the function that it returns is called first. */
export function onAbort(signal: AbortSignal, action: () => void): () => void {
  const actions = abortActions.get(signal) ?? new Set();
  if (!abortActions.has(signal)) {
    abortActions.set(signal, actions);
    signal.addEventListener('abort', () => {
      for (const each of actions) each();
    });
  }
  actions.add(action);
  return () => actions.delete(action);
}

interface Waiter {
  readonly deadline: number;
  advance(): void;
}

/** Runs a handle's waits. The core wakes the waits of `_async` calls, also for their timeouts. */
export class Waiters {
  readonly #pending = new Set<Waiter>();
  #alarm = Infinity;
  #standingAlarm = Infinity;

  /** `doPendingWork` does the work that the core needs from this thread. */
  constructor(
    private readonly client: HandleBase,
    private readonly slots: { reclaim(): void },
    private readonly security: SecurityCallbacks,
    private readonly doPendingWork: () => void,
  ) {}

  /** Blocks the thread until the wait ends. */
  block<Result>(timeoutMs: number, wait: Wait<Result>): Result {
    const deadline = addon.now() + timeoutMs;
    for (;;) {
      this.doPendingWork();
      const result = this.#step(wait, deadline);
      if (result !== undefined) return result;
      addon.wait(this.client.port, Math.min(SLICE_MS, deadline - addon.now()));
    }
  }

  /** Starts a wait. If deferred, its first step is taken from the event loop. */
  add<Result>(
    timeoutMs: number,
    wait: Wait<Result>,
    signal?: AbortSignal,
    isDeferred = false,
  ): Promise<Result> {
    const { client } = this;
    return new Promise((resolve, reject: (reason: unknown) => void) => {
      signal?.throwIfAborted();
      let isCounted = false;
      const end = (): void => {
        forgetSignal?.();
        if (this.#pending.delete(waiter) && isCounted) client.countAwaited(-1);
      };
      const fail = (reason: unknown): void => {
        end();
        reject(reason);
      };
      const waiter: Waiter = {
        deadline: addon.now() + timeoutMs,
        advance: () => {
          try {
            const result = this.#step(wait, waiter.deadline);
            if (result === undefined) return;
            end();
            resolve(result);
          } catch (error) {
            fail(error);
          }
        },
      };
      const forgetSignal =
        signal &&
        onAbort(signal, () => {
          wait.aborted?.();
          fail(signal.reason);
        });
      this.#pending.add(waiter);
      if (isDeferred || client.isInCallback) addon.wake(client.port);
      else waiter.advance();
      if (!this.#pending.has(waiter)) return;
      this.#wakeBy(waiter.deadline);
      isCounted = true;
      client.countAwaited(1);
    });
  }

  /** Has the event loop woken at that time even if no call waits. That keeps no process alive. */
  setStandingAlarm(deadline: number): void {
    this.#standingAlarm = deadline;
    this.#wakeBy(deadline);
  }

  /** Gives each pending call a step. */
  advance(): void {
    this.#alarm = Infinity;
    if (this.#pending.size === 0) return this.#wakeBy(this.#standingAlarm);
    for (const waiter of [...this.#pending]) {
      if (this.#pending.has(waiter)) waiter.advance();
    }
    let earliest = this.#standingAlarm;
    for (const { deadline } of this.#pending) earliest = Math.min(earliest, deadline);
    this.#wakeBy(earliest);
  }

  #step<Result>(wait: Wait<Result>, deadline: number): Result | undefined {
    const { client } = this;
    this.security.serveDue(true);
    const result = client.destroyed ? undefined : wait.step();
    if (result !== undefined) {
      // Messages that settled without a report during the step must release their slots before the
      // call returns.
      if (!client.destroyed) this.slots.reclaim();
      return result;
    }
    if (client.hasEnded()) return wait.destroyed();
    return addon.now() >= deadline ? wait.timedOut() : undefined;
  }

  #wakeBy(deadline: number): void {
    if (deadline >= this.#alarm || this.client.destroyed) return;
    this.#alarm = deadline;
    addon.setAlarm(this.client.port, deadline);
  }
}
