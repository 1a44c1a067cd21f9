// The requests that create, grow and delete topics.
#pragma once

#include "protocol/api.h"

namespace shim {

// For a count of partitions or replicas that is left to the broker, or to an assignment.
inline constexpr int16_t kUnspecifiedCount = -1;
inline constexpr int16_t kBrokerDefaultsFromVersion = 4;

// What all three replies say of a topic. Only the reply to CreateTopics gives an id.
struct TopicOutcome {
  std::string name;
  Code error = Code::NoError;
  NullableString message;
  Uuid id{};
};

template <class Outcome>
struct TopicOutcomes {
  int32_t throttle_ms = 0;
  std::vector<Outcome> topics;

  template <class Io>
  void fields(Io& io) {
    io(throttle_ms, topics);
    io.tagged_fields();
  }
};

struct TopicConfig {
  std::string name;
  NullableString value;

  template <class Io>
  void fields(Io& io) {
    io(name, value);
    io.tagged_fields();
  }
};

struct DescribedConfig : TopicConfig {
  bool read_only = false;
  int8_t source = -1;
  bool sensitive = false;

  template <class Io>
  void fields(Io& io) {
    io(name, value, read_only, source, sensitive);
    io.tagged_fields();
  }
};

struct CreatedTopic : TopicOutcome {
  int32_t partition_count = kUnspecifiedCount;
  int16_t replica_count = kUnspecifiedCount;
  std::optional<std::vector<DescribedConfig>> configs;

  template <class Io>
  void fields(Io& io) {
    io(name);
    if (io.version() >= 7) io(id);
    io(error, message);
    if (io.version() >= 5) io(partition_count, replica_count, configs);
    io.tagged_fields();
  }
};

struct PartitionReplicas {
  int32_t index = 0;
  std::vector<int32_t> broker_ids;

  template <class Io>
  void fields(Io& io) {
    io(index, broker_ids);
    io.tagged_fields();
  }
};

struct NewTopic {
  std::string name;
  int32_t partition_count = kUnspecifiedCount;
  int16_t replica_count = kUnspecifiedCount;
  std::vector<PartitionReplicas> assignments;  // With these, both counts are unspecified.
  std::vector<TopicConfig> configs;

  template <class Io>
  void fields(Io& io) {
    io(name, partition_count, replica_count, assignments, configs);
    io.tagged_fields();
  }
};

struct CreateTopicsRequest {
  static constexpr const Api& kApi = kCreateTopics;
  using Response = TopicOutcomes<CreatedTopic>;

  std::vector<NewTopic> topics;
  int32_t timeout_ms = 0;
  bool validate_only = false;

  template <class Io>
  void fields(Io& io) {
    io(topics, timeout_ms, validate_only);
    io.tagged_fields();
  }
};

struct GrownTopic : TopicOutcome {
  template <class Io>
  void fields(Io& io) {
    io(name, error, message);
    io.tagged_fields();
  }
};

struct AddedReplicas {
  std::vector<int32_t> broker_ids;

  template <class Io>
  void fields(Io& io) {
    io(broker_ids);
    io.tagged_fields();
  }
};

struct NewPartitions {
  std::string name;
  int32_t total_count = 0;
  std::optional<std::vector<AddedReplicas>> assignments;  // One for each added partition.

  template <class Io>
  void fields(Io& io) {
    io(name, total_count, assignments);
    io.tagged_fields();
  }
};

struct CreatePartitionsRequest {
  static constexpr const Api& kApi = kCreatePartitions;
  using Response = TopicOutcomes<GrownTopic>;

  std::vector<NewPartitions> topics;
  int32_t timeout_ms = 0;
  bool validate_only = false;

  template <class Io>
  void fields(Io& io) {
    io(topics, timeout_ms, validate_only);
    io.tagged_fields();
  }
};

struct DeletedTopic : TopicOutcome {
  template <class Io>
  void fields(Io& io) {
    io(name, error);
    if (io.version() >= 5) io(message);
    io.tagged_fields();
  }
};

// A bare string on the wire, so it has no tagged fields.
struct TopicToDelete {
  std::string name;

  template <class Io>
  void fields(Io& io) {
    io(name);
  }
};

struct DeleteTopicsRequest {
  static constexpr const Api& kApi = kDeleteTopics;
  using Response = TopicOutcomes<DeletedTopic>;

  std::vector<TopicToDelete> topics;
  int32_t timeout_ms = 0;

  template <class Io>
  void fields(Io& io) {
    io(topics, timeout_ms);
    io.tagged_fields();
  }
};

}  // namespace shim
