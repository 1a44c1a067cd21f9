#pragma once

#include "protocol/metadata_messages.h"

namespace shim {

struct LeaderHint {
  int32_t leader = -1;
  int32_t leader_epoch = -1;

  template <class Io>
  void fields(Io& io) {
    io(leader, leader_epoch);
    io.tagged_fields();
  }
};

struct RecordError {
  int32_t record_index = 0;
  NullableString message;

  template <class Io>
  void fields(Io& io) {
    io(record_index, message);
    io.tagged_fields();
  }
};

struct ProduceResult {
  int32_t index = 0;
  Code error = Code::NoError;
  int64_t base_offset = -1;
  int64_t log_append_time_ms = -1;
  int64_t log_start_offset = -1;
  std::vector<RecordError> record_errors;
  NullableString error_message;
  std::optional<LeaderHint> hint;  // From version 10.
  bool has_log_start_offset = true;
  bool has_record_errors = true;  // Whether the version has room for them.

  // Some brokers leave the offset at 0 when they refuse a batch. A broker that has really appended
  // the batch also gives the log's start offset.
  bool names_offset() const {
    return base_offset > 0 ||
           (base_offset == 0 && (log_start_offset >= 0 || !has_log_start_offset));
  }

  template <class Io>
  void fields(Io& io) {
    io(index, error, base_offset, log_append_time_ms);
    has_log_start_offset = io.version() >= 5;
    if (has_log_start_offset) io(log_start_offset);
    has_record_errors = io.version() >= 8;
    if (has_record_errors) io(record_errors, error_message);
    io.tagged_fields(tag(0, hint));
  }
};

struct ProduceResponse {
  std::vector<ByTopic<ProduceResult>> topics;
  int32_t throttle_ms = 0;
  std::optional<std::vector<BrokerEndpoint>> hinted_brokers;  // From version 10.

  template <class Io>
  void fields(Io& io) {
    io(topics, throttle_ms);
    io.tagged_fields(tag(0, hinted_brokers));
  }
};

struct PartitionRecords {
  int32_t index = 0;
  Bytes batch;

  template <class Io>
  void fields(Io& io) {
    io(index, batch);
    io.tagged_fields();
  }
};

// The producer writes this layout by hand, so as not to copy its batches.
struct ProduceRequest {
  static constexpr const Api& kApi = kProduce;
  using Response = ProduceResponse;

  NullableString transactional_id;
  int16_t acks = -1;
  int32_t timeout_ms = 0;
  std::vector<ByTopic<PartitionRecords>> topics;

  template <class Io>
  void fields(Io& io) {
    io(transactional_id, acks, timeout_ms, topics);
    io.tagged_fields();
  }
};

}  // namespace shim
