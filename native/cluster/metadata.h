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

  // Its partitions and leaders are as current as we can know.
  virtual void topic_updated(TopicInfo& topic) = 0;

  // It was deleted and created again: the brokers have forgotten our sequences.
  virtual void topic_replaced(TopicInfo& topic) = 0;

  // The brokers are now those of another cluster.
  virtual void cluster_replaced() = 0;

  // Nothing queued for it can be delivered.
  virtual void topic_rejected(TopicInfo& topic, Code error) = 0;
};

// Keeps brokers, partition counts and leaders current.
class Metadata {
 public:
  static constexpr size_t kPartitionsMax = 100'000;

  Metadata(Context& context, Cluster& cluster, TopicCatalog& topics, MetadataObserver& observer);

  // A reply has been taken in. The listener only sets timers.
  std::function<void()> on_update = [] {};

  // At once, or after a backoff if the topic was asked about a moment ago.
  void refresh(TopicInfo& topic) { want(topic.index); }
  void refresh_if_never_asked(TopicInfo& topic) {
    if (!interests_.contains(topic.index)) refresh(topic);
  }
  void refresh_all();
  void refresh_brokers() { want(kBrokerList); }

  // For a while, descriptions of the topic that contradict this are taken to be stale.
  void expect(const std::string& topic, Expectation expectation);
  void expect_nothing(const std::string& topic) { expectations_.erase(topic); }

  // While we hold the topic as it was before an expected change: when we will stop waiting. Else 0.
  Instant outdated_until(const std::string& topic) const;

  // Call before a topic is removed.
  void forget(const TopicInfo& topic) { interests_.erase(topic.index); }

  // Sends a caller's request, and learns from the reply before `done` sees it.
  void ask(Link& link, MetadataRequest message, std::function<void(Code, MetadataResponse&)> done);

  void check_invariants() const;

  // Empty and -1 until a broker has said.
  const NullableString& cluster_id() const { return cluster_id_; }
  int32_t controller_id() const { return controller_id_; }
  Instant updated_at() const { return updated_at_; }

  // False if the epoch shows the news to be stale.
  bool set_leader(PartitionInfo& partition, int32_t leader, int32_t leader_epoch);

 private:
  // Stands for the list of brokers among topic indexes.
  static constexpr int32_t kBrokerList = -1;

  struct Interest {
    Instant asked_at = -kNever / 2;
    Instant due = kNever;
    int64_t streak = 0;  // Of refreshes in quick succession.
  };

  void want(int32_t subject);
  void request();
  void send_request(Link& link, const std::vector<int32_t>& subjects, bool may_create);
  Micros lifetime_of(const std::vector<int32_t>& subjects) const;
  void note_cluster_id(const NullableString& id);
  void handle_reply(const std::vector<int32_t>& subjects, Code failure, MetadataResponse& reply,
                    bool epochs_reliable, bool may_create);
  void apply(TopicInfo& topic, const TopicMetadata& news, bool epochs_reliable, bool may_create);
  void apply_partitions(TopicInfo& topic, const TopicMetadata& news, bool epochs_reliable,
                        bool is_new);
  void drop_old_expectations();
  void note_missing(TopicInfo& topic);
  void reject(TopicInfo& topic, Code reported, Code refusal);

  Context& context_;
  Cluster& cluster_;
  TopicCatalog& topics_;
  MetadataObserver& observer_;

  std::map<int32_t, Interest> interests_;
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
