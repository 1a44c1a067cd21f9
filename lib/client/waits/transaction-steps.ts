// The transactional calls as waits. The core holds the transaction's state.
import { newError, type rd_kafka_error_t } from '../../base/error';
import {
  RD_KAFKA_RESP_ERR__CONFLICT,
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__PREV_IN_PROGRESS,
  RD_KAFKA_RESP_ERR__PURGE_QUEUE,
  RD_KAFKA_RESP_ERR__STATE,
  RD_KAFKA_RESP_ERR__TIMED_OUT,
} from '../../base/error-codes';
import { addon, type CommittedOffset, type TransactionAnswer } from '../../binding/addon';
import type { Client } from '../client';
import { TransactionErrorKind } from '../../binding/layout';
import { type Wait, waitBlocking } from './waiting';

/** Null for success. */
export type Outcome = rd_kafka_error_t | null;

/** One transactional call. */
export interface Step {
  readonly name: string;
  /** Whether it serves callbacks, and returns only when the reports so far are served. */
  readonly servesReports: boolean;
  /** Asks the core to begin or go on. */
  ask(): TransactionAnswer;
}

// The core answers once. If a callback then throws, the same call gives that answer again, unless
// any handle has taken a turn in between.
const untold = new WeakMap<Client, { name: string; turn: number; outcome: Outcome }>();

function outcomeOf([code, text, kind]: NonNullable<TransactionAnswer>): Outcome {
  if (code === 0) return null;
  return newError(code, text, {
    fatal: kind === TransactionErrorKind.Fatal,
    txnRequiresAbort: kind === TransactionErrorKind.RequiresAbort,
  });
}

function waitOf(client: Client, step: Step, turn: number): Wait<Outcome> {
  const { name } = step;
  const earlier = untold.get(client);
  if (earlier?.name === name && earlier.turn === turn - 1) earlier.turn = turn;
  else untold.delete(client);
  const tell = (): Outcome | undefined => {
    const outcome = untold.get(client)?.outcome;
    untold.delete(client);
    return outcome;
  };
  const tellOr = (otherwise: Outcome): Outcome =>
    untold.has(client) ? (tell() ?? null) : otherwise;
  return {
    step() {
      const answer = untold.has(client) ? null : step.ask();
      if (answer) untold.set(client, { name, turn, outcome: outcomeOf(answer) });
      if (!step.servesReports) return tell();
      const hadWaitingSends = client.sends.size > 0;
      client.dispatcher.serve();
      if (client.dispatcher.interrupted || client.destroyed) return undefined;
      // With the last waiting send gone, a commit can begin.
      if (hadWaitingSends && client.sends.size === 0) addon.wake(client.port);
      return tell();
    },
    timedOut: () =>
      tellOr(
        newError(RD_KAFKA_RESP_ERR__TIMED_OUT, `${name} timed out; call it again to resume`, {
          retriable: true,
        }),
      ),
    destroyed: () => tellOr(newError(RD_KAFKA_RESP_ERR__DESTROY)),
  };
}

function conflictOf({ name }: Step, other: string): Outcome {
  const code = other === name ? RD_KAFKA_RESP_ERR__PREV_IN_PROGRESS : RD_KAFKA_RESP_ERR__CONFLICT;
  return newError(code, `${other} is still in progress`, { retriable: other === name });
}

function endTurn(client: Client): void {
  if (!client.destroyed) addon.endTransactionTurn(client.port);
}

/** Runs a step, blocking the thread. */
export function runBlocking(client: Client, step: Step, timeoutMs: number): Outcome {
  if (step.servesReports && client.isInCallback)
    return newError(RD_KAFKA_RESP_ERR__STATE, `${step.name} cannot be called from a callback`);
  const turn = addon.takeTransactionTurn(client.port, step.name);
  if (typeof turn === 'string') return conflictOf(step, turn);
  try {
    return waitBlocking(client, timeoutMs, waitOf(client, step, turn));
  } finally {
    endTurn(client);
  }
}

/** Runs a step while the event loop goes on. */
export async function runAwaited(
  client: Client,
  step: Step,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Outcome> {
  const turn = addon.takeTransactionTurn(client.port, step.name);
  if (typeof turn === 'string') return conflictOf(step, turn);
  try {
    return await client.waiters.add(timeoutMs, waitOf(client, step, turn), signal);
  } finally {
    endTurn(client);
  }
}

/** Gets a producer id, and ends any transaction that an earlier producer left open. */
export function initStep({ port }: Client): Step {
  const name = 'rd_kafka_init_transactions';
  return { name, servesReports: false, ask: () => addon.initTransactions(port) };
}

/** Opens a transaction. It never waits. */
export function beginStep({ port }: Client): Step {
  const name = 'rd_kafka_begin_transaction';
  return { name, servesReports: false, ask: () => addon.beginTransaction(port) };
}

/** Adds a consumer's offsets to the transaction. */
export function offsetsStep({ port }: Client, member: object, offsets: CommittedOffset[]): Step {
  let isSubmitted = false;
  return {
    name: 'rd_kafka_send_offsets_to_transaction',
    servesReports: false,
    ask() {
      if (isSubmitted) return addon.offsetsSent(port);
      isSubmitted = true;
      return addon.sendOffsets(port, member, offsets);
    },
  };
}

/** Commits without lingering, once the sends that wait for room are in the transaction too. */
export function commitStep({ port, sends }: Client): Step {
  return {
    name: 'rd_kafka_commit_transaction',
    servesReports: true,
    ask() {
      const answer = addon.commitTransaction(port, sends.size > 0);
      if (!answer) addon.expedite(port);
      return answer;
    },
  };
}

/** Aborts, and fails what has not been sent. */
export function abortStep({ port, sends }: Client): Step {
  return {
    name: 'rd_kafka_abort_transaction',
    servesReports: true,
    ask() {
      const answer = addon.abortTransaction(port);
      if (!answer?.[0]) sends.rejectAll(RD_KAFKA_RESP_ERR__PURGE_QUEUE);
      return answer;
    },
  };
}
