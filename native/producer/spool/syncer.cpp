#include "producer/spool/syncer.h"

namespace shim::spool {
namespace {

constexpr Micros kSyncRetry = kSecond;

struct SyncTarget {
  std::string name;
  std::weak_ptr<Mapping> mapping;
  bool may_be_gone = false;
};

void sync_file(Disk& disk, const SyncTarget& file) {
  if (const auto mapping = file.mapping.lock()) mapping->flush();
  try {
    disk.sync(file.name);
  } catch (const DiskError& error) {
    if (error.name != "ENOENT" || !file.may_be_gone) throw;
  }
}

}  // namespace

Syncer::Syncer(Context& context, Contents& contents, Progress& progress,
               std::function<void()> on_synced)
    : context_(context),
      contents_(contents),
      progress_(progress),
      on_synced_(std::move(on_synced)),
      timer_(context.timers, [this] { start(); }) {}

void Syncer::add(uint64_t segment) {
  written_.insert(segment);
  last_written_ = segment;
  schedule();
}

uint64_t Syncer::note_progress() {
  schedule();
  return started_ + 1;
}

// It starts early by what the last one took, so as to end in time.
void Syncer::schedule() {
  unsynced_since_ = std::min(unsynced_since_, context_.now);
  if (started_at_ != kNever) return;
  const Micros interval = context_.settings.spool.sync_interval;
  timer_.set_no_later_than(unsynced_since_ + (failure_ ? kSyncRetry : interval - last_took_));
}

void Syncer::start() {
  const bool names_changed =
      started_ == 0 || failure_ || (!written_.empty() && *written_.rbegin() > newest_named_);
  run_on_disk(
      context_, UseDisk::Lane::Sync,
      [work = take_work(), disk = contents_.disk, names_changed] {
        work();
        if (names_changed) disk->sync_directory();
      },
      [this](const DiskFailure& failure) { finish(failure); });
  started_++;
  started_at_ = context_.now;
}

// Messages go first: a number that outlived them would be of no use.
std::function<void()> Syncer::take_work() {
  being_synced_.merge(written_);
  written_.clear();
  last_written_ = 0;
  unsynced_since_ = kNever;
  std::vector<SyncTarget> files;
  for (const uint64_t number : being_synced_) {
    if (const Segment* segment = contents_.segments.find(number))
      files.push_back({segment->name(), segment->mapping, true});
  }
  if (const auto file = progress_.begin_sync()) files.push_back({file->name, file->mapping});
  return [disk = contents_.disk, files = std::move(files)] {
    for (const SyncTarget& file : files) sync_file(*disk, file);
  };
}

void Syncer::finish(const DiskFailure& failure) {
  last_took_ = context_.now - std::exchange(started_at_, kNever);
  progress_.end_sync(!failure);
  if (failure && !failure_) report_trouble(context_, Code::LocalFs, failure->what());
  failure_ = failure;
  if (failure || unsynced_since_ != kNever) schedule();
  if (failure) return;
  if (!being_synced_.empty()) newest_named_ = std::max(newest_named_, *being_synced_.rbegin());
  being_synced_.clear();
  completed_ = started_;
  on_synced_();
}

void Syncer::sync_now() {
  take_work()();
  // What the last producer recorded may not have been synced or summed up yet.
  for (const ProgressFile& file : contents_.progress)
    sync_file(*contents_.disk, {file.name, file.mapping});
  contents_.disk->sync_directory();
}

}  // namespace shim::spool
