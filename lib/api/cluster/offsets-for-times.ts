// Finding offsets by time: one question to the core for each partition, asked all at once.
import { checkInt32, checkInt64 } from '../../base/calls/arguments';
import {
  RD_KAFKA_RESP_ERR__DESTROY,
  RD_KAFKA_RESP_ERR__INVALID_ARG,
  RD_KAFKA_RESP_ERR__TIMED_OUT,
  RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import type { rd_kafka_t } from '../../base/handles/handle';
import {
  listElements,
  type rd_kafka_topic_partition_list_t,
  type rd_kafka_topic_partition_t,
} from '../../base/cluster/topic-partition';
import { addon } from '../../binding/addon';
import { type Client, clientOf } from '../../client/client';
import { TOPIC_NAME_BYTES_MAX } from '../../client/topics';
import { offsetsTimedOut } from '../../client/waits/queries';
import { checkSignal, checkTimeout, type Wait } from '../../client/waits/waiting';

class Search implements Wait<rd_kafka_resp_err_t> {
  readonly #open = new Map<number, rd_kafka_topic_partition_t>();

  constructor(
    private readonly client: Client,
    private readonly elements: rd_kafka_topic_partition_t[],
    times: number[],
  ) {
    const committedOnly = client.conf.settings['isolation.level'] === 'read_committed';
    elements.forEach((element, index) => {
      const { topic, partition } = element;
      const id = addon.askWatermarks(client.port, topic, partition, committedOnly, times[index]);
      this.#open.set(id, element);
    });
  }

  step(): rd_kafka_resp_err_t | undefined {
    for (const [id, element] of this.#open) {
      const answer = addon.takeAnswer(this.client.port, id);
      // Stopping at the first unanswered query keeps each wake-up cheap.
      if (answer === null) return undefined;
      this.#open.delete(id);
      [element.err] = answer;
      if (element.err === RD_KAFKA_RESP_ERR_NO_ERROR) element.offset = answer[2];
    }
    const isKnown = this.elements.some(({ err }) => err !== RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION);
    return isKnown ? RD_KAFKA_RESP_ERR_NO_ERROR : RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
  }

  timedOut(): rd_kafka_resp_err_t {
    // An unanswered element still has its timestamp in `offset`, so it must be marked as failed.
    for (const element of this.#open.values()) element.err = RD_KAFKA_RESP_ERR__TIMED_OUT;
    return offsetsTimedOut(this.client);
  }

  destroyed(): rd_kafka_resp_err_t {
    return RD_KAFKA_RESP_ERR__DESTROY;
  }

  withdraw(): void {
    if (this.client.destroyed) return;
    for (const id of this.#open.keys()) addon.withdrawQuery(this.client.port, id);
  }
}

// Null for a list that cannot be searched.
function startSearch(
  call: string,
  client: Client,
  offsets: rd_kafka_topic_partition_list_t,
): Search | null {
  const elements = listElements(call, offsets);
  const times = elements.map(({ partition, offset }) => {
    checkInt32(call, 'each partition', partition);
    return checkInt64(call, 'each offset', offset);
  });
  const isTooLong = elements.some(({ topic }) => Buffer.byteLength(topic) > TOPIC_NAME_BYTES_MAX);
  return elements.length === 0 || isTooLong ? null : new Search(client, elements, times);
}

/**
 * Replaces each element's `offset`, a time in milliseconds since the epoch, with the first offset
 * from that time on, or with `RD_KAFKA_OFFSET_END` if there is none. Check each element's `err`.
 *
 * Returns 0; `_UNKNOWN_PARTITION` if no partition exists; `_TIMED_OUT`, or `_ALL_BROKERS_DOWN` if no
 * broker is connected by then; or `_INVALID_ARG` for an empty list or a name over 512 bytes.
 */
export function rd_kafka_offsets_for_times(
  rk: rd_kafka_t,
  offsets: rd_kafka_topic_partition_list_t,
  timeout_ms: number,
): rd_kafka_resp_err_t {
  const call = 'rd_kafka_offsets_for_times';
  const client = clientOf(call, rk);
  const timeout = checkTimeout(call, timeout_ms);
  const search = startSearch(call, client, offsets);
  if (search === null) return RD_KAFKA_RESP_ERR__INVALID_ARG;
  try {
    return client.wait(timeout, search);
  } finally {
    search.withdraw();
  }
}

/** As `rd_kafka_offsets_for_times`, while the event loop runs. May also give `_DESTROY`. */
export function rd_kafka_offsets_for_times_async(
  rk: rd_kafka_t,
  offsets: rd_kafka_topic_partition_list_t,
  timeout_ms: number,
  signal?: AbortSignal,
): Promise<rd_kafka_resp_err_t> {
  const call = 'rd_kafka_offsets_for_times_async';
  const client = clientOf(call, rk);
  const timeout = checkTimeout(call, timeout_ms);
  checkSignal(call, signal);
  const search = startSearch(call, client, offsets);
  if (search === null) return Promise.resolve(RD_KAFKA_RESP_ERR__INVALID_ARG);
  return client.waitAsync(timeout, search, signal).finally(() => {
    search.withdraw();
  });
}
