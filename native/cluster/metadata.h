#pragma once

#include <map>

#include "cluster/cluster.h"
#include "cluster/expectation.h"
#include "cluster/topic_info.h"

namespace shim {

class MetadataObserver {
 public:
  virtual ~MetadataObserver() = default;

  // The partition has another leader or epoch. `has_moved` means another broker, in a later epoch.
  virtual void leader_changed(PartitionInfo& partition, bool has_moved) = 0;

  // A reply has updated the topic's partitions and leaders.
  virtual void topic_updated(TopicInfo& topic) = 0;

  // The topic was deleted and created again, so the brokers have forgotten its sequence numbers.
  virtual void topic_replaced(TopicInfo& topic) = 0;

  // The brokers are now those of another cluster.
  virtual void cluster_replaced() = 0;

  // Nothing that is queued for the topic can be delivered.
  virtual void topic_rejected(TopicInfo& topic, Code error) = 0;
};

// Keeps brokers, partition counts and leaders current.
class Metadata {
 public:
  static constexpr size_t kPartitionsMax = 100'000;

  Metadata(Context& context, Cluster& cluster, TopicCatalog& topics, MetadataObserver& observer);

  // Called after a reply has been applied. The listener only sets timers.
  std::function<void()> on_update = [] {};

  // Requests the topic's metadata: at once, or after a backoff if it was requested a moment ago.
  void refresh(TopicInfo& topic) { want(topic.index); }
  void refresh_if_never_asked(TopicInfo& topic) {
    if (!schedules_.contains(topic.index)) refresh(topic);
  }
  void refresh_all();
  void refresh_brokers() { want(kBrokerList); }

  // For a while, descriptions of the topic that contradict this are taken to be stale.
  void expect(const std::string& topic, Expectation expectation);
  void expect_nothing(const std::string& topic) { expectations_.erase(topic); }

  // If the stored metadata is from before an expected change: when the wait for newer metadata
  // ends. Otherwise 0.
  Instant outdated_until(const std::string& topic) const;

  // Call before a topic is removed.
  void forget(const TopicInfo& topic) { schedules_.erase(topic.index); }

  // Sends a caller's request, and learns from the reply before `done` sees it.
  void ask(Link& link, MetadataRequest message, std::function<void(Code, MetadataResponse&)> done);

  void check_invariants() const;

  // Empty and -1 until a broker has said.
  const NullableString& cluster_id() const { return cluster_id_; }
  int32_t controller_id() const { return controller_id_; }
  Instant updated_at() const { return updated_at_; }

  // Returns false, and changes nothing, if `leader_epoch` is older than the partition's.
  bool set_leader(PartitionInfo& partition, int32_t leader, int32_t leader_epoch);

 private:
  // Stands for the list of brokers among topic indexes.
  static constexpr int32_t kBrokerList = -1;

  struct RefreshSchedule {
    Instant asked_at = -kNever / 2;
    Instant due = kNever;
    int64_t streak = 0;  // How many refreshes have come in quick succession.
  };

  void want(int32_t subject);
  void request();
  void send_request(Link& link, const std::vector<int32_t>& subjects, bool may_create);
  Micros lifetime_of(const std::vector<int32_t>& subjects) const;
  void note_cluster_id(const NullableString& id);
  void handle_reply(const std::vector<int32_t>& subjects, Code failure, MetadataResponse& reply,
                    bool epochs_reliable, bool may_create);
  void apply(TopicInfo& topic, const TopicMetadata& described, bool epochs_reliable,
             bool may_create);
  void apply_partitions(TopicInfo& topic, const TopicMetadata& described, bool epochs_reliable,
                        bool is_new);
  void drop_old_expectations();
  void note_missing(TopicInfo& topic);
  void reject(TopicInfo& topic, Code reported, Code refusal);

  Context& context_;
  Cluster& cluster_;
  TopicCatalog& topics_;
  MetadataObserver& observer_;

  std::map<int32_t, RefreshSchedule> schedules_;
  std::map<std::string, Expectation> expectations_;
  Instant next_due_ = kNever;
  Instant unanswered_since_ = kNever;
  Instant updated_at_ = 0;
  uint64_t requests_sent_ = 0;
  uint64_t newest_answered_ = 0;
  NullableString cluster_id_;
  int32_t controller_id_ = -1;

  Timer request_timer_;
  Timer periodic_timer_;
  Timer expectation_timer_;
};

}  // namespace shim
