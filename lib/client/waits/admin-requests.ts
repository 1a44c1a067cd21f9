import { RD_KAFKA_RESP_ERR__DESTROY } from '../../base/errors/error-codes';
import { adminAddon, type AdminAnswer } from '../../binding/admin';
import type { HandleBase } from '../handle-base';

/** What a request gets if its producer is destroyed first. */
export const DESTROYED: AdminAnswer = [
  RD_KAFKA_RESP_ERR__DESTROY,
  'The producer was destroyed, and the request may have been carried out',
  [],
];

/** A handle's admin requests that have no answer yet. They keep the process alive. */
export class AdminRequests {
  readonly #receivers = new Map<number, (answer: AdminAnswer) => void>();

  constructor(private readonly client: HandleBase) {}

  /** `receive` runs in a later `collect`, and must not run a caller's code. */
  add(id: number, receive: (answer: AdminAnswer) => void): void {
    this.#receivers.set(id, receive);
    this.client.countAwaited(1);
  }

  /** Cancels a request, unless it has been answered. */
  withdraw(id: number): void {
    if (this.#remove(id) && !this.client.destroyed) adminAddon.withdrawAdmin(this.client.port, id);
  }

  /** Hands over the answers that have come. */
  collect(): void {
    if (this.#receivers.size === 0) return;
    const hasEnded = this.client.hasEnded();
    for (const [id, ...answer] of adminAddon.takeAdminResults(this.client.port))
      this.#answer(id, answer);
    if (hasEnded) for (const id of this.#receivers.keys()) this.#answer(id, DESTROYED);
  }

  #answer(id: number, answer: AdminAnswer): void {
    this.#receivers.get(id)?.(answer);
    this.#remove(id);
  }

  #remove(id: number): boolean {
    const wasOpen = this.#receivers.delete(id);
    if (wasOpen) this.client.countAwaited(-1);
    return wasOpen;
  }
}
