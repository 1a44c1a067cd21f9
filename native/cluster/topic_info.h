// What the cluster has said of a topic. `Metadata` writes these structs, and the producer's `Topic`
// and `Partition` derive from them.
#pragma once

#include <string>
#include <vector>

#include "protocol/error_code.h"
#include "protocol/wire.h"
#include "runtime/instant.h"

namespace shim {

struct PartitionInfo {
  explicit PartitionInfo(int32_t number) : index(number) {}

  const int32_t index;
  int32_t leader = -1;
  int32_t leader_epoch = -1;
  int stale_answers = 0;  // How many answers in a row have had a lower epoch.
};

struct TopicInfo {
  TopicInfo(std::string topic_name, int32_t number) : name(std::move(topic_name)), index(number) {}

  const std::string name;
  const int32_t index;
  int32_t partition_count = 0;  // 0 until known.
  Uuid id{};
  Code refusal = Code::NoError;    // What `produce` answers while the cluster rejects the topic.
  Code rejection = Code::NoError;  // What its queued messages then fail with.
  Instant missing_since = kNever;
};

// Why the producer wants a topic described.
struct TopicDemand {
  bool is_in_use = false;
  bool may_be_created = false;
  Micros message_timeout = 0;  // 0 is none.
};

// The topics that `Metadata` keeps current. The producer owns them.
class TopicCatalog {
 public:
  virtual ~TopicCatalog() = default;

  // Null if there is no such topic.
  virtual TopicInfo* find(const std::string& name) const = 0;
  virtual TopicInfo* find(int32_t index) const = 0;
  virtual std::vector<TopicInfo*> infos() const = 0;

  // The topic's partitions, by index. Partitions are first added until there are `count_min`.
  virtual std::vector<PartitionInfo*> partitions_of(TopicInfo& topic, int32_t count_min) = 0;

  virtual TopicDemand demand_for(const TopicInfo& topic) const = 0;
  virtual bool has_messages(const PartitionInfo& partition) const = 0;
};

}  // namespace shim
