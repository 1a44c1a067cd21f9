#pragma once

#include "producer/reports/event.h"
#include "producer/state/topic.h"
#include "producer/statistics/json_writer.h"

namespace shim {

// A topic's statistics. A snapshot is taken under the producer's lock and turned into text without
// the lock, as the text for thousands of partitions takes long.
class TopicSnapshot {
 public:
  // Starts the topic's windows afresh.
  TopicSnapshot(Topic& topic, Instant now);

  void write(JsonWriter& json) const;

  // Adds each partition to its leader's list.
  void write_by_leader(std::map<int32_t, JsonWriter>& lists) const;

 private:
  struct PartitionView {
    int32_t index = kUnassignedPartition;
    int32_t leader = -1;
    int32_t leader_epoch = -1;
    bool unknown = false;
    PartitionTally tally;
    int32_t sequence_awaited = 0;
    Load open;    // In the batch that still takes records.
    Load sealed;  // Waiting to be sent, or sent again.
    int64_t in_flight = 0;
  };

  static PartitionView view_of(const Partition& partition);
  static void write_partition(JsonWriter& json, const PartitionView& partition);

  std::string name_;
  int64_t age_ms_;
  int64_t metadata_age_ms_;
  Window batch_bytes_;
  Window batch_messages_;
  std::vector<PartitionView> partitions_;
};

// -1 for what has not happened.
inline int64_t age(Instant now, Instant then, Micros unit = 1) {
  return then == kNever ? -1 : (now - then) / unit;
}

void write_window(JsonWriter& json, std::string_view name, const Window& window);

}  // namespace shim
