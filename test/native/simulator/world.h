#pragma once

#include "simulator/ledger.h"
#include "simulator/network.h"

namespace shim::sim {

// The real producer logic and the broker model, joined by a network on a virtual clock.
class World {
 public:
  World(const Settings& settings, int32_t broker_count, uint64_t seed = 1);
  ~World();

  Timeline timeline;
  mock::Cluster cluster;
  Producer producer;
  Network network;
  Ledger ledger;

  // Runs, after the handles have been served, each time that the producer wakes them.
  std::function<void()> on_wake;
  bool is_traced = false;

  Instant now() const { return timeline.now(); }
  HandleId open_handle();

  // The producer, ready for a user's call.
  Producer& call();
  Producer& call_keeping_lease();

  // Stops the process, as SIGSTOP does: time passes, and nothing runs.
  void pause(Micros span);
  Micros paused() const { return paused_; }

  // False if `done` is still false after `patience`.
  bool run_until(const std::function<bool()>& done, Micros patience = 600 * kSecond);
  void run_for(Micros span);

  // Until every message has its report.
  bool settle();

  // How often the producer's driver has had work.
  int64_t turns() const { return turns_; }

  // Deletes the topic and creates it again.
  void recreate_topic(const std::string& name, int32_t partition_count);

  // Those of deleted topics too.
  std::vector<Log> logs();

  // Writes a line, with the time, if `is_traced`.
  void trace(const std::string& text);

 private:
  void turn();

  std::vector<HandleId> handles_;
  std::vector<Log> deleted_logs_;
  bool woken_ = false;
  int64_t turns_ = 0;
  Micros paused_ = 0;
};

}  // namespace shim::sim
