#include "simulator/spool/life.h"

#include "producer/spool/store/opening.h"
#include "support/allocation_faults.h"

namespace shim::sim {
namespace {

Settings with_time_of_day(const Timeline& timeline, Settings settings) {
  settings.spool.unix_ms = [&timeline] { return timeline.now() / kMillisecond; };
  return settings;
}

}  // namespace

Life::Life(const Settings& settings, std::shared_ptr<Site> site, std::shared_ptr<ModelDisk> disk,
           uint64_t seed)
    : disk_(std::move(disk)),
      world(with_time_of_day(site->timeline, settings), site, seed),
      dice_(seed + 1) {
  // The world asks at every turn.
  world.has_died = [this] {
    if (std::exchange(failures_seen_, disk_->failures()) != disk_->failures())
      last_failure_at_ = world.now();
    return has_died();
  };
  world.on_disk_job = [this](UseDisk job) { run_disk_job(std::move(job)); };
  world.call().use_spool(
      spool::open_spool(disk_, settings.spool, 1, static_cast<uint32_t>(dice_.seed())));
}

void Life::run_disk_job(UseDisk job) {
  Instant& free_at = lane_free_at_.at(static_cast<size_t>(job.lane));
  const Instant runs_at = std::max(free_at, world.now()) + dice_.span(kDiskJobMax / 2);
  free_at = runs_at + dice_.span(kDiskJobMax / 2);
  world.timeline.at(runs_at, [this, work = std::move(job.work)] {
    if (!is_destroyed_ && !has_died()) work();
  });
  world.timeline.at(free_at, [this, done = std::move(job.done)] {
    if (!is_destroyed_ && !has_died())
      samples::fallibly([&] { world.producer.handle_disk_done(done); });
  });
}

void Life::destroy() {
  is_destroyed_ = true;
  world.network.abandon();
  world.call().shut_down(false);
}

}  // namespace shim::sim
