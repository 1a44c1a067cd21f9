import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__STATE,
  RD_KAFKA_RESP_ERR__TIMED_OUT,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import { addon } from '../../binding/addon';
import type { RoomMaker, SendQueue, SendWatch } from '../send/send-queue';
import type { Wait } from './waiting';

type Code = rd_kafka_resp_err_t;

interface Host extends RoomMaker {
  waitAsync(
    timeoutMs: number,
    wait: Wait<Code>,
    signal: AbortSignal | undefined,
    isDeferred: boolean,
  ): Promise<Code>;
}

/** A handle's waits for its spool to be synced, each after the sends that wait for room. */
export class SpoolSyncs {
  // By timeout, the waits that have not asked for their sync yet, which later calls can join.
  readonly #joinable = new Map<number, Promise<Code>>();
  #wasSyncedAtEnd = false;

  constructor(
    private readonly client: Host,
    private readonly sends: SendQueue,
  ) {}

  block(timeoutMs: number): Code {
    const { client } = this;
    const watch = this.sends.watch();
    // The sends may need reports to be served, which a callback cannot do.
    if (watch && client.isInCallback) return RD_KAFKA_RESP_ERR__STATE;
    const syncing = this.#syncing(watch);
    return client.wait(timeoutMs, {
      ...syncing,
      step() {
        if (watch && watch() === undefined) {
          client.serve();
          if (client.destroyed) return undefined;
          if (client.needsEventsDestroyed()) return RD_KAFKA_RESP_ERR__TIMED_OUT;
        }
        return syncing.step();
      },
    });
  }

  /** The sync is asked for from the event loop, so that it covers every caller of this turn. */
  wait(timeoutMs: number, signal?: AbortSignal): Promise<Code> {
    const watch = this.sends.watch();
    if (watch ?? signal)
      return this.client.waitAsync(timeoutMs, this.#syncing(watch), signal, true);
    let shared = this.#joinable.get(timeoutMs);
    if (!shared) {
      shared = this.client
        .waitAsync(timeoutMs, this.#syncing(null), undefined, true)
        .catch((error: unknown) => {
          // A token callback can throw before the first step.
          this.#joinable.clear();
          throw error;
        });
      this.#joinable.set(timeoutMs, shared);
    }
    return shared;
  }

  /** Call before the port closes. An owner has synced by then, which its pending waits report. */
  noteEnd(): void {
    const { port } = this.client;
    this.#wasSyncedAtEnd = addon.syncResult(port, addon.requestSync(port)) === 0;
  }

  #syncing(watch: SendWatch | null): Wait<Code> {
    const { port } = this.client;
    const resultOfSends = (): Code | undefined => (watch ? watch() : 0);
    let sync: number | undefined;
    return {
      step: () => {
        if (sync === undefined) {
          const code = resultOfSends();
          if (code !== 0) return code;
          this.#joinable.clear();
          sync = addon.requestSync(port);
        }
        return addon.syncResult(port, sync);
      },
      timedOut: () => RD_KAFKA_RESP_ERR__TIMED_OUT,
      destroyed: () =>
        this.#wasSyncedAtEnd && resultOfSends() === 0 ? 0 : RD_KAFKA_RESP_ERR__DESTROY,
    };
  }
}
