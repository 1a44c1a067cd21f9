#pragma once

#include <vector>

#include "runtime/settings.h"
#include "simulator/network.h"

namespace shim::sim {

// The settings, the cluster and the dangers of one run, all drawn from its seed.
struct Scenario {
  enum class Mode : uint8_t {
    Plain,
    Automatic,
    Idempotent,
    ClassicTransactions,
    Version2Transactions
  };

  // What keeps `Mode::Automatic` from numbering some or all of its batches.
  enum class Obstacle : uint8_t { None, NotOffered, NotAuthorized, NoIdsYet, OldFormat, WeakAcks };

  struct TopicPlan {
    std::string name;
    int32_t partition_count;
    TopicSettings settings;
  };

  explicit Scenario(Dice& dice, bool has_spool = false);

  Mode mode;
  Obstacle obstacle;
  // Every fault can be retried and nothing expires, so no message may fail.
  bool forgiving;
  bool late_requests;
  // The cluster may answer with fatal errors, fence the producer or time its transactions out.
  bool deadly;
  bool epochs_run_out;
  bool old_brokers;
  bool memory_fails;
  bool pauses;

  int32_t broker_count;
  Micros latency_max;
  Micros duration;  // Of the faults.
  Settings settings;
  std::vector<TopicPlan> topics;

  // Whether the brokers are from before Produce v8, and so call an invalid record corrupt.
  bool calls_invalid_corrupt() const {
    return old_brokers && broker_count == 3 && !transactional();
  }
  bool transactional() const { return mode >= Mode::ClassicTransactions; }
  std::string describe() const;
  void set_up(mock::Cluster& cluster) const;
  void set_up(Network& network) const;

  // Log lines allocate, so a run in which allocations fail must have as many as its replay.
  void log_everything();

 private:
  void set_up_obstacle(mock::Cluster& cluster) const;
  void draw_settings(Dice& dice);
  void draw_spool_settings(Dice& dice);
  TopicSettings draw_topic_settings(Dice& dice) const;
};

}  // namespace shim::sim
