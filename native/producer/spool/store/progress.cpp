#include "producer/spool/store/progress.h"

namespace shim::spool {
namespace {

constexpr Micros kRenewalRetry = 250 * kMillisecond;
constexpr Micros kProgressErrorInterval = 60 * kSecond;

}  // namespace

Progress::Progress(Context& context, Contents& contents, const Sizes& sizes,
                   std::function<void()> on_renewed)
    : context_(context),
      contents_(contents),
      progress_(contents.progress),
      sizes_(sizes),
      on_renewed_(std::move(on_renewed)) {
  if (contents.progress_failure) fail(*contents.progress_failure);
}

void Progress::write(ProgressRecord record) {
  if (has_failed_) return;
  if (changes_unwritten_ > 1) return write_summary();
  record.next_serial = contents_.next_serial;
  record.begun_segment = contents_.begun_segment;
  record.first_unsynced = contents_.first_unsynced;
  body_.clear();
  record.encode(body_);
  if (!append_progress(progress_.files[progress_.newest], progress_.end, body_.bytes()))
    write_summary();
  changes_unwritten_ = 0;
}

void Progress::write_summary() {
  if (has_failed_) return;
  Buffer summary;
  contents_.summary().encode(summary);
  try {
    begin_generation(*contents_.disk, sizes_, progress_, next_slot(),
                     static_cast<uint32_t>(context_.random.next()), summary.bytes());
  } catch (const DiskError& error) {
    fail(error);
  }
  changes_unwritten_ = 0;
}

size_t Progress::next_slot() const {
  const std::array<size_t, 4> slots{0, 1, 2, 3};
  return std::ranges::min(slots, {}, [this](size_t slot) {
    const bool is_needed = slot == progress_.newest || slot == synced_ || slot == syncing_;
    return is_needed ? UINT64_MAX : progress_.files[slot].generation;
  });
}

void Progress::fail(const DiskError& error) {
  if (std::exchange(has_failed_, true)) return;
  renewal_timer_.set(context_.now);
  if (context_.now < reported_at_ + kProgressErrorInterval) return;
  reported_at_ = context_.now;
  report_error(context_, Code::LocalFs,
               std::string(error.what()) +
                   ". Sending goes on without a record of its progress, so after a kill, "
                   "messages that had settled may be sent again");
}

ProgressRenewal Progress::renewal() {
  return {.sizes = sizes_, .stamp = static_cast<uint32_t>(context_.random.next())};
}

// In the lane of the syncs, so that none of them is using the files.
void Progress::renew() {
  const auto summary = std::make_shared<Buffer>();
  contents_.summary().encode(*summary);
  being_renewed_ = std::make_shared<ProgressFiles>(progress_);
  close();
  run_on_disk(
      context_, UseDisk::Lane::Sync,
      [disk = contents_.disk, files = being_renewed_, summary, renewal = renewal()] {
        renewal.run(*disk, *files, summary->bytes());
      },
      [this](const DiskFailure& failure) {
        progress_ = std::move(*std::exchange(being_renewed_, nullptr));
        if (failure) return renewal_timer_.set(context_.now + kRenewalRetry);
        finish_renewal();
        if (!has_failed_) on_renewed_();
      });
}

// Messages have settled while the disk was waited for.
void Progress::finish_renewal() {
  has_failed_ = false;
  synced_ = progress_.newest;
  syncing_ = kNoSlot;
  write_summary();
  if (has_failed_) renewal_timer_.set(context_.now + kRenewalRetry);
}

void Progress::renew_now() {
  if (being_renewed_) progress_ = std::move(*std::exchange(being_renewed_, nullptr));
  Buffer summary;
  contents_.summary().encode(summary);
  renewal().run(*contents_.disk, progress_, summary.bytes());
  finish_renewal();
}

std::vector<ProgressFile> Progress::begin_sync(bool wants_all) {
  if (has_failed_) return {};
  syncing_ = progress_.newest;
  if (wants_all) return {progress_.files.begin(), progress_.files.end()};
  return {progress_.files[syncing_]};
}

void Progress::end_sync(bool succeeded) {
  if (succeeded && syncing_ != kNoSlot) synced_ = syncing_;
  syncing_ = kNoSlot;
}

size_t Progress::used_bytes() const {
  size_t bytes = 0;
  for (const ProgressFile& file : progress_.files) bytes += sizes_.in_whole_blocks(file.bytes);
  return bytes;
}

size_t Progress::excess_bytes() const {
  return std::max(used_bytes(), sizes_.for_progress) - sizes_.for_progress;
}

void Progress::close() {
  for (ProgressFile& file : progress_.files) file.mapping = nullptr;
}

}  // namespace shim::spool
