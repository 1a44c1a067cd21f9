// Generated from lib/base/errors/error-table.ts by `npm run generate`. Do not edit.

/** Local: A message could not be parsed. */
export const RD_KAFKA_RESP_ERR__BAD_MSG = -199;
/** Local: Compressed data is corrupt. */
export const RD_KAFKA_RESP_ERR__BAD_COMPRESSION = -198;
/** Local: The handle is being destroyed. */
export const RD_KAFKA_RESP_ERR__DESTROY = -197;
/** Local: The operation failed. */
export const RD_KAFKA_RESP_ERR__FAIL = -196;
/** Local: The connection to a broker failed. */
export const RD_KAFKA_RESP_ERR__TRANSPORT = -195;
/** Local: A system resource ran out. */
export const RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE = -194;
/** Local: A host name did not resolve. */
export const RD_KAFKA_RESP_ERR__RESOLVE = -193;
/** Local: The message was not delivered in time. */
export const RD_KAFKA_RESP_ERR__MSG_TIMED_OUT = -192;
/** Broker: The end of the partition was reached. */
export const RD_KAFKA_RESP_ERR__PARTITION_EOF = -191;
/** Local: The partition does not exist. */
export const RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION = -190;
/** Local: A file could not be used. */
export const RD_KAFKA_RESP_ERR__FS = -189;
/** Local: The topic does not exist. */
export const RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC = -188;
/** Local: No broker is reachable. */
export const RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN = -187;
/** Local: An argument or property is not valid. */
export const RD_KAFKA_RESP_ERR__INVALID_ARG = -186;
/** Local: The wait timed out. */
export const RD_KAFKA_RESP_ERR__TIMED_OUT = -185;
/** Local: The queue is full. */
export const RD_KAFKA_RESP_ERR__QUEUE_FULL = -184;
/** Local: Too few replicas are in sync. */
export const RD_KAFKA_RESP_ERR__ISR_INSUFF = -183;
/** Local: A broker's address changed. */
export const RD_KAFKA_RESP_ERR__NODE_UPDATE = -182;
/** Local: TLS failed. */
export const RD_KAFKA_RESP_ERR__SSL = -181;
/** Local: No coordinator is known yet. */
export const RD_KAFKA_RESP_ERR__WAIT_COORD = -180;
/** Local: The group is not known. */
export const RD_KAFKA_RESP_ERR__UNKNOWN_GROUP = -179;
/** Local: The operation is still running. */
export const RD_KAFKA_RESP_ERR__IN_PROGRESS = -178;
/** Local: An earlier operation is still running. */
export const RD_KAFKA_RESP_ERR__PREV_IN_PROGRESS = -177;
/** Local: A subscription already exists. */
export const RD_KAFKA_RESP_ERR__EXISTING_SUBSCRIPTION = -176;
/** Local: Partitions were assigned. */
export const RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS = -175;
/** Local: Partitions were revoked. */
export const RD_KAFKA_RESP_ERR__REVOKE_PARTITIONS = -174;
/** Local: The arguments or calls conflict. */
export const RD_KAFKA_RESP_ERR__CONFLICT = -173;
/** Local: The call is not allowed in this state. */
export const RD_KAFKA_RESP_ERR__STATE = -172;
/** Local: The protocol is not known. */
export const RD_KAFKA_RESP_ERR__UNKNOWN_PROTOCOL = -171;
/** Local: This is not implemented. */
export const RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED = -170;
/** Local: Authentication failed. */
export const RD_KAFKA_RESP_ERR__AUTHENTICATION = -169;
/** Local: There is no stored offset. */
export const RD_KAFKA_RESP_ERR__NO_OFFSET = -168;
/** Local: The data is out of date. */
export const RD_KAFKA_RESP_ERR__OUTDATED = -167;
/** Local: The request timed out before it was sent. */
export const RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE = -166;
/** Local: The broker lacks a needed feature. */
export const RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE = -165;
/** Local: The metadata cache is being refreshed. */
export const RD_KAFKA_RESP_ERR__WAIT_CACHE = -164;
/** Local: The call was interrupted. */
export const RD_KAFKA_RESP_ERR__INTR = -163;
/** Local: The key could not be serialized. */
export const RD_KAFKA_RESP_ERR__KEY_SERIALIZATION = -162;
/** Local: The value could not be serialized. */
export const RD_KAFKA_RESP_ERR__VALUE_SERIALIZATION = -161;
/** Local: The key could not be deserialized. */
export const RD_KAFKA_RESP_ERR__KEY_DESERIALIZATION = -160;
/** Local: The value could not be deserialized. */
export const RD_KAFKA_RESP_ERR__VALUE_DESERIALIZATION = -159;
/** Local: The response is incomplete. */
export const RD_KAFKA_RESP_ERR__PARTIAL = -158;
/** Local: The object cannot be changed. */
export const RD_KAFKA_RESP_ERR__READ_ONLY = -157;
/** Local: The entry does not exist. */
export const RD_KAFKA_RESP_ERR__NOENT = -156;
/** Local: The data ended too soon. */
export const RD_KAFKA_RESP_ERR__UNDERFLOW = -155;
/** Local: The type is wrong. */
export const RD_KAFKA_RESP_ERR__INVALID_TYPE = -154;
/** Local: Try again. */
export const RD_KAFKA_RESP_ERR__RETRY = -153;
/** Local: Purged before it was sent. */
export const RD_KAFKA_RESP_ERR__PURGE_QUEUE = -152;
/** Local: Purged while awaiting the broker's answer. */
export const RD_KAFKA_RESP_ERR__PURGE_INFLIGHT = -151;
/** Local: A fatal error stopped the producer. */
export const RD_KAFKA_RESP_ERR__FATAL = -150;
/** Local: The state contradicts itself. */
export const RD_KAFKA_RESP_ERR__INCONSISTENT = -149;
/** Local: Going on could leave a gap in the messages. */
export const RD_KAFKA_RESP_ERR__GAPLESS_GUARANTEE = -148;
/** Local: No poll within max.poll.interval.ms. */
export const RD_KAFKA_RESP_ERR__MAX_POLL_EXCEEDED = -147;
/** Local: The broker is not known. */
export const RD_KAFKA_RESP_ERR__UNKNOWN_BROKER = -146;
/** Local: The feature is not configured. */
export const RD_KAFKA_RESP_ERR__NOT_CONFIGURED = -145;
/** Local: A newer instance took over from this one. */
export const RD_KAFKA_RESP_ERR__FENCED = -144;
/** Local: The application raised an error. */
export const RD_KAFKA_RESP_ERR__APPLICATION = -143;
/** Local: The assigned partitions were lost. */
export const RD_KAFKA_RESP_ERR__ASSIGNMENT_LOST = -142;
/** Local: There was nothing to do. */
export const RD_KAFKA_RESP_ERR__NOOP = -141;
/** Local: There is no offset to reset to. */
export const RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET = -140;
/** Local: The partition's log was truncated. */
export const RD_KAFKA_RESP_ERR__LOG_TRUNCATION = -139;
/** Local: Another record in the batch was invalid. */
export const RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD = -138;
/** Local: The broker was removed. */
export const RD_KAFKA_RESP_ERR__DESTROY_BROKER = -137;
/** Broker: An unexpected error occurred. */
export const RD_KAFKA_RESP_ERR_UNKNOWN = -1;
/** Success. */
export const RD_KAFKA_RESP_ERR_NO_ERROR = 0;
/** Broker: The offset is outside the log. */
export const RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE = 1;
/** Broker: The message is corrupt. */
export const RD_KAFKA_RESP_ERR_INVALID_MSG = 2;
/** Broker: No such topic or partition here. */
export const RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART = 3;
/** Broker: The message size is not valid. */
export const RD_KAFKA_RESP_ERR_INVALID_MSG_SIZE = 4;
/** Broker: The partition has no leader now. */
export const RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE = 5;
/** Broker: This broker does not lead the partition. */
export const RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION = 6;
/** Broker: The request took too long. */
export const RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT = 7;
/** Broker: The broker is unavailable. */
export const RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE = 8;
/** Broker: The replica is unavailable. */
export const RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE = 9;
/** Broker: The message is too large. */
export const RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE = 10;
/** Broker: The controller epoch is out of date. */
export const RD_KAFKA_RESP_ERR_STALE_CTRL_EPOCH = 11;
/** Broker: The offset's metadata is too long. */
export const RD_KAFKA_RESP_ERR_OFFSET_METADATA_TOO_LARGE = 12;
/** Broker: The connection closed before the answer. */
export const RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION = 13;
/** Broker: The coordinator is still loading. */
export const RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS = 14;
/** Broker: The coordinator is unavailable. */
export const RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE = 15;
/** Broker: This broker is not the coordinator. */
export const RD_KAFKA_RESP_ERR_NOT_COORDINATOR = 16;
/** Broker: The topic name is not valid. */
export const RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION = 17;
/** Broker: The batch exceeds the log segment size. */
export const RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE = 18;
/** Broker: Too few replicas are in sync to write. */
export const RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS = 19;
/** Broker: Written, but to too few in-sync replicas. */
export const RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND = 20;
/** Broker: The acks value is not valid. */
export const RD_KAFKA_RESP_ERR_INVALID_REQUIRED_ACKS = 21;
/** Broker: The group generation is wrong. */
export const RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION = 22;
/** Broker: The group's members disagree on the protocol. */
export const RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL = 23;
/** Broker: The group id is not valid. */
export const RD_KAFKA_RESP_ERR_INVALID_GROUP_ID = 24;
/** Broker: The group has no such member. */
export const RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID = 25;
/** Broker: The session timeout is not allowed. */
export const RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT = 26;
/** Broker: The group is rebalancing. */
export const RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS = 27;
/** Broker: The offset commit is too large. */
export const RD_KAFKA_RESP_ERR_INVALID_COMMIT_OFFSET_SIZE = 28;
/** Broker: Access to the topic is denied. */
export const RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED = 29;
/** Broker: Access to the group is denied. */
export const RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED = 30;
/** Broker: Access to the cluster is denied. */
export const RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED = 31;
/** Broker: The timestamp is out of range. */
export const RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP = 32;
/** Broker: The SASL mechanism is not enabled. */
export const RD_KAFKA_RESP_ERR_UNSUPPORTED_SASL_MECHANISM = 33;
/** Broker: The request does not fit this stage of SASL. */
export const RD_KAFKA_RESP_ERR_ILLEGAL_SASL_STATE = 34;
/** Broker: The request version is not supported. */
export const RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION = 35;
/** Broker: The topic exists already. */
export const RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS = 36;
/** Broker: The partition count is not valid. */
export const RD_KAFKA_RESP_ERR_INVALID_PARTITIONS = 37;
/** Broker: The replication factor is not valid. */
export const RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR = 38;
/** Broker: The replica assignment is not valid. */
export const RD_KAFKA_RESP_ERR_INVALID_REPLICA_ASSIGNMENT = 39;
/** Broker: A setting is not valid. */
export const RD_KAFKA_RESP_ERR_INVALID_CONFIG = 40;
/** Broker: This broker is not the controller. */
export const RD_KAFKA_RESP_ERR_NOT_CONTROLLER = 41;
/** Broker: The request is malformed. */
export const RD_KAFKA_RESP_ERR_INVALID_REQUEST = 42;
/** Broker: The log's message format cannot serve this request. */
export const RD_KAFKA_RESP_ERR_UNSUPPORTED_FOR_MESSAGE_FORMAT = 43;
/** Broker: A policy forbids the request. */
export const RD_KAFKA_RESP_ERR_POLICY_VIOLATION = 44;
/** Broker: The sequence number is out of order. */
export const RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER = 45;
/** Broker: The sequence number was already written. */
export const RD_KAFKA_RESP_ERR_DUPLICATE_SEQUENCE_NUMBER = 46;
/** Broker: The producer's epoch is out of date. */
export const RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH = 47;
/** Broker: The transaction's state forbids this. */
export const RD_KAFKA_RESP_ERR_INVALID_TXN_STATE = 48;
/** Broker: The producer id does not belong to the transactional id. */
export const RD_KAFKA_RESP_ERR_INVALID_PRODUCER_ID_MAPPING = 49;
/** Broker: The transaction timeout exceeds transaction.max.timeout.ms. */
export const RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT = 50;
/** Broker: The transaction is busy with another operation. */
export const RD_KAFKA_RESP_ERR_CONCURRENT_TRANSACTIONS = 51;
/** Broker: A newer transaction coordinator took over. */
export const RD_KAFKA_RESP_ERR_TRANSACTION_COORDINATOR_FENCED = 52;
/** Broker: Access to the transactional id is denied. */
export const RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED = 53;
/** Broker: Security is turned off. */
export const RD_KAFKA_RESP_ERR_SECURITY_DISABLED = 54;
/** Broker: The operation was skipped. */
export const RD_KAFKA_RESP_ERR_OPERATION_NOT_ATTEMPTED = 55;
/** Broker: The log's disk failed. */
export const RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR = 56;
/** Broker: No such log directory. */
export const RD_KAFKA_RESP_ERR_LOG_DIR_NOT_FOUND = 57;
/** Broker: The SASL credentials were rejected. */
export const RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED = 58;
/** Broker: The producer id is not known. */
export const RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID = 59;
/** Broker: Partitions are being reassigned. */
export const RD_KAFKA_RESP_ERR_REASSIGNMENT_IN_PROGRESS = 60;
/** Broker: Delegation tokens are turned off. */
export const RD_KAFKA_RESP_ERR_DELEGATION_TOKEN_AUTH_DISABLED = 61;
/** Broker: No such delegation token. */
export const RD_KAFKA_RESP_ERR_DELEGATION_TOKEN_NOT_FOUND = 62;
/** Broker: The delegation token belongs to someone else. */
export const RD_KAFKA_RESP_ERR_DELEGATION_TOKEN_OWNER_MISMATCH = 63;
/** Broker: This connection may not ask for delegation tokens. */
export const RD_KAFKA_RESP_ERR_DELEGATION_TOKEN_REQUEST_NOT_ALLOWED = 64;
/** Broker: Access to the delegation token is denied. */
export const RD_KAFKA_RESP_ERR_DELEGATION_TOKEN_AUTHORIZATION_FAILED = 65;
/** Broker: The delegation token has expired. */
export const RD_KAFKA_RESP_ERR_DELEGATION_TOKEN_EXPIRED = 66;
/** Broker: The kind of principal is not supported. */
export const RD_KAFKA_RESP_ERR_INVALID_PRINCIPAL_TYPE = 67;
/** Broker: The group still has members. */
export const RD_KAFKA_RESP_ERR_NON_EMPTY_GROUP = 68;
/** Broker: No such group. */
export const RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND = 69;
/** Broker: No such fetch session. */
export const RD_KAFKA_RESP_ERR_FETCH_SESSION_ID_NOT_FOUND = 70;
/** Broker: The fetch session's epoch is wrong. */
export const RD_KAFKA_RESP_ERR_INVALID_FETCH_SESSION_EPOCH = 71;
/** Broker: The leader has no such listener. */
export const RD_KAFKA_RESP_ERR_LISTENER_NOT_FOUND = 72;
/** Broker: Topics may not be deleted. */
export const RD_KAFKA_RESP_ERR_TOPIC_DELETION_DISABLED = 73;
/** Broker: The leader epoch is out of date. */
export const RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH = 74;
/** Broker: The leader epoch is ahead of this broker. */
export const RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH = 75;
/** Broker: The codec is not supported. */
export const RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE = 76;
/** Broker: The broker epoch is out of date. */
export const RD_KAFKA_RESP_ERR_STALE_BROKER_EPOCH = 77;
/** Broker: The new leader has not caught up yet. */
export const RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE = 78;
/** Broker: A member id is needed to join. */
export const RD_KAFKA_RESP_ERR_MEMBER_ID_REQUIRED = 79;
/** Broker: The preferred leader is unavailable. */
export const RD_KAFKA_RESP_ERR_PREFERRED_LEADER_NOT_AVAILABLE = 80;
/** Broker: The group is full. */
export const RD_KAFKA_RESP_ERR_GROUP_MAX_SIZE_REACHED = 81;
/** Broker: Another member took this group.instance.id. */
export const RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID = 82;
/** Broker: No replica can become leader. */
export const RD_KAFKA_RESP_ERR_ELIGIBLE_LEADERS_NOT_AVAILABLE = 83;
/** Broker: The partition needs no election. */
export const RD_KAFKA_RESP_ERR_ELECTION_NOT_NEEDED = 84;
/** Broker: Nothing is being reassigned. */
export const RD_KAFKA_RESP_ERR_NO_REASSIGNMENT_IN_PROGRESS = 85;
/** Broker: The group still subscribes to the topic. */
export const RD_KAFKA_RESP_ERR_GROUP_SUBSCRIBED_TO_TOPIC = 86;
/** Broker: A record failed validation. */
export const RD_KAFKA_RESP_ERR_INVALID_RECORD = 87;
/** Broker: Offsets are pending in an open transaction. */
export const RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT = 88;
/** Broker: The quota is used up. */
export const RD_KAFKA_RESP_ERR_THROTTLING_QUOTA_EXCEEDED = 89;
/** Broker: A newer producer took this transactional id. */
export const RD_KAFKA_RESP_ERR_PRODUCER_FENCED = 90;
/** Broker: No such resource. */
export const RD_KAFKA_RESP_ERR_RESOURCE_NOT_FOUND = 91;
/** Broker: A resource is named twice. */
export const RD_KAFKA_RESP_ERR_DUPLICATE_RESOURCE = 92;
/** Broker: The credential is not acceptable. */
export const RD_KAFKA_RESP_ERR_UNACCEPTABLE_CREDENTIAL = 93;
/** Broker: The voter sets disagree. */
export const RD_KAFKA_RESP_ERR_INCONSISTENT_VOTER_SET = 94;
/** Broker: The update's version is not valid. */
export const RD_KAFKA_RESP_ERR_INVALID_UPDATE_VERSION = 95;
/** Broker: The features could not be updated. */
export const RD_KAFKA_RESP_ERR_FEATURE_UPDATE_FAILED = 96;
/** Broker: The forwarded principal could not be read. */
export const RD_KAFKA_RESP_ERR_PRINCIPAL_DESERIALIZATION_FAILURE = 97;
/** Broker: No topic has this id. */
export const RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_ID = 100;
/** Broker: The topic id does not match the log. */
export const RD_KAFKA_RESP_ERR_INCONSISTENT_TOPIC_ID = 103;
/** Broker: The cluster id does not match. */
export const RD_KAFKA_RESP_ERR_INCONSISTENT_CLUSTER_ID = 104;
/** Broker: No such transactional id. */
export const RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_NOT_FOUND = 105;
/** Broker: The member's epoch was fenced. */
export const RD_KAFKA_RESP_ERR_FENCED_MEMBER_EPOCH = 110;
/** Broker: Another member still holds the instance id. */
export const RD_KAFKA_RESP_ERR_UNRELEASED_INSTANCE_ID = 111;
/** Broker: The assignor is not supported. */
export const RD_KAFKA_RESP_ERR_UNSUPPORTED_ASSIGNOR = 112;
/** Broker: The member's epoch is out of date. */
export const RD_KAFKA_RESP_ERR_STALE_MEMBER_EPOCH = 113;
/** Broker: The request reached the wrong kind of endpoint. */
export const RD_KAFKA_RESP_ERR_MISMATCHED_ENDPOINT_TYPE = 114;
/** Broker: The kind of endpoint is not supported. */
export const RD_KAFKA_RESP_ERR_UNSUPPORTED_ENDPOINT_TYPE = 115;
/** Broker: The telemetry subscription is not known. */
export const RD_KAFKA_RESP_ERR_UNKNOWN_SUBSCRIPTION_ID = 117;
/** Broker: The telemetry push is too large. */
export const RD_KAFKA_RESP_ERR_TELEMETRY_TOO_LARGE = 118;
/** Broker: The transaction must be aborted. */
export const RD_KAFKA_RESP_ERR_TRANSACTION_ABORTABLE = 120;
/** Broker: The client must bootstrap again. */
export const RD_KAFKA_RESP_ERR_REBOOTSTRAP_REQUIRED = 129;
/** Another name for NOT_LEADER_FOR_PARTITION. */
export const RD_KAFKA_RESP_ERR_NOT_LEADER_OR_FOLLOWER = RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION;
/** Another name for COORDINATOR_LOAD_IN_PROGRESS. */
export const RD_KAFKA_RESP_ERR_GROUP_LOAD_IN_PROGRESS =
  RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS;
/** Another name for COORDINATOR_NOT_AVAILABLE. */
export const RD_KAFKA_RESP_ERR_GROUP_COORDINATOR_NOT_AVAILABLE =
  RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE;
/** Another name for NOT_COORDINATOR. */
export const RD_KAFKA_RESP_ERR_NOT_COORDINATOR_FOR_GROUP = RD_KAFKA_RESP_ERR_NOT_COORDINATOR;
/** A bound of a range of codes, never reported. */
export const RD_KAFKA_RESP_ERR__BEGIN = -200;
/** A bound of a range of codes, never reported. */
export const RD_KAFKA_RESP_ERR__END = -100;
/** A bound of a range of codes, never reported. */
export const RD_KAFKA_RESP_ERR_END_ALL = 130;

/** An error code: 0 for success, below -1 if raised locally, otherwise from a broker. */
export type rd_kafka_resp_err_t =
  | -199
  | -198
  | -197
  | -196
  | -195
  | -194
  | -193
  | -192
  | -191
  | -190
  | -189
  | -188
  | -187
  | -186
  | -185
  | -184
  | -183
  | -182
  | -181
  | -180
  | -179
  | -178
  | -177
  | -176
  | -175
  | -174
  | -173
  | -172
  | -171
  | -170
  | -169
  | -168
  | -167
  | -166
  | -165
  | -164
  | -163
  | -162
  | -161
  | -160
  | -159
  | -158
  | -157
  | -156
  | -155
  | -154
  | -153
  | -152
  | -151
  | -150
  | -149
  | -148
  | -147
  | -146
  | -145
  | -144
  | -143
  | -142
  | -141
  | -140
  | -139
  | -138
  | -137
  | -1
  | 0
  | 1
  | 2
  | 3
  | 4
  | 5
  | 6
  | 7
  | 8
  | 9
  | 10
  | 11
  | 12
  | 13
  | 14
  | 15
  | 16
  | 17
  | 18
  | 19
  | 20
  | 21
  | 22
  | 23
  | 24
  | 25
  | 26
  | 27
  | 28
  | 29
  | 30
  | 31
  | 32
  | 33
  | 34
  | 35
  | 36
  | 37
  | 38
  | 39
  | 40
  | 41
  | 42
  | 43
  | 44
  | 45
  | 46
  | 47
  | 48
  | 49
  | 50
  | 51
  | 52
  | 53
  | 54
  | 55
  | 56
  | 57
  | 58
  | 59
  | 60
  | 61
  | 62
  | 63
  | 64
  | 65
  | 66
  | 67
  | 68
  | 69
  | 70
  | 71
  | 72
  | 73
  | 74
  | 75
  | 76
  | 77
  | 78
  | 79
  | 80
  | 81
  | 82
  | 83
  | 84
  | 85
  | 86
  | 87
  | 88
  | 89
  | 90
  | 91
  | 92
  | 93
  | 94
  | 95
  | 96
  | 97
  | 100
  | 103
  | 104
  | 105
  | 110
  | 111
  | 112
  | 113
  | 114
  | 115
  | 117
  | 118
  | 120
  | 129;
