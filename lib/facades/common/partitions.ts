import { setTimeout as sleep } from 'node:timers/promises';
import * as k from '../../index';
import type { Channel } from './channel';
import { readProperty } from './conf';
import { type Failure, refusal } from './errors';

const RETRY_MS = 100;
const UNKNOWN = k.RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;

// What a topic that is being created, or a cluster that is out of reach, answers.
const PASSING: readonly number[] = [
  UNKNOWN,
  k.RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
  k.RD_KAFKA_RESP_ERR__TRANSPORT,
  k.RD_KAFKA_RESP_ERR__TIMED_OUT,
];

/** Asks the cluster for a topic's partition count, until it is known or time runs out. */
export async function countPartitions(
  channel: Channel,
  topic: string,
  timeoutMs: number,
): Promise<number | Failure> {
  const start = performance.now();
  const elapsed = () => Math.floor(performance.now() - start);
  const missingMsMax = Number(readProperty(channel.conf, 'topic.metadata.propagation.max.ms'));
  const failure = (code: k.rd_kafka_resp_err_t, cause = code) =>
    refusal(code, `The partitions of "${topic}" are not known: ${k.rd_kafka_err2str(cause)}`);
  while (!channel.isClosed) {
    const metadata = k.cell<k.rd_kafka_metadata_t>();
    const left = Math.max(0, timeoutMs - elapsed());
    const asked = await k.rd_kafka_metadata_async(
      channel.rk,
      0,
      channel.topic(topic),
      metadata,
      left,
    );
    const found = metadata.value?.topics[0];
    if (found?.err === 0 && found.partition_cnt > 0) return found.partition_cnt;
    const code = asked || found?.err || UNKNOWN;
    if (!PASSING.includes(code) || (code === UNKNOWN && elapsed() >= missingMsMax))
      return failure(code);
    if (elapsed() + RETRY_MS >= timeoutMs) return failure(k.RD_KAFKA_RESP_ERR__TIMED_OUT, code);
    await sleep(RETRY_MS);
  }
  return failure(k.RD_KAFKA_RESP_ERR__DESTROY);
}
