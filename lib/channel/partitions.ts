// Asking the cluster for a topic's partitions.
import { setTimeout as sleep } from 'node:timers/promises';
import * as k from '../index';
import type { Channel } from './channel';
import { type Failure, refusal } from './failure';

/** A topic's partitions, of which there is at least one, or the reason why they are not known. */
export type Lookup =
  | { readonly partitions: readonly k.rd_kafka_metadata_partition_t[]; readonly failure?: never }
  | { readonly failure: Failure; readonly isAnswered: boolean };

const RETRY_MS = 100;
const UNKNOWN_TOPIC = k.RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;

// The errors of a topic that is being created, and of a cluster that is out of reach.
const TEMPORARY: readonly number[] = [
  UNKNOWN_TOPIC,
  k.RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
  k.RD_KAFKA_RESP_ERR__TRANSPORT,
  k.RD_KAFKA_RESP_ERR__TIMED_OUT,
];

function lookupOf(
  rkt: k.rd_kafka_topic_t,
  requestError: k.rd_kafka_resp_err_t,
  metadata: k.rd_kafka_metadata_t | null | undefined,
): Lookup {
  const found = metadata?.topics.at(0);
  if (found?.err === 0 && found.partition_cnt > 0) return { partitions: found.partitions };
  const code = requestError || found?.err || k.RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
  const name = k.rd_kafka_topic_name(rkt);
  const text = `The partitions of "${name}" are not known: ${k.rd_kafka_err2str(code)}`;
  return { failure: refusal(code, text), isAnswered: requestError === 0 };
}

/** Asks once. */
export async function lookUpPartitions(
  { rk }: Channel,
  rkt: k.rd_kafka_topic_t,
  timeoutMs: number,
): Promise<Lookup> {
  const answer = k.cell<k.rd_kafka_metadata_t>();
  const error = await k.rd_kafka_metadata_async(rk, 0, rkt, answer, timeoutMs);
  return lookupOf(rkt, error, answer.value);
}

/** Asks once, and blocks the thread. For a process that is exiting. */
export function lookUpPartitionsSync(
  { rk }: Channel,
  rkt: k.rd_kafka_topic_t,
  timeoutMs: number,
): Lookup {
  const answer = k.cell<k.rd_kafka_metadata_t>();
  const error = k.rd_kafka_metadata(rk, 0, rkt, answer, timeoutMs);
  return lookupOf(rkt, error, answer.value);
}

/** Asks until the count is known, the error is a lasting one, or the time runs out. */
export async function countPartitions(
  channel: Channel,
  topic: string,
  timeoutMs: number,
): Promise<number | Failure> {
  const start = performance.now();
  const elapsed = () => Math.floor(performance.now() - start);
  const missingMsMax = Number(channel.property('topic.metadata.propagation.max.ms'));
  while (!channel.isClosed) {
    const leftMs = Math.max(0, timeoutMs - elapsed());
    const rkt = k.rd_kafka_topic_new(channel.rk, topic, null);
    if (rkt === null) return refusal(k.rd_kafka_last_error());
    const lookup = await lookUpPartitions(channel, rkt, leftMs);
    k.rd_kafka_topic_destroy(rkt);
    if (!lookup.failure) return lookup.partitions.length;
    const { code } = lookup.failure;
    if (!TEMPORARY.includes(code) || (code === UNKNOWN_TOPIC && elapsed() >= missingMsMax))
      return lookup.failure;
    if (elapsed() + RETRY_MS >= timeoutMs)
      return { ...lookup.failure, code: k.RD_KAFKA_RESP_ERR__TIMED_OUT };
    await sleep(RETRY_MS);
  }
  return refusal(k.RD_KAFKA_RESP_ERR__DESTROY, 'The producer is closed');
}
