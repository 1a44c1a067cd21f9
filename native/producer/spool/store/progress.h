#pragma once

#include "producer/spool/store/disk_work.h"
#include "producer/spool/store/progress_files.h"

namespace shim::spool {

// Records which messages have settled or failed, and the numbers of batches in flight. When a file
// is full it goes on in another, which begins with a summary of the contents.
//
// If no file can be written, the producer goes on without records, because sending is what frees
// a full disk. The files are then renewed as soon as the disk allows.
class Progress {
 public:
  // `on_renewed` runs once records are written again after a failure.
  Progress(Context& context, Contents& contents, const Sizes& sizes,
           std::function<void()> on_renewed);

  // Call before the contents change, and `write` after. If memory runs out in between, the next
  // `write` writes a whole summary.
  void expect_record() { changes_unwritten_++; }
  void write(ProgressRecord record);
  void write_summary();

  bool has_failed() const { return has_failed_; }
  void fail(const DiskError& error);

  // The files to sync, of which the newest is not written over until a later one has been synced.
  std::vector<ProgressFile> begin_sync(bool wants_all);
  void end_sync(bool succeeded);

  size_t used_bytes() const;

  // By how much the files have outgrown their share of the spool's size.
  size_t excess_bytes() const;

  // Waits for the disk. Throws a DiskError.
  void renew_now();
  void close();

 private:
  static constexpr size_t kNoSlot = SIZE_MAX;

  size_t next_slot() const;
  ProgressRenewal renewal();
  void renew();
  void finish_renewal();

  Context& context_;
  Contents& contents_;
  ProgressFiles& progress_;
  const Sizes& sizes_;
  const std::function<void()> on_renewed_;

  size_t synced_ = progress_.newest;
  size_t syncing_ = kNoSlot;
  int64_t changes_unwritten_ = 0;
  bool has_failed_ = false;
  std::shared_ptr<ProgressFiles> being_renewed_;
  Instant reported_at_ = -kNever;
  Buffer body_;
  Timer renewal_timer_{context_.timers, [this] { renew(); }};
};

}  // namespace shim::spool
