import type { rd_kafka_resp_err_t } from '../errors/error-codes';

/** A broker of the cluster. */
export interface rd_kafka_metadata_broker_t {
  id: number;
  host: string;
  port: number;
}

/** A partition, with its leader (-1 if it has none), replicas and in-sync replicas. */
export interface rd_kafka_metadata_partition_t {
  id: number;
  err: rd_kafka_resp_err_t;
  leader: number;
  replica_cnt: number;
  replicas: number[];
  isr_cnt: number;
  isrs: number[];
}

/** A topic, with its partitions in order. Check `err`: a missing topic is listed too. */
export interface rd_kafka_metadata_topic_t {
  topic: string;
  partition_cnt: number;
  partitions: rd_kafka_metadata_partition_t[];
  err: rd_kafka_resp_err_t;
}

/** The cluster, as the broker named by `orig_broker_id` and `orig_broker_name` sees it. */
export interface rd_kafka_metadata_t {
  broker_cnt: number;
  brokers: rd_kafka_metadata_broker_t[];
  topic_cnt: number;
  topics: rd_kafka_metadata_topic_t[];
  orig_broker_id: number;
  orig_broker_name: string;
}
