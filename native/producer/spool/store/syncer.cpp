#include "producer/spool/store/syncer.h"

namespace shim::spool {
namespace {

constexpr Micros kSyncRetry = 500 * kMillisecond;

struct SyncTarget {
  std::string name;
  std::weak_ptr<Mapping> mapping;
  uint64_t segment = 0;  // 0 for a progress file.
};

// A segment's file may have been removed since the sync began. Then this gives false.
template <class Step>
bool unless_gone(const SyncTarget& file, Step step) {
  try {
    step();
    return true;
  } catch (const DiskError& error) {
    if (error.name != "ENOENT" || file.segment == 0) throw;
    return false;
  }
}

void sync_file(Disk& disk, const SyncTarget& file, bool must_write_again) {
  const auto write_again = [&] { disk.write_again(file.name); };
  if (must_write_again) write_again();
  if (const auto mapping = file.mapping.lock()) mapping->flush();
  try {
    disk.sync(file.name);
  } catch (const DiskError&) {
    // Until the retry, the system could drop the pages, which it has marked clean.
    DiskWork(write_again).run();
    throw;
  }
}

}  // namespace

// The last producer may have seen a sync fail, of the segments that it did not record as synced.
Syncer::Syncer(Context& context, Contents& contents, Progress& progress,
               std::function<void()> on_done)
    : context_(context),
      contents_(contents),
      progress_(progress),
      on_done_(std::move(on_done)),
      must_write_again_(std::make_shared<std::atomic<bool>>(contents.first_unsynced > 0)),
      timer_(context.timers, [this] { start(); }) {
  for (const auto& [number, segment] : contents.segments.by_number) {
    if (number >= contents.first_unsynced) add(number);
  }
  // In a new spool, 0 would read as format 1, which has no such field.
  if (written_.empty()) contents.first_unsynced = contents.segments.next_number;
}

void Syncer::add(uint64_t segment) {
  written_.insert(segment);
  last_written_ = segment;
  schedule();
}

uint64_t Syncer::note_progress() {
  schedule();
  return started_ + 1;
}

uint64_t Syncer::request() {
  if (written_.empty() && being_synced_.empty()) return completed_;
  const bool is_covered = written_.empty() && started_at_ != kNever;
  last_requested_ = is_covered ? started_ : started_ + 1;
  if (!is_covered) schedule();
  return last_requested_;
}

std::optional<Code> Syncer::result(uint64_t sync) const {
  if (sync > completed_) return sync <= last_failed_ ? std::optional(Code::LocalFs) : std::nullopt;
  const auto is_only_in_memory = [](const auto& entry) {
    return entry.second.is_missing && entry.second.states.count(State::Unsettled) > 0;
  };
  if (has_found_missing_ && std::ranges::any_of(contents_.segments.by_number, is_only_in_memory))
    return Code::LocalFs;
  return Code::NoError;
}

// A sync starts early by the time that the last sync took, so as to end within the interval.
void Syncer::schedule() {
  unsynced_since_ = std::min(unsynced_since_, context_.now);
  if (started_at_ != kNever) return;
  const Micros interval = last_requested_ > started_ ? 0 : context_.settings.spool.sync_interval;
  timer_.set_no_later_than(unsynced_since_ + (failure_ ? kSyncRetry : interval - last_took_));
}

void Syncer::start() {
  // The record counts the messages, so that the loss of any can be told.
  if (!written_.empty()) progress_.write({});
  run_on_disk(context_, UseDisk::Lane::Sync, take_work(completed_ == 0 || failure_),
              [this](const DiskFailure& failure) { finish(failure); });
  started_++;
  started_at_ = context_.now;
}

// Segments are synced before the progress, as a batch's number is useless without its messages.
std::function<void()> Syncer::take_work(bool wants_all) {
  being_synced_.merge(written_);
  written_.clear();
  last_written_ = 0;
  unsynced_since_ = kNever;
  next_serial_at_start_ = contents_.next_serial;
  std::vector<SyncTarget> files;
  bool names_changed = wants_all;
  for (const uint64_t number : being_synced_) {
    const Segment* segment = contents_.segments.find(number);
    if (segment != nullptr) files.push_back({segment->name(), segment->mapping, number});
    // A sealed segment may be packed at any time, and then its messages are in another file.
    names_changed |= segment == nullptr || segment->is_sealed || number > newest_named_;
  }
  for (const ProgressFile& file : progress_.begin_sync(wants_all))
    files.push_back({file.name, file.mapping});
  not_found_ = std::make_shared<std::vector<uint64_t>>();
  return [disk = contents_.disk, files = std::move(files), names_changed, flag = must_write_again_,
          not_found = not_found_] {
    const bool must_write_again = flag->exchange(true);
    for (const SyncTarget& file : files) {
      if (!unless_gone(file, [&] { sync_file(*disk, file, must_write_again); }))
        not_found->push_back(file.segment);
    }
    if (names_changed) disk->sync_directory();
    *flag = false;
  };
}

void Syncer::finish(const DiskFailure& failure) {
  last_took_ = context_.now - std::exchange(started_at_, kNever);
  progress_.end_sync(!failure);
  failures_in_a_row_ = failure ? failures_in_a_row_ + 1 : 0;
  failure_ = failure;
  if (failure) last_failed_ = started_;
  if (last_requested_ > completed_) context_.signal();
  if (failure || unsynced_since_ != kNever) schedule();
  if (!failure) {
    note_synced();
  } else if (failure->name == "ENOENT") {
    progress_.fail(*failure);  // Someone has deleted a progress file.
  } else if (failures_in_a_row_ == 1) {
    report_error(context_, Code::LocalFs, failure->what());
  } else if (failures_in_a_row_ == 2 && context_.settings.spool.sync_interval == 0) {
    context_.log(kLogError, "SPOOL",
                 "Sending goes on without syncs, so after a power cut, messages that had settled "
                 "may be sent again");
  }
  on_done_();
}

// A segment that we removed ourselves has left the table by now.
void Syncer::note_missing(uint64_t number) {
  Segment* segment = contents_.segments.find(number);
  if (segment == nullptr || std::exchange(segment->is_missing, true)) return;
  has_found_missing_ = true;
  report_error(context_, Code::LocalFs,
               "Spool file " + contents_.disk->path_of(segment->name()) +
                   " has been deleted, so its messages would not survive this process");
}

void Syncer::note_synced() {
  for (const uint64_t number : *not_found_) note_missing(number);
  if (!being_synced_.empty()) newest_named_ = std::max(newest_named_, *being_synced_.rbegin());
  being_synced_.clear();
  completed_ = started_;
  contents_.first_unsynced = segment_of(next_serial_at_start_);
}

void Syncer::sync_now() {
  const std::function<void()> work = take_work(true);
  started_++;
  try {
    work();
  } catch (const DiskError&) {
    work();
  }
  note_synced();
}

}  // namespace shim::spool
