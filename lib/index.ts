export type { Bytes, TextSink } from './api/arguments';
export * from './api/cell';
export * from './api/errno';
export * from './api/error-codes';
export * from './api/error-text';
export {
  rd_kafka_error_code,
  rd_kafka_error_destroy,
  rd_kafka_error_is_fatal,
  rd_kafka_error_is_retriable,
  rd_kafka_error_name,
  rd_kafka_error_new,
  rd_kafka_error_string,
  type rd_kafka_error_t,
  rd_kafka_error_txn_requires_abort,
} from './api/error';
export type {
  DrCallback,
  DrMsgCallback,
  ErrorCallback,
  LogCallback,
  PartitionerCallback,
  StatsCallback,
  ThrottleCallback,
} from './api/callbacks';
export {
  RD_KAFKA_CONF_UNKNOWN,
  RD_KAFKA_CONF_INVALID,
  RD_KAFKA_CONF_OK,
  type rd_kafka_conf_res_t,
} from './conf/access';
export {
  type rd_kafka_conf_t,
  rd_kafka_conf_new,
  rd_kafka_conf_destroy,
  rd_kafka_conf_dup,
  rd_kafka_conf_dup_filter,
  rd_kafka_conf_set,
  rd_kafka_conf_load,
  rd_kafka_conf_get,
  rd_kafka_conf_dump,
  rd_kafka_conf_dump_free,
  rd_kafka_conf_properties_show,
  rd_kafka_conf_set_opaque,
  rd_kafka_conf_set_events,
  rd_kafka_conf_set_default_topic_conf,
  rd_kafka_conf_get_default_topic_conf,
} from './api/conf';
export * from './api/conf-callbacks';
export {
  type rd_kafka_topic_conf_t,
  rd_kafka_topic_conf_new,
  rd_kafka_topic_conf_dup,
  rd_kafka_topic_conf_destroy,
  rd_kafka_topic_conf_set,
  rd_kafka_topic_conf_get,
  rd_kafka_topic_conf_dump,
  rd_kafka_topic_conf_set_opaque,
  rd_kafka_topic_conf_set_partitioner_cb,
} from './api/topic-conf';
export {
  type rd_kafka_headers_t,
  rd_kafka_headers_new,
  rd_kafka_headers_copy,
  rd_kafka_headers_destroy,
  rd_kafka_header_add,
  rd_kafka_header_remove,
  rd_kafka_header_get_last,
  rd_kafka_header_get,
  rd_kafka_header_get_all,
  rd_kafka_header_cnt,
} from './api/headers';
export {
  RD_KAFKA_OFFSET_BEGINNING,
  RD_KAFKA_OFFSET_END,
  RD_KAFKA_OFFSET_STORED,
  RD_KAFKA_OFFSET_INVALID,
  RD_KAFKA_OFFSET_TAIL_BASE,
  RD_KAFKA_OFFSET_TAIL,
  type rd_kafka_topic_partition_t,
  type rd_kafka_topic_partition_list_t,
  rd_kafka_topic_partition_list_new,
  rd_kafka_topic_partition_list_destroy,
  rd_kafka_topic_partition_list_add,
  rd_kafka_topic_partition_list_add_range,
  rd_kafka_topic_partition_list_del,
  rd_kafka_topic_partition_list_del_by_idx,
  rd_kafka_topic_partition_list_copy,
  rd_kafka_topic_partition_list_set_offset,
  rd_kafka_topic_partition_list_find,
  rd_kafka_topic_partition_list_sort,
  rd_kafka_topic_partition_destroy,
  rd_kafka_topic_partition_set_leader_epoch,
  rd_kafka_topic_partition_get_leader_epoch,
} from './api/topic-partition';
export {
  type rd_kafka_consumer_group_metadata_t,
  rd_kafka_consumer_group_metadata_new,
  rd_kafka_consumer_group_metadata_new_with_genid,
  rd_kafka_consumer_group_metadata_destroy,
  rd_kafka_consumer_group_metadata_group_id,
  rd_kafka_consumer_group_metadata_generation_id,
  rd_kafka_consumer_group_metadata_member_id,
  rd_kafka_consumer_group_metadata_group_instance_id,
} from './api/group-metadata';
export * from './api/api-keys';
export * from './api/mock';
