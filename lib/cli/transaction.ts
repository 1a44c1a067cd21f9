// With a transactional.id, all of the input is one transaction.
import * as k from '../index';
import type { Tally } from './tally';

const WAIT_FOR_TRANSACTION_TIMEOUT = -1;

/** Opens the transaction, or says why it could not. */
export async function beginTransaction(
  rk: k.rd_kafka_t,
  timeoutMs: number,
): Promise<string | undefined> {
  const error =
    (await k.rd_kafka_init_transactions_async(rk, timeoutMs)) ?? k.rd_kafka_begin_transaction(rk);
  return error ? `Cannot begin a transaction: ${k.rd_kafka_error_string(error)}` : undefined;
}

/** Commits if the input `isComplete` and all of it was delivered, and otherwise aborts. */
export async function endTransaction(
  rk: k.rd_kafka_t,
  tally: Tally,
  isComplete: boolean,
  timeoutMs: number,
): Promise<void> {
  if (!isComplete || tally.failed > 0) {
    tally.revoke('The transaction was aborted');
  } else {
    const error = await k.rd_kafka_commit_transaction_async(rk, WAIT_FOR_TRANSACTION_TIMEOUT);
    if (!error) return;
    const mustAbort = k.rd_kafka_error_txn_requires_abort(error);
    const outcome = mustAbort ? 'failed' : 'was not confirmed, and may have taken effect';
    tally.revoke(`The commit ${outcome}: ${k.rd_kafka_error_string(error)}`);
    if (!mustAbort) return;
  }
  // If this fails too, the coordinator aborts the transaction when it times out.
  await k.rd_kafka_abort_transaction_async(rk, timeoutMs);
}
