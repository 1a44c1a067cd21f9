#pragma once

#include <atomic>
#include <set>

#include "producer/spool/store/progress.h"

namespace shim::spool {

// Brings what was written to the device, within `queue.spool.sync.ms`. Syncs are numbered from 1.
class Syncer {
 public:
  // `on_done` runs after each sync, whether it succeeded or not.
  Syncer(Context& context, Contents& contents, Progress& progress, std::function<void()> on_done);

  void note_written(uint64_t segment) {
    if (segment != last_written_) add(segment);
  }

  // Call after a record of progress. Gives the number of the sync that will cover the record.
  uint64_t note_progress();

  // Gives the sync that covers every message written so far, and starts that sync as soon as the
  // running one has ended. So all who ask meanwhile share it.
  uint64_t request();

  // Empty until that sync has ended. `LocalFs` turns into NoError once a later sync has succeeded.
  std::optional<Code> result(uint64_t sync) const;

  uint64_t completed() const { return completed_; }

  // Set until a later sync succeeds.
  const DiskFailure& failure() const { return failure_; }
  bool has_failed_again() const { return failures_in_a_row_ > 1; }

  // Waits for the disk. Throws a DiskError.
  void sync_now();

 private:
  void add(uint64_t segment);
  void schedule();
  void start();
  std::function<void()> take_work(bool wants_all);
  void finish(const DiskFailure& failure);
  void note_synced();
  void note_missing(uint64_t number);

  Context& context_;
  Contents& contents_;
  Progress& progress_;
  const std::function<void()> on_done_;

  std::set<uint64_t> written_;
  std::set<uint64_t> being_synced_;
  uint64_t last_written_ = 0;
  uint64_t newest_named_ = 0;  // The newest segment whose name is known to be on the device.
  Serial next_serial_at_start_ = 0;
  // Whether the last sync failed. The disk's thread keeps it, as its last result may go unread.
  const std::shared_ptr<std::atomic<bool>> must_write_again_;
  // The segments whose files the last sync did not find. The disk's thread fills it.
  std::shared_ptr<std::vector<uint64_t>> not_found_;
  bool has_found_missing_ = false;
  Instant unsynced_since_ = kNever;
  Instant started_at_ = kNever;  // Of the sync that is running.
  Micros last_took_ = 0;
  uint64_t started_ = 0;
  uint64_t completed_ = 0;
  uint64_t last_failed_ = 0;
  uint64_t last_requested_ = 0;
  DiskFailure failure_;
  int64_t failures_in_a_row_ = 0;
  Timer timer_;
};

}  // namespace shim::spool
