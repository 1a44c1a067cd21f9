// The requests behind idempotence and transactions.
#pragma once

#include "protocol/metadata_messages.h"

namespace shim {

struct InitProducerIdResponse {
  int32_t throttle_ms = 0;
  Code error = Code::NoError;
  int64_t producer_id = -1;
  int16_t producer_epoch = -1;

  template <class Io>
  void fields(Io& io) {
    io(throttle_ms, error, producer_id, producer_epoch);
    io.tagged_fields();
  }
};

struct InitProducerIdRequest {
  static constexpr const Api& kApi = kInitProducerId;
  using Response = InitProducerIdResponse;

  NullableString transactional_id;
  int32_t transaction_timeout_ms = 0;
  int64_t producer_id = -1;
  int16_t producer_epoch = -1;

  template <class Io>
  void fields(Io& io) {
    io(transactional_id, transaction_timeout_ms);
    if (io.version() >= 3) io(producer_id, producer_epoch);
    io.tagged_fields();
  }
};

struct FindCoordinatorResponse {
  int32_t throttle_ms = 0;
  Code error = Code::NoError;
  NullableString error_message;
  BrokerEndpoint coordinator;

  template <class Io>
  void fields(Io& io) {
    io(throttle_ms, error, error_message, coordinator.id, coordinator.host, coordinator.port);
    io.tagged_fields();
  }
};

inline constexpr int8_t kGroupCoordinator = 0;
inline constexpr int8_t kTransactionCoordinator = 1;

struct FindCoordinatorRequest {
  static constexpr const Api& kApi = kFindCoordinator;
  using Response = FindCoordinatorResponse;

  std::string key;
  int8_t key_type = kGroupCoordinator;

  template <class Io>
  void fields(Io& io) {
    io(key, key_type);
    io.tagged_fields();
  }
};

struct PartitionError {
  int32_t index = 0;
  Code error = Code::NoError;

  template <class Io>
  void fields(Io& io) {
    io(index, error);
    io.tagged_fields();
  }
};

struct PartitionErrorsResponse {
  int32_t throttle_ms = 0;
  std::vector<ByTopic<PartitionError>> topics;

  template <class Io>
  void fields(Io& io) {
    io(throttle_ms, topics);
    io.tagged_fields();
  }
};

struct AddPartitionsToTxnRequest {
  static constexpr const Api& kApi = kAddPartitionsToTxn;
  using Response = PartitionErrorsResponse;

  std::string transactional_id;
  int64_t producer_id = -1;
  int16_t producer_epoch = -1;
  std::vector<ByTopic<int32_t>> topics;

  template <class Io>
  void fields(Io& io) {
    io(transactional_id, producer_id, producer_epoch, topics);
    io.tagged_fields();
  }
};

struct AddOffsetsToTxnResponse {
  int32_t throttle_ms = 0;
  Code error = Code::NoError;

  template <class Io>
  void fields(Io& io) {
    io(throttle_ms, error);
    io.tagged_fields();
  }
};

struct AddOffsetsToTxnRequest {
  static constexpr const Api& kApi = kAddOffsetsToTxn;
  using Response = AddOffsetsToTxnResponse;

  std::string transactional_id;
  int64_t producer_id = -1;
  int16_t producer_epoch = -1;
  std::string group_id;

  template <class Io>
  void fields(Io& io) {
    io(transactional_id, producer_id, producer_epoch, group_id);
    io.tagged_fields();
  }
};

struct CommittedOffset {
  int32_t index = 0;
  int64_t offset = -1;
  int32_t leader_epoch = -1;
  NullableString metadata;

  template <class Io>
  void fields(Io& io) {
    io(index, offset);
    if (io.version() >= 2) io(leader_epoch);
    io(metadata);
    io.tagged_fields();
  }
};

struct TxnOffsetCommitRequest {
  static constexpr const Api& kApi = kTxnOffsetCommit;
  using Response = PartitionErrorsResponse;

  std::string transactional_id;
  std::string group_id;
  int64_t producer_id = -1;
  int16_t producer_epoch = -1;
  int32_t generation_id = -1;
  std::string member_id;
  NullableString group_instance_id;
  std::vector<ByTopic<CommittedOffset>> topics;

  static constexpr int16_t kMemberFrom = 3;
  bool names_member() const {
    return generation_id != -1 || !member_id.empty() || group_instance_id.has_value();
  }

  template <class Io>
  void fields(Io& io) {
    io(transactional_id, group_id, producer_id, producer_epoch);
    if (io.version() >= kMemberFrom) io(generation_id, member_id, group_instance_id);
    io(topics);
    io.tagged_fields();
  }
};

struct EndTxnResponse {
  int32_t throttle_ms = 0;
  Code error = Code::NoError;
  int64_t producer_id = -1;
  int16_t producer_epoch = -1;

  template <class Io>
  void fields(Io& io) {
    io(throttle_ms, error);
    if (io.version() >= 5) io(producer_id, producer_epoch);
    io.tagged_fields();
  }
};

struct EndTxnRequest {
  static constexpr const Api& kApi = kEndTxn;
  using Response = EndTxnResponse;

  std::string transactional_id;
  int64_t producer_id = -1;
  int16_t producer_epoch = -1;
  bool commit = false;

  template <class Io>
  void fields(Io& io) {
    io(transactional_id, producer_id, producer_epoch, commit);
    io.tagged_fields();
  }
};

}  // namespace shim
