// Values that go to the socket from the caller's own memory. See native/binding/lender.h.
import { isAllocated, type Loan, noteLoan } from '../base/messages/allocations';
import type { Bytes } from '../base/calls/arguments';
import { MessageFlag } from '../base/messages/message-flags';
import { transfer } from '../base/messages/transfer';
import { addon, type Port } from './addon';
import { Entry } from './layout';
import { shareOf } from './memory-shares';

// Bound once, as a method is slow to look up.
const { submitBorrowed } = addon;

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

  /** With `borrows`, a payload without `F_COPY` or `F_FREE` is lent too, but stays the caller's. */
  constructor(
    private readonly port: Port,
    private readonly borrows: boolean,
  ) {}

  /** In place of `addon.submit`. False if the payload cannot be lent, and so was not submitted. */
  submit(flags: number, payload: Bytes, size: number, key: Bytes, headers: Buffer | null): boolean {
    if (size <= (Entry.ContentBytesMax as number) || flags & MessageFlag.Copy) return false;
    const bytes = payload as Uint8Array;
    return flags & MessageFlag.Free
      ? this.#submitHandedOver(bytes, key, headers)
      : this.#submitBorrowed(bytes, key, headers);
  }

  // If the message is accepted, its payload is detached.
  #submitHandedOver(payload: Uint8Array, key: Bytes, headers: Buffer | null): boolean {
    if (!isAllocated(payload)) return false;
    this.collect();
    const memory = addon.submitLent(this.port, payload, key, headers, transfer);
    if (memory === undefined) return true;
    const loan = new LentMemory(this, memory);
    this.#lent.set(memory, loan);
    noteLoan(payload, loan);
    return true;
  }

  #submitBorrowed(payload: Uint8Array, key: Bytes, headers: Buffer | null): boolean {
    const share = this.borrows ? shareOf(payload) : null;
    if (share !== null) submitBorrowed(this.port, payload, key, headers, share);
    return share !== null;
  }

  /** Takes back the memory of the loans that have ended. */
  collect(): void {
    for (let memory; (memory = addon.takeBackLoan(this.port));)
      this.#lent.get(memory)?.handleReturn();
  }
}
