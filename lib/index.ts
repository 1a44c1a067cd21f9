import './runtime';

export type { Bytes, TextSink } from './base/calls/arguments';
export * from './base/calls/cell';
export * from './base/errors/errno';
export * from './base/errors/error-codes';
export * from './base/errors/error-text';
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
} from './base/errors/error';
export type {
  BackgroundEventCallback,
  DrCallback,
  DrMsgCallback,
  ErrorCallback,
  LogCallback,
  OauthbearerTokenRefreshCallback,
  PartitionerCallback,
  SslCertVerifyCallback,
  StatsCallback,
  ThrottleCallback,
} from './base/callbacks/callbacks';
export {
  RD_KAFKA_CONF_UNKNOWN,
  RD_KAFKA_CONF_INVALID,
  RD_KAFKA_CONF_OK,
  type rd_kafka_conf_res_t,
} from './conf/state/access';
export { type rd_kafka_conf_t } from './conf/state/conf-handles';
export {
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
} from './api/conf/conf';
export * from './api/conf/conf-callbacks';
export * from './api/conf/conf-interceptors';
export * from './api/interceptors';
export type * from './conf/interceptors/interceptor-types';
export { type rd_kafka_topic_conf_t } from './conf/state/conf-handles';
export {
  rd_kafka_topic_conf_new,
  rd_kafka_topic_conf_dup,
  rd_kafka_topic_conf_destroy,
  rd_kafka_topic_conf_set,
  rd_kafka_topic_conf_get,
  rd_kafka_topic_conf_dump,
  rd_kafka_topic_conf_set_opaque,
  rd_kafka_topic_conf_set_partitioner_cb,
  rd_kafka_topic_conf_set_msg_order_cmp,
} from './api/conf/topic-conf';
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
} from './base/messages/headers';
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
} from './base/cluster/topic-partition';
export {
  type rd_kafka_consumer_group_metadata_t,
  rd_kafka_consumer_group_metadata_new,
  rd_kafka_consumer_group_metadata_new_with_genid,
  rd_kafka_consumer_group_metadata_destroy,
  rd_kafka_consumer_group_metadata_group_id,
  rd_kafka_consumer_group_metadata_generation_id,
  rd_kafka_consumer_group_metadata_member_id,
  rd_kafka_consumer_group_metadata_group_instance_id,
  rd_kafka_consumer_group_metadata_write,
  rd_kafka_consumer_group_metadata_read,
} from './api/produce/group-metadata';
export * from './api/mock/api-keys';
export * from './api/mock/mock';
export * from './api/mock/mock-brokers';
export {
  type rd_kafka_mock_request_t,
  rd_kafka_mock_start_request_tracking,
  rd_kafka_mock_stop_request_tracking,
  rd_kafka_mock_clear_requests,
  rd_kafka_mock_get_requests,
  rd_kafka_mock_request_id,
  rd_kafka_mock_request_api_key,
  rd_kafka_mock_request_timestamp,
  rd_kafka_mock_request_destroy,
  rd_kafka_mock_request_destroy_array,
} from './api/mock/mock-requests';
export type { rd_kafka_t } from './base/handles/handle';
export { type rd_kafka_topic_t } from './base/handles/topic-handle';
export {
  rd_kafka_topic_new,
  rd_kafka_topic_destroy,
  rd_kafka_topic_name,
  rd_kafka_topic_opaque,
  rd_kafka_topic_partition_available,
} from './api/produce/topic';
export {
  RD_KAFKA_MSG_STATUS_NOT_PERSISTED,
  RD_KAFKA_MSG_STATUS_POSSIBLY_PERSISTED,
  RD_KAFKA_MSG_STATUS_PERSISTED,
  type rd_kafka_msg_status_t,
  RD_KAFKA_TIMESTAMP_NOT_AVAILABLE,
  RD_KAFKA_TIMESTAMP_CREATE_TIME,
  RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME,
  type rd_kafka_timestamp_type_t,
  type rd_kafka_message_t,
  rd_kafka_message_destroy,
  rd_kafka_message_errstr,
  rd_kafka_message_produce_errstr,
  rd_kafka_message_status,
  rd_kafka_message_timestamp,
  rd_kafka_message_latency,
  rd_kafka_message_broker_id,
  rd_kafka_message_leader_epoch,
  rd_kafka_message_headers,
  rd_kafka_message_detach_headers,
  rd_kafka_message_set_headers,
} from './base/messages/message';
export {
  RD_KAFKA_PARTITION_UA,
  RD_KAFKA_MSG_F_FREE,
  RD_KAFKA_MSG_F_COPY,
  RD_KAFKA_MSG_F_BLOCK,
  RD_KAFKA_MSG_F_PARTITION,
  rd_kafka_produce,
} from './api/produce/produce';
export { type rd_kafka_batch_message_t, rd_kafka_produce_batch } from './api/produce/produce-batch';
export {
  RD_KAFKA_VTYPE_END,
  RD_KAFKA_VTYPE_TOPIC,
  RD_KAFKA_VTYPE_RKT,
  RD_KAFKA_VTYPE_PARTITION,
  RD_KAFKA_VTYPE_VALUE,
  RD_KAFKA_VTYPE_KEY,
  RD_KAFKA_VTYPE_OPAQUE,
  RD_KAFKA_VTYPE_MSGFLAGS,
  RD_KAFKA_VTYPE_TIMESTAMP,
  RD_KAFKA_VTYPE_HEADER,
  RD_KAFKA_VTYPE_HEADERS,
  type rd_kafka_vtype_t,
  type rd_kafka_vu_t,
  RD_KAFKA_V_END,
  RD_KAFKA_V_TOPIC,
  RD_KAFKA_V_RKT,
  RD_KAFKA_V_PARTITION,
  RD_KAFKA_V_VALUE,
  RD_KAFKA_V_KEY,
  RD_KAFKA_V_OPAQUE,
  RD_KAFKA_V_MSGFLAGS,
  RD_KAFKA_V_TIMESTAMP,
  RD_KAFKA_V_HEADER,
  RD_KAFKA_V_HEADERS,
} from './api/produce/fields';
export { rd_kafka_producev, rd_kafka_produceva } from './api/produce/producev';
export {
  type rd_kafka_produce_error_t,
  rd_kafka_produce_async,
  rd_kafka_producev_async,
  rd_kafka_produceva_async,
  rd_kafka_wait_queued_async,
} from './node/produce-async';
export * from './node/produce-batch-async';
export type { rd_kafka_abort_error_t } from './node/abortable-send';
export * from './api/lifecycle';
export * from './api/identity';
export * from './api/events/logging';
export * from './api/produce/memory';
export * from './api/produce/partitioners';
export * from './api/produce/pause';
export * from './api/produce/poll';
export * from './api/produce/spool';
export * from './api/produce/transactions';
export * from './node/before-drain';
export * from './node/share';
export * from './api/conf/conf-security';
export * from './api/cluster/sasl';
export {
  RD_KAFKA_EVENT_NONE,
  RD_KAFKA_EVENT_DR,
  RD_KAFKA_EVENT_FETCH,
  RD_KAFKA_EVENT_LOG,
  RD_KAFKA_EVENT_ERROR,
  RD_KAFKA_EVENT_REBALANCE,
  RD_KAFKA_EVENT_OFFSET_COMMIT,
  RD_KAFKA_EVENT_STATS,
  RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH,
  RD_KAFKA_EVENT_CREATETOPICS_RESULT,
  RD_KAFKA_EVENT_DELETETOPICS_RESULT,
  RD_KAFKA_EVENT_CREATEPARTITIONS_RESULT,
  type rd_kafka_event_type_t,
  rd_kafka_event_type,
  rd_kafka_event_name,
  rd_kafka_event_destroy,
  rd_kafka_event_message_next,
  rd_kafka_event_message_array,
  rd_kafka_event_message_count,
  rd_kafka_event_error,
  rd_kafka_event_error_string,
  rd_kafka_event_error_is_fatal,
  rd_kafka_event_log,
  rd_kafka_event_debug_contexts,
  rd_kafka_event_stats,
  rd_kafka_event_config_string,
  rd_kafka_event_opaque,
  rd_kafka_event_topic_partition,
  rd_kafka_event_topic_partition_list,
} from './api/events/events';
export { type rd_kafka_event_t } from './base/handles/event-handle';
export {
  type rd_kafka_queue_t,
  rd_kafka_queue_get_main,
  rd_kafka_queue_get_sasl,
  rd_kafka_queue_new,
  rd_kafka_queue_destroy,
  rd_kafka_queue_forward,
  rd_kafka_set_log_queue,
  rd_kafka_queue_length,
  rd_kafka_queue_poll,
  rd_kafka_queue_poll_async,
  rd_kafka_queue_poll_callback,
  rd_kafka_queue_poll_callback_async,
  rd_kafka_queue_yield,
  rd_kafka_queue_cb_event_enable,
  rd_kafka_queue_io_event_enable,
} from './api/events/queues';
export * from './api/events/background';
export type * from './base/cluster/metadata-types';
export * from './api/cluster/metadata';
export * from './api/cluster/offsets-for-times';
export {
  RD_KAFKA_ADMIN_OP_ANY,
  RD_KAFKA_ADMIN_OP_CREATETOPICS,
  RD_KAFKA_ADMIN_OP_DELETETOPICS,
  RD_KAFKA_ADMIN_OP_CREATEPARTITIONS,
  type rd_kafka_admin_op_t,
  type rd_kafka_AdminOptions_t,
  rd_kafka_AdminOptions_new,
  rd_kafka_AdminOptions_destroy,
  rd_kafka_AdminOptions_set_request_timeout,
  rd_kafka_AdminOptions_set_operation_timeout,
  rd_kafka_AdminOptions_set_validate_only,
  rd_kafka_AdminOptions_set_broker,
  rd_kafka_AdminOptions_set_opaque,
} from './api/admin/admin-options';
export {
  type rd_kafka_NewTopic_t,
  type rd_kafka_NewPartitions_t,
  type rd_kafka_DeleteTopic_t,
  rd_kafka_NewTopic_new,
  rd_kafka_NewTopic_set_replica_assignment,
  rd_kafka_NewTopic_set_config,
  rd_kafka_NewTopic_destroy,
  rd_kafka_NewTopic_destroy_array,
  rd_kafka_NewPartitions_new,
  rd_kafka_NewPartitions_set_replica_assignment,
  rd_kafka_NewPartitions_destroy,
  rd_kafka_NewPartitions_destroy_array,
  rd_kafka_DeleteTopic_new,
  rd_kafka_DeleteTopic_destroy,
  rd_kafka_DeleteTopic_destroy_array,
} from './api/admin/topic-changes';
export * from './api/admin/admin-requests';
export {
  type rd_kafka_CreateTopics_result_t,
  type rd_kafka_CreatePartitions_result_t,
  type rd_kafka_DeleteTopics_result_t,
  type rd_kafka_topic_result_t,
  rd_kafka_event_CreateTopics_result,
  rd_kafka_CreateTopics_result_topics,
  rd_kafka_event_CreatePartitions_result,
  rd_kafka_CreatePartitions_result_topics,
  rd_kafka_event_DeleteTopics_result,
  rd_kafka_DeleteTopics_result_topics,
  rd_kafka_topic_result_name,
  rd_kafka_topic_result_error,
  rd_kafka_topic_result_error_string,
} from './api/admin/admin-results';
export * from './node/writable';
