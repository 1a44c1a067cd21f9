#pragma once

#include <algorithm>
#include <memory>

#include "mock/partition_log.h"
#include "protocol/metadata_messages.h"

namespace shim::mock {

inline constexpr int32_t kAutoCreatedPartitions = 4;
inline constexpr int32_t kDefaultReplicas = 3;
inline constexpr int32_t kClusterPartitionsMax = 100'000;

using TopicPartition = std::pair<std::string, int32_t>;

struct Partition {
  int32_t leader = -1;
  int32_t leader_epoch = 0;
  std::vector<int32_t> assigned;  // Its replicas, if a request chose them.
  std::shared_ptr<PartitionLog> log = std::make_shared<PartitionLog>();
};

struct Topic {
  Uuid id{};
  int32_t replica_count = 1;
  std::vector<Partition> partitions;
  // The error for Metadata requests, and for attempts to add a partition to a transaction.
  Code error = Code::NoError;
  bool log_append_time = false;
  bool is_compacted = false;    // So every record needs a key.
  bool has_old_format = false;  // From before Kafka 0.11, which has no sequence numbers.
};

// The cluster's topics. Replicas are always in sync, so a partition has one log whoever leads it.
class Topics {
 public:
  explicit Topics(size_t retained_bytes_max) : retained_bytes_max_(retained_bytes_max) {}

  // Spreads every partition anew over these brokers, which are in ascending order.
  void set_brokers(std::vector<int32_t> ids);
  int32_t broker_count() const { return static_cast<int32_t>(broker_ids_.size()); }
  bool has_broker(int32_t id) const { return std::ranges::binary_search(broker_ids_, id); }
  // The broker at this place, modulo the number of brokers. -1 if there is no broker.
  int32_t broker_at(size_t place) const {
    return broker_ids_.empty() ? -1 : broker_ids_[place % broker_ids_.size()];
  }

  // Why no topic can be created under this name.
  Code name_refusal(const std::string& name) const;
  bool has_room_for(int32_t partition_count) const {
    return partition_count > 0 && partition_count <= kClusterPartitionsMax - partition_count_;
  }

  // Leaders are assigned in turn, starting with the first broker for partition 0.
  Code create(const std::string& name, int32_t partition_count,
              int32_t replica_count = kDefaultReplicas);
  // A topic created again under the name has a new id, empty logs and leader epochs from 0.
  Code remove(const std::string& name);
  Code add_partitions(const std::string& name, int32_t count);
  // Gives the last partitions of a topic these replicas, of which the first leads.
  void assign_last(const std::string& name, const std::vector<std::vector<int32_t>>& replicas);
  void forget_producers();
  // What a clean restart does to the partitions that the broker leads.
  void note_restart(int32_t broker_id);

  // These three create the topic if it is missing. A leader of -1 is none.
  Code set_leader(const std::string& name, int32_t index, int32_t leader);
  Code set_error(const std::string& name, Code error);
  Code set_log_append_time(const std::string& name, bool enabled);

  // Null if there is none.
  Topic* find(const std::string& name);
  Partition* find(const std::string& name, int32_t index);

  // Empty if there is no such partition.
  std::vector<LoggedRecord> records(const std::string& name, int32_t index,
                                    Isolation isolation = Isolation::ReadCommitted);

  TopicMetadata describe(const std::string& name) const;
  std::vector<TopicMetadata> describe_all() const;

  // Appends, then drops the cluster's oldest batches until the rest fit the limit.
  Appended append(Partition& partition, const BatchHeader& header, Bytes records,
                  int64_t append_time_ms);

 private:
  struct Retained {
    std::weak_ptr<PartitionLog> log;
    size_t bytes;
  };

  Code ensure(const std::string& name, int32_t partition_count);
  std::vector<int32_t> replicas_of(const Topic& topic, size_t index) const;

  std::vector<int32_t> broker_ids_;
  size_t retained_bytes_max_;
  std::map<std::string, Topic> by_name_;
  int64_t created_count_ = 0;
  int32_t partition_count_ = 0;
  std::deque<Retained> retained_;
  size_t retained_bytes_ = 0;
};

}  // namespace shim::mock
