#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "producer/state/partition.h"
#include "runtime/context.h"

namespace shim {

// Records that wait for their topic's metadata, or behind others that do.
struct WaitingChunk {
  // In `partitions`, for a record whose sender's partitioner has yet to answer.
  static constexpr int32_t kUndecided = INT32_MIN + 1;

  BatchPtr batch;
  std::vector<int32_t> partitions;  // As requested, or as a handle's partitioner has decided.
  uint32_t serial = 0;

  // How many records have been moved out, so that a failed allocation loses no record.
  size_t moved = 0;
  std::map<int32_t, BatchPtr> failed;  // By the partition that their reports name.
};

// The producer's lock guards topics and partitions. `TopicLifetimes` says when they end.
struct Topic : TopicInfo {
  Topic(std::string topic_name, int32_t number, const TopicSettings& initial)
      : TopicInfo(std::move(topic_name), number), settings(initial) {}

  TopicSettings settings;
  int64_t settings_revision = 0;  // Counts the changes of `settings`.
  bool is_spooled = false;        // A spool has messages for it, which carry their own settings.
  int64_t users = 0;              // Open topic handles.
  int64_t users_by_name = 0;      // The users that exist only because a message named the topic.
  Instant closed_at = 0;
  // Each batch has a copy, which keeps the topic from being freed.
  const std::shared_ptr<void> pin = std::make_shared<char>();

  // There may be more than `partition_count`, after the topic was created again with fewer.
  std::vector<std::unique_ptr<Partition>> partitions;

  std::list<WaitingChunk> waiting;
  int32_t sticky_partition = -1;
  Instant sticky_until = 0;

  // What the answers to Produce have shown.
  size_t batch_bytes_max = 0;  // Lowered when the broker finds a batch too large.
  bool uses_log_append_time = false;
  // Under `Idempotence::Auto`, the topic's batches then go unnumbered.
  bool refuses_numbers = false;

  TopicTally tally;

  void check_invariants() const;

  Partition* find_partition(int32_t number) const {
    return number >= 0 && number < partition_count ? partitions[static_cast<size_t>(number)].get()
                                                   : nullptr;
  }

  Instant deadline_of(const Batch& batch) const {
    return settings.message_timeout == 0 ? kNever
                                         : batch.last_enqueued_at + settings.message_timeout;
  }

  bool has_messages() const {
    return is_spooled || !waiting.empty() ||
           std::ranges::any_of(partitions, [](const auto& one) { return !one->batches.empty(); });
  }

  bool in_use() const { return users > 0 || has_messages(); }

  // Whether a Metadata request may create the topic: the caller has opened the topic, or a message
  // needs it. While the cluster rejects the topic, such a message is refused and not queued, so any
  // user counts.
  bool may_be_created() const {
    return users > users_by_name || (users > 0 && refusal != Code::NoError) || has_messages();
  }
};

inline const TopicSettings& Partition::settings() const {
  if (spooled_settings) return *spooled_settings;
  return topic.settings;
}

inline size_t Partition::batch_bytes_max() const {
  return spooled_settings ? std::min(spooled_settings->batch_bytes_max, topic.batch_bytes_max)
                          : topic.batch_bytes_max;
}

inline Instant Partition::deadline_of(const Batch& batch) const {
  const Micros timeout = settings().message_timeout;
  return timeout == 0 ? kNever : batch.last_enqueued_at + timeout;
}

// A producer's topics. An index is not used again after its topic has been removed.
class Topics final : public TopicCatalog {
 public:
  // The settings apply only if the topic has no user and no message. Otherwise the topic takes only
  // stronger acks, so that no message is sent with weaker acks than its sender gave.
  Topic& open(const std::string& name, const TopicSettings& settings, size_t batch_bytes_max);

  void remove(const std::set<const Topic*>& topics);

  Topic* find(const std::string& name) const override;
  Topic* find(int32_t index) const override {
    Topic* topic = by_index_[place_of(index)];
    return topic != nullptr && topic->index == index ? topic : nullptr;
  }

  Topic& operator[](int32_t index) const {
    SHIM_ASSERT(find(index) != nullptr);
    return *by_index_[place_of(index)];
  }
  const std::vector<std::unique_ptr<Topic>>& all() const { return all_; }

  std::vector<TopicInfo*> infos() const override;
  std::vector<PartitionInfo*> partitions_of(TopicInfo& info, int32_t count_min) override;
  TopicDemand demand_for(const TopicInfo& info) const override;
  bool has_messages(const PartitionInfo& info) const override {
    return !static_cast<const Partition&>(info).batches.empty();
  }

  // Changes whenever a topic stops being ready for messages, or loses partitions. It is never 0.
  // A lease on a ring covers only the topics that were checked at the current revision.
  int32_t revision() const { return revision_; }
  void note_change() { revision_ = revision_ % INT32_MAX + 1; }

  void check_invariants() const;

  // What the removed topics had sent.
  const PartitionTally& removed_tally() const { return removed_tally_; }

 private:
  size_t place_of(int32_t index) const {
    return static_cast<size_t>(index) & (by_index_.size() - 1);
  }
  Topic& add(const std::string& name, const TopicSettings& settings);

  std::vector<std::unique_ptr<Topic>> all_;
  std::map<std::string, Topic*> by_name_;
  std::vector<Topic*> by_index_{nullptr};  // Indexes are chosen so that none collide here.
  int32_t last_index_ = -1;
  int32_t revision_ = 1;
  PartitionTally removed_tally_;
};

}  // namespace shim
