// Holding back the messages of single partitions.
import { checkInt32 } from '../../base/calls/arguments';
import {
  RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION,
  RD_KAFKA_RESP_ERR_NO_ERROR,
  type rd_kafka_resp_err_t,
} from '../../base/errors/error-codes';
import type { rd_kafka_t } from '../../base/handles/handle';
import {
  listElements,
  type rd_kafka_topic_partition_list_t,
} from '../../base/cluster/topic-partition';
import { addon } from '../../binding/addon';
import { clientOf } from '../../client/client';

function setPaused(
  call: string,
  rk: rd_kafka_t,
  partitions: rd_kafka_topic_partition_list_t,
  isPaused: boolean,
): rd_kafka_resp_err_t {
  const { port } = clientOf(call, rk);
  const elements = listElements(call, partitions);
  for (const { partition } of elements) checkInt32(call, 'each partition', partition);
  for (const element of elements) {
    element.err = addon.setPaused(port, element.topic, element.partition, isPaused)
      ? RD_KAFKA_RESP_ERR_NO_ERROR
      : RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/**
 * Stops sending to these partitions. Their messages are still accepted, hold queue room and can
 * time out, and a flush or commit waits for them. Returns 0, and writes each element's `err`:
 * `_UNKNOWN_PARTITION` unless the topic is open and its metadata has arrived.
 */
export function rd_kafka_pause_partitions(
  rk: rd_kafka_t,
  partitions: rd_kafka_topic_partition_list_t,
): rd_kafka_resp_err_t {
  return setPaused('rd_kafka_pause_partitions', rk, partitions, true);
}

/** Undoes `rd_kafka_pause_partitions`, with the same results. */
export function rd_kafka_resume_partitions(
  rk: rd_kafka_t,
  partitions: rd_kafka_topic_partition_list_t,
): rd_kafka_resp_err_t {
  return setPaused('rd_kafka_resume_partitions', rk, partitions, false);
}
