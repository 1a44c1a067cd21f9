// Sends a handle's remaining messages when the handle is destroyed, or when its thread exits.
import { inspect } from 'node:util';
import { nodeWorkerThreads } from '../base/builtins';
import { LogLevel } from '../base/logs/log-level';
import { addon } from '../binding/addon';
import type { HandleBase } from './handle-base';
import type { Outbox } from './send/outbox';
import { onThreadExit } from './thread-exit';
import type { Wait } from './waits/waiting';

interface Host extends HandleBase {
  wait<Result>(timeoutMs: number, wait: Wait<Result>): Result;
  serveLogs(): void;
}

// How long one handle waits before the next has its turn to run partitioners and fetch tokens.
const TURN_MS = 5;

const openDrains = new Set<Drain>();
let stopWatchingForExit: (() => void) | undefined;

function drainAtExit(): void {
  if (nodeWorkerThreads().isMainThread) addon.beginProcessExit();
  Drain.runTogether([...openDrains]);
}

/** One handle's drain. It runs no report callback: reports stay in the core. */
export class Drain {
  readonly #beforeDrain = new Set<() => void>();
  #deadline = 0;

  constructor(
    private readonly client: Host,
    private readonly outbox: Outbox,
  ) {
    // Loaded now, since a sandbox such as jest's refuses to load a module once its tests have ended.
    nodeWorkerThreads();
    if (openDrains.size === 0) stopWatchingForExit = onThreadExit(drainAtExit);
    openDrains.add(this);
    client.onDestroy(() => {
      openDrains.delete(this);
      if (openDrains.size === 0) stopWatchingForExit?.();
    });
  }

  /** Blocks until each drain is over. The drains run together, so their timeouts do not add up. */
  static runTogether(drains: Drain[]): void {
    // Messages are collected first, and owners begin last, as an owner's drain refuses the messages
    // of handles that are not draining yet.
    for (const drain of drains) drain.#collectMessages();
    for (const drain of drains) if (!drain.client.isOwner) drain.#begin();
    for (const drain of drains) if (drain.client.isOwner) drain.#begin();
    let running = drains;
    while (running.length > 0) running = running.filter((drain) => !drain.#takeTurn());
    for (const drain of drains) drain.#finish();
  }

  /** Runs `action` before each drain, until the function that it returns is called. */
  before(action: () => void): () => void {
    const entry = (): void => {
      action();
    };
    this.#beforeDrain.add(entry);
    return () => void this.#beforeDrain.delete(entry);
  }

  #collectMessages(): void {
    const { client } = this;
    for (const action of [...this.#beforeDrain]) {
      this.#runLoggingExceptions(() => {
        client.enterCallbacks();
        try {
          action();
        } finally {
          client.leaveCallbacks();
        }
      });
    }
  }

  #begin(): void {
    const { client } = this;
    if (client.destroyed) return;
    this.#deadline = addon.now() + client.conf.settings['queue.drain.timeout.ms'];
    const takesMore = addon.beginDrain(client.port);
    if (takesMore || client.hasSpool) {
      this.#runLoggingExceptions(() => {
        this.outbox.waiting.admit();
      });
    }
  }

  // True once the drain is over.
  #takeTurn(): boolean {
    const { client } = this;
    if (this.#isOver() || addon.now() >= this.#deadline) return true;
    this.#runLoggingExceptions(() => {
      client.wait(TURN_MS, {
        step: () => {
          // A partitioner may just have placed more messages.
          addon.expedite(client.port);
          return this.#isOver() ? null : undefined;
        },
        timedOut: () => null,
        destroyed: () => null,
      });
    });
    return false;
  }

  // An attached handle's messages outlive the handle, once its partitioner has placed them.
  #isOver(): boolean {
    const { client } = this;
    if (client.destroyed || addon.isDrained(client.port)) return true;
    return !client.isOwner && !this.outbox.hasUnplacedMessages;
  }

  #finish(): void {
    const { client } = this;
    if (client.isOwner && !client.destroyed) addon.giveUp(client.port);
    this.#runLoggingExceptions(() => {
      client.serveLogs();
    });
  }

  // A callback's exception is only logged, so that the other messages are still drained.
  #runLoggingExceptions(work: () => void): void {
    const { client } = this;
    if (client.destroyed) return;
    try {
      // The process may be exiting from within a callback, which will never return.
      client.outsideCallbacks(work);
    } catch (error) {
      this.#logException(error);
    }
  }

  #logException(error: unknown): void {
    if (this.client.destroyed) return;
    this.client.log(LogLevel.Error, 'TERMINATE', `A callback threw ${inspect(error)}`);
  }
}
