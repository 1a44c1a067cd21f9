#pragma once

#include <set>

#include "producer/spool/disk_work.h"
#include "producer/spool/progress.h"

namespace shim::spool {

// Brings what was written to the device, within `queue.spool.sync.ms`. Syncs are numbered from 1.
class Syncer {
 public:
  // `on_synced` runs after each that succeeds.
  Syncer(Context& context, Contents& contents, Progress& progress, std::function<void()> on_synced);

  void note_written(uint64_t segment) {
    if (segment != last_written_) add(segment);
  }

  // Gives the sync that will cover it.
  uint64_t note_progress();

  uint64_t completed() const { return completed_; }

  // Set until a later sync succeeds.
  const DiskFailure& failure() const { return failure_; }

  // Waits for the disk. Throws a DiskError.
  void sync_now();

 private:
  void add(uint64_t segment);
  void schedule();
  void start();
  std::function<void()> take_work();
  void finish(const DiskFailure& failure);

  Context& context_;
  Contents& contents_;
  Progress& progress_;
  const std::function<void()> on_synced_;

  std::set<uint64_t> written_;
  std::set<uint64_t> being_synced_;
  uint64_t last_written_ = 0;
  uint64_t newest_named_ = 0;  // The newest segment whose name is known to be on the device.
  Instant unsynced_since_ = kNever;
  Instant started_at_ = kNever;  // Of the one that is running.
  Micros last_took_ = 0;
  uint64_t started_ = 0;
  uint64_t completed_ = 0;
  DiskFailure failure_;
  Timer timer_;
};

}  // namespace shim::spool
