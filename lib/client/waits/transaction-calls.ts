// The transactional calls as waits. Their rules are the core's.
import { newError, type rd_kafka_error_t } from '../../base/errors/error';
import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__PURGE_QUEUE,
  RD_KAFKA_RESP_ERR__STATE,
  RD_KAFKA_RESP_ERR__TIMED_OUT,
} from '../../base/errors/error-codes';
import { addon, type CommittedOffset, type TransactionAnswer } from '../../binding/addon';
import { TransactionCall, TransactionErrorKind } from '../../binding/layout';
import type { Client } from '../client';
import type { Wait } from './waiting';

/** Null for success. */
export type Outcome = rd_kafka_error_t | null;

/** One transactional call, with a consumer's offsets if it sends those. */
export type Call = readonly [kind: TransactionCall, member?: object, offsets?: CommittedOffset[]];

// A commit and an abort return only when the reports so far are served.
function servesReports([kind]: Call): boolean {
  return kind === TransactionCall.Commit || kind === TransactionCall.Abort;
}

function outcomeOf([code, text, kind]: NonNullable<TransactionAnswer>): Outcome {
  if (code === 0) return null;
  return newError(code, text, {
    fatal: kind === TransactionErrorKind.Fatal,
    retriable: kind === TransactionErrorKind.Retriable,
    txnRequiresAbort: kind === TransactionErrorKind.RequiresAbort,
  });
}

class TransactionWait implements Wait<Outcome> {
  #answer: TransactionAnswer = null;
  #wasReturned = false;

  constructor(
    private readonly client: Client,
    private readonly name: string,
    private readonly call: Call,
  ) {}

  step(): Outcome | undefined {
    const { client, call } = this;
    if (!this.#answer) {
      this.#answer = addon.askTransactionCall(client.port);
      if (call[0] === TransactionCall.Abort && !this.#answer?.[0])
        client.failWaitingSends(RD_KAFKA_RESP_ERR__PURGE_QUEUE);
    }
    if (servesReports(call)) {
      client.serve();
      if (client.interrupted || client.destroyed) return undefined;
    }
    return this.#answerOr(undefined);
  }

  timedOut(): Outcome {
    const cause = addon.transactionTimeoutCause(this.client.port);
    const text = `${this.name} timed out${cause && ` (${cause})`}; call it again to resume`;
    return this.#answerOr(newError(RD_KAFKA_RESP_ERR__TIMED_OUT, text, { retriable: true }));
  }

  destroyed(): Outcome {
    return this.#answerOr(newError(RD_KAFKA_RESP_ERR__DESTROY));
  }

  end(): void {
    if (!this.client.destroyed) addon.endTransactionCall(this.client.port, this.#wasReturned);
  }

  #answerOr<Otherwise>(otherwise: Otherwise): Outcome | Otherwise {
    if (!this.#answer) return otherwise;
    this.#wasReturned = true;
    return outcomeOf(this.#answer);
  }
}

/** Makes a call, blocking the thread. */
export function runBlocking(client: Client, name: string, call: Call, timeoutMs: number): Outcome {
  if (servesReports(call) && client.isInCallback)
    return newError(RD_KAFKA_RESP_ERR__STATE, `${name} cannot be called from a callback`);
  const conflict = addon.startTransactionCall(client.port, ...call);
  if (conflict) return outcomeOf(conflict);
  const wait = new TransactionWait(client, name, call);
  try {
    return client.wait(timeoutMs, wait);
  } finally {
    wait.end();
  }
}

/** Makes a call while the event loop goes on. */
export async function runAwaited(
  client: Client,
  name: string,
  call: Call,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Outcome> {
  const conflict = addon.startTransactionCall(client.port, ...call);
  if (conflict) return outcomeOf(conflict);
  const wait = new TransactionWait(client, name, call);
  try {
    return await client.waitAsync(timeoutMs, wait, signal);
  } finally {
    wait.end();
  }
}
