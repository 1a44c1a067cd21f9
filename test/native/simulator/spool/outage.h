#pragma once

#include "simulator/spool/history.h"
#include "simulator/spool/life.h"

namespace shim::sim {

// One partition that stays out of reach, while the others must go on.
class Outage {
 public:
  // It begins at once. No other fault may be under way.
  Outage(World& world, const Scenario& scenario, History& history, Dice& dice);

  // Sends to all partitions, and more than the spool can hold to the healthy ones. Throws unless
  // those make progress.
  void run(Life& life);

  // The topic is made anew without the partition. Throws unless the messages whose callers named
  // no partition are then sent.
  void remove_partition(World& world);

  void end(World& world);

 private:
  Code produce(World& world, const Scenario::TopicPlan& plan, const Ledger::Draft& draft);
  void send_to_healthy(World& world);
  void require_reports(World& world, const std::vector<size_t>& ids, const char* complaint);

  const Scenario& scenario_;
  History& history_;
  Dice& dice_;
  const Scenario::TopicPlan& stuck_topic_;
  const int32_t partition_count_;
  const int32_t stuck_partition_;
  size_t stuck_bytes_ = 0;
  std::vector<size_t> healthy_;
  std::vector<size_t> unnamed_;
};

}  // namespace shim::sim
