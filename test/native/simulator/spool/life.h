#pragma once

#include "simulator/spool/model_disk.h"
#include "simulator/world.h"

namespace shim::sim {

// One process with a spool, from its start to its end. It stands in for the disk's threads.
class Life {
  const std::shared_ptr<ModelDisk> disk_;  // Must outlast the producer's mappings.

 public:
  static constexpr Micros kDiskJobMax = 20 * kMillisecond;

  Life(const Settings& settings, std::shared_ptr<Site> site, std::shared_ptr<ModelDisk> disk,
       uint64_t seed);

  World world;

  ModelDisk& disk() { return *disk_; }
  bool has_died() const { return disk_->ending().has_value(); }

  // Of the disk, or else long ago.
  Instant last_failure_at() const { return last_failure_at_; }

  // As `rd_kafka_destroy`. The process is still there.
  void destroy();

 private:
  void run_disk_job(UseDisk job);

  Dice dice_;
  std::array<Instant, 2> lane_free_at_{};
  int64_t failures_seen_ = 0;
  Instant last_failure_at_ = -kNever;
  bool is_destroyed_ = false;
};

}  // namespace shim::sim
