#pragma once

#include "simulator/ledger.h"
#include "simulator/network.h"

namespace shim::sim {

// What outlasts a producer.
struct Site {
  explicit Site(int32_t broker_count) : cluster({broker_count, SIZE_MAX}) {}

  Timeline timeline;
  mock::Cluster cluster;
  Ledger ledger;
  std::vector<Log> deleted_logs;
  int corruptions = 0;  // How many batches the faults have made a broker call corrupt.
};

// The real producer logic and the broker model, joined by a network on a virtual clock.
class World {
 public:
  World(const Settings& settings, int32_t broker_count, uint64_t seed = 1)
      : World(settings, std::make_shared<Site>(broker_count), seed) {}
  // The worlds of one site must end together.
  World(const Settings& settings, std::shared_ptr<Site> shared, uint64_t seed);
  ~World();

  const std::shared_ptr<Site> site;
  Timeline& timeline = site->timeline;
  mock::Cluster& cluster = site->cluster;
  Ledger& ledger = site->ledger;
  Producer producer;
  Network network;

  // Runs, after the handles have been served, each time that the producer wakes them.
  std::function<void()> on_wake;
  std::function<void(const Print&)> on_print;
  std::function<void(UseDisk)> on_disk_job;
  std::function<void(bool queued)> on_purge = [](bool) {};  // Before each.
  // Once it is true, nothing leaves the process. The cluster and the network go on.
  std::function<bool()> has_died = [] { return false; };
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

  // Takes the events and log lines that a process had ready when it died.
  void read_last_words();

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
  void serve_handles();
  void print(const Print& line);

  std::vector<HandleId> handles_;
  bool woken_ = false;
  int64_t turns_ = 0;
  Micros paused_ = 0;
};

}  // namespace shim::sim
