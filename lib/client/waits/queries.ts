// Metadata and offset queries as waits. The core retries until it has an answer, and this file
// enforces the timeout.
import {
  RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN,
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__TIMED_OUT,
  RD_KAFKA_RESP_ERR__TRANSPORT,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import { addon, type QueryAnswer } from '../../binding/addon';
import type { Client } from '../client';
import type { Wait } from './waiting';

/** One question. */
export interface Query {
  readonly client: Client;
  readonly timeoutMs: number;
  /** Whether running out of time with no broker to ask is `_TRANSPORT`, not `_ALL_BROKERS_DOWN`. */
  readonly namesTransport: boolean;
  /** Passes the query to the core, and returns the query's id. */
  ask(): number;
  /** Takes a successful answer. */
  accept(answer: QueryAnswer): void;
}

/** The code of a question about offsets that ran out of time. */
export function offsetsTimedOut({ port }: Client): rd_kafka_resp_err_t {
  return addon.isAnyBrokerUp(port)
    ? RD_KAFKA_RESP_ERR__TIMED_OUT
    : RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
}

function waitOf(query: Query, id: number): Wait<rd_kafka_resp_err_t> {
  const { port } = query.client;
  return {
    step() {
      const answer = addon.takeAnswer(port, id);
      if (answer?.[0] === RD_KAFKA_RESP_ERR_NO_ERROR) query.accept(answer);
      return answer?.[0];
    },
    timedOut() {
      if (!query.namesTransport) return offsetsTimedOut(query.client);
      return addon.isWithBroker(port, id)
        ? RD_KAFKA_RESP_ERR__TIMED_OUT
        : RD_KAFKA_RESP_ERR__TRANSPORT;
    },
    destroyed: () => RD_KAFKA_RESP_ERR__DESTROY,
  };
}

function withdraw(client: Client, id: number): void {
  if (!client.destroyed) addon.withdrawQuery(client.port, id);
}

/** Runs a query, blocking the thread. */
export function queryBlocking(query: Query): rd_kafka_resp_err_t {
  const id = query.ask();
  try {
    return query.client.wait(query.timeoutMs, waitOf(query, id));
  } finally {
    withdraw(query.client, id);
  }
}

/** Runs a query while the event loop runs. */
export async function queryAsync(query: Query, signal?: AbortSignal): Promise<rd_kafka_resp_err_t> {
  signal?.throwIfAborted();
  const id = query.ask();
  try {
    return await query.client.waitAsync(query.timeoutMs, waitOf(query, id), signal);
  } finally {
    withdraw(query.client, id);
  }
}
