// Values that go to the socket from the caller's own memory. See native/binding/lender.h.
import { isAllocated, type Loan, noteLoan } from '../base/messages/allocations';
import type { Bytes } from '../base/calls/arguments';
import { MessageFlag } from '../base/messages/message-flags';
import { transfer } from '../base/messages/transfer';
import { addon, type Port } from './addon';
import { Entry } from './layout';

/** One lent value. No caller's code can reach the memory while the core may read it. */
class LentMemory implements Loan {
  #isBack = false;
  #isWanted = true;

  constructor(
    private readonly loans: Loans,
    private readonly memory: ArrayBuffer,
  ) {}

  reclaim(): ArrayBuffer {
    this.loans.collect();
    if (this.#isBack) return this.memory;
    // A request that timed out or was purged can still be on its way to the socket.
    const copy = this.memory.slice(0);
    this.abandon();
    return copy;
  }

  abandon(): void {
    this.#isWanted = false;
    if (this.#isBack) addon.freeMemory(this.memory);
    else this.loans.collect();
  }

  handleReturn(): void {
    this.#isBack = true;
    if (!this.#isWanted) addon.freeMemory(this.memory);
  }
}

/** One handle's loans to the core. */
export class Loans {
  readonly #lent = new WeakMap<ArrayBuffer, LentMemory>();

  constructor(private readonly port: Port) {}

  /** Whether a message's payload is handed over, and large enough to lend. */
  covers(flags: number, payload: Bytes, size: number): payload is Uint8Array {
    const isLarge = size > (Entry.ContentBytesMax as number);
    return isLarge && (flags & MessageFlag.Free) !== 0 && isAllocated(payload as Uint8Array);
  }

  /** In place of `addon.submit`. If the message is accepted, its payload is detached. */
  submit(payload: Uint8Array, key: Bytes, headers: Buffer | null): void {
    this.collect();
    const memory = addon.submitLent(this.port, payload, key, headers, transfer);
    if (memory === undefined) return;
    const loan = new LentMemory(this, memory);
    this.#lent.set(memory, loan);
    noteLoan(payload, loan);
  }

  /** Takes back the memory of the loans that have ended. */
  collect(): void {
    for (let memory; (memory = addon.takeBackLoan(this.port));)
      this.#lent.get(memory)?.handleReturn();
  }
}
