#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "runtime/context.h"
#include "runtime/tallies.h"

namespace shim {

struct Topic;

// Where a partition stands in the idempotent producer's numbering.
struct Sequencing {
  ProducerIdentity identity;
  int32_t next = 0;
  bool gap = false;              // A number was used up without being stored.
  Code refusal = Code::NoError;  // The broker would not take the oldest batch's number.
  Instant pipelining_until = 0;  // The leader is known to hold our state until then.

  // Of our last acknowledged batch.
  int64_t end_offset = 0;  // Past its last record; 0 if unknown.
  int64_t max_timestamp_ms = INT64_MAX;

  // For numbering from 0 again within an epoch: see `Sequencer::plan_restart`.
  int64_t deleted_until = 0;  // What `end_offset` was at the last restart.
  Instant stray_request_until = 0;
  bool restart_planned = false;
};

struct Partition {
  Partition(Topic& owner, int32_t number, Timers& timers,
            const std::function<void(Partition&)>& on_timer)
      : topic(owner),
        index(number),
        send_timer(timers, [this, &on_timer] { on_timer(*this); }),
        expiry_timer(timers, [this, &on_timer] { on_timer(*this); }) {}

  std::string name() const;  // As in "orders [3]".

  Batch* open_batch = nullptr;  // The last batch, while it takes records.
  Instant lingers_until = 0;    // Of the open batch; 0 until the sender has looked at it.
  size_t last_batch_bytes = 0;
  Topic& topic;
  const int32_t index;
  int32_t leader = -1;
  int32_t leader_epoch = -1;
  int stale_answers = 0;  // In a row, with a lower epoch.

  // Every unsettled batch, in produce order. Those in flight come before `unsent`.
  BatchList batches;
  BatchList::iterator unsent = batches.end();

  size_t requests_in_flight = 0;  // Also for batches that were settled meanwhile.
  int32_t in_flight_to = -1;
  bool recovering = false;  // After an error, batches go one at a time, oldest first.
  bool paused = false;      // By the caller. Its batches wait, and still expire.
  Instant retry_at = 0;
  Sequencing sequencing;
  PartitionTally tally;
  std::string last_refusal;  // Of an attempt that was retried, if none has succeeded since.

  // Which of the sender's lists it is on.
  int32_t listed_for_broker = -1;
  bool listed_as_lingering = false;
  bool listed_as_held = false;

  Timer send_timer;
  Timer expiry_timer;
};

// Records that wait for their topic's metadata, or behind others that do.
struct WaitingChunk {
  // In `partitions`, for a record whose sender's partitioner has yet to answer.
  static constexpr int32_t kUndecided = INT32_MIN + 1;

  BatchPtr batch;
  std::vector<int32_t> partitions;  // As requested, or as a handle's partitioner has decided.
  uint32_t serial = 0;

  // How far it has been taken apart, so that a failed allocation loses no record.
  size_t moved = 0;
  std::map<int32_t, BatchPtr> failed;  // By the partition that their reports name.
};

// The producer's lock guards topics and partitions. `TopicLifetimes` says when they end.
struct Topic {
  Topic(std::string topic_name, int32_t number, const TopicSettings& initial)
      : name(std::move(topic_name)), index(number), settings(initial) {}

  const std::string name;
  const int32_t index;
  TopicSettings settings;
  int64_t settings_revision = 0;      // Counts their changes.
  bool has_interim_settings = false;  // A spool has opened it, and no handle has yet.
  int64_t users = 0;                  // Open topic handles.
  int64_t users_by_name = 0;  // Those of them that are open only because a message named the topic.
  Instant closed_at = 0;
  const std::shared_ptr<void> pin = std::make_shared<char>();  // Each of its batches has a copy.

  int32_t partition_count = 0;  // 0 until known; may be less than `partitions.size()`.
  std::vector<std::unique_ptr<Partition>> partitions;
  Uuid id{};
  Code refusal = Code::NoError;    // What `produce` answers while the cluster rejects the topic.
  Code rejection = Code::NoError;  // What its queued messages then fail with.
  Instant missing_since = kNever;
  Instant too_small_since = kNever;  // For the partitions that a spool names.

  std::list<WaitingChunk> waiting;
  int32_t sticky_partition = -1;
  Instant sticky_until = 0;
  size_t batch_bytes_max = 0;  // Lowered when the broker finds a batch too large.
  bool uses_log_append_time = false;
  bool refuses_numbers = false;  // So its batches go without them, under `Idempotence::Auto`.
  TopicTally tally;

  Partition* find_partition(int32_t number) const {
    return number >= 0 && number < partition_count ? partitions[static_cast<size_t>(number)].get()
                                                   : nullptr;
  }

  Instant deadline_of(const Batch& batch) const {
    return settings.message_timeout == 0 ? kNever
                                         : batch.last_enqueued_at + settings.message_timeout;
  }

  bool has_messages() const {
    return !waiting.empty() ||
           std::ranges::any_of(partitions, [](const auto& one) { return !one->batches.empty(); });
  }

  bool in_use() const { return users > 0 || has_messages(); }

  // Whether asking about the topic may create it: the caller holds it open, or a message needs it.
  // While the cluster rejects the topic, such a message is refused and not queued.
  bool may_be_created() const {
    return users > users_by_name || (users > 0 && refusal != Code::NoError) || has_messages();
  }
};

// A producer's topics. An index is not used again after its topic has been removed.
class Topics {
 public:
  // The settings apply only if the topic has no user and no message. Otherwise it takes only
  // stronger acks, so that no message is sent with weaker acks than its sender gave.
  Topic& open(const std::string& name, const TopicSettings& settings, size_t batch_bytes_max);

  void remove(const std::set<const Topic*>& topics);

  Topic* find(const std::string& name) const;
  Topic* find(int32_t index) const {
    Topic* topic = by_index_[place_of(index)];
    return topic != nullptr && topic->index == index ? topic : nullptr;
  }

  // It must exist.
  Topic& operator[](int32_t index) const { return *by_index_[place_of(index)]; }
  const std::vector<std::unique_ptr<Topic>>& all() const { return all_; }

  // What the removed ones had sent.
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
  PartitionTally removed_tally_;
};

}  // namespace shim
