// The requests that describe the cluster and its logs.
#pragma once

#include "protocol/api.h"

namespace shim {

struct BrokerEndpoint {
  int32_t id = -1;
  std::string host;
  int32_t port = 0;
  NullableString rack;

  template <class Io>
  void fields(Io& io) {
    io(id, host, port, rack);
    io.tagged_fields();
  }
};

struct PartitionMetadata {
  Code error = Code::NoError;
  int32_t index = 0;
  int32_t leader = -1;
  int32_t leader_epoch = -1;
  std::vector<int32_t> replicas;
  std::vector<int32_t> in_sync_replicas;
  std::vector<int32_t> offline_replicas;

  template <class Io>
  void fields(Io& io) {
    io(error, index, leader);
    if (io.version() >= 7) io(leader_epoch);
    io(replicas, in_sync_replicas);
    if (io.version() >= 5) io(offline_replicas);
    io.tagged_fields();
  }
};

struct TopicMetadata {
  Code error = Code::NoError;
  std::string name;
  Uuid id{};
  bool internal = false;
  std::vector<PartitionMetadata> partitions;
  int32_t authorized_operations = INT32_MIN;

  template <class Io>
  void fields(Io& io) {
    io(error, name);
    if (io.version() >= 10) io(id);
    io(internal, partitions);
    if (io.version() >= 8) io(authorized_operations);
    io.tagged_fields();
  }
};

struct MetadataResponse {
  int32_t throttle_ms = 0;
  std::vector<BrokerEndpoint> brokers;
  NullableString cluster_id;
  int32_t controller_id = -1;
  std::vector<TopicMetadata> topics;
  int32_t authorized_operations = INT32_MIN;
  Code error = Code::NoError;

  template <class Io>
  void fields(Io& io) {
    io(throttle_ms, brokers, cluster_id, controller_id, topics);
    if (io.version() >= 8 && io.version() <= 10) io(authorized_operations);
    if (io.version() >= 13) io(error);
    io.tagged_fields();
  }
};

struct MetadataTopicName {
  Uuid id{};
  std::string name;

  template <class Io>
  void fields(Io& io) {
    if (io.version() >= 10) io(id);
    io(name);
    io.tagged_fields();
  }
};

struct MetadataRequest {
  static constexpr const Api& kApi = kMetadata;
  using Response = MetadataResponse;

  std::optional<std::vector<MetadataTopicName>> topics;  // Null asks for all.
  bool allow_auto_create = false;
  bool include_cluster_operations = false;
  bool include_topic_operations = false;

  template <class Io>
  void fields(Io& io) {
    io(topics, allow_auto_create);
    if (io.version() >= 8 && io.version() <= 10) io(include_cluster_operations);
    if (io.version() >= 8) io(include_topic_operations);
    io.tagged_fields();
  }
};

// The shape in which most messages group partitions.
template <class Partition>
struct ByTopic {
  std::string name;
  std::vector<Partition> partitions;

  template <class Io>
  void fields(Io& io) {
    io(name, partitions);
    io.tagged_fields();
  }
};

inline constexpr int64_t kLatestOffset = -1;
inline constexpr int64_t kEarliestOffset = -2;

struct ListedOffset {
  int32_t index = 0;
  Code error = Code::NoError;
  int64_t timestamp = -1;
  int64_t offset = -1;
  int32_t leader_epoch = -1;

  template <class Io>
  void fields(Io& io) {
    io(index, error, timestamp, offset);
    if (io.version() >= 4) io(leader_epoch);
    io.tagged_fields();
  }
};

struct ListOffsetsResponse {
  int32_t throttle_ms = 0;
  std::vector<ByTopic<ListedOffset>> topics;

  template <class Io>
  void fields(Io& io) {
    io(throttle_ms, topics);
    io.tagged_fields();
  }
};

struct OffsetQuery {
  int32_t index = 0;
  int32_t leader_epoch = -1;
  int64_t timestamp = kLatestOffset;

  template <class Io>
  void fields(Io& io) {
    io(index);
    if (io.version() >= 4) io(leader_epoch);
    io(timestamp);
    io.tagged_fields();
  }
};

struct ListOffsetsRequest {
  static constexpr const Api& kApi = kListOffsets;
  using Response = ListOffsetsResponse;

  int32_t replica_id = -1;
  int8_t isolation_level = 0;
  std::vector<ByTopic<OffsetQuery>> topics;

  template <class Io>
  void fields(Io& io) {
    io(replica_id, isolation_level, topics);
    io.tagged_fields();
  }
};

}  // namespace shim
