#pragma once

#include "simulator/scenario.h"
#include "simulator/world.h"

namespace shim::sim {

// Breaks the cluster and the network at random for the scenario's duration, then heals them.
class Faults {
 public:
  Faults(World& world, const Scenario& scenario, uint64_t seed);

  int64_t injected() const { return injected_; }

 private:
  using Kind = void (Faults::*)();

  void heal();
  void note(const std::string& what);
  bool numbers_every_batch() const;
  int32_t any_broker() { return dice_.between(1, scenario_.broker_count); }
  const Scenario::TopicPlan& any_topic();
  const Api& any_coordinator_api();
  void push(const Api& api, Code error, bool after_effect);
  void later(std::function<void()> undo);

  // A retry gets past these.
  void refuse_produce();
  void fail_produce_after_append();
  void refuse_metadata();
  void refuse_coordinator_request();
  void fail_coordinator_request_after_effect();
  void cut_connection();
  void delay_requests();
  void strand_request();
  void lose_replies();
  void garble_reply();
  void restart_broker();
  void freeze_broker();
  void move_leader();
  void move_coordinator();
  void make_metadata_stale();
  void throttle();
  void add_partition();

  // Messages or transactions fail with these.
  void reject_produce();
  void reject_coordinator_request();
  void reject_topic();
  void compact_topic();
  void lower_batch_limit();
  void forget_producers();
  void recreate_topic();
  void purge();

  // The producer may not survive these.
  void deny_producer();
  void start_rival();
  void fail_allocations();

  World& world_;
  const Scenario& scenario_;
  Dice dice_;
  Instant heals_at_;
  int replies_to_garble_ = 0;
  int64_t injected_ = 0;
};

}  // namespace shim::sim
