#include "producer/spool/store.h"

#include "runtime/prefetch.h"

namespace shim::spool {
namespace {

// Finding that the disk is still full takes as long as filling what is left.
constexpr Micros kDiskRetry = 100 * kMillisecond;

constexpr size_t kPrefetchBytes = 512;

// With the longest name of a topic.
constexpr size_t kOverheadMax = FileHeader::kBytes + kFrameHeadBytes + kEndMarkBytes + 128 + 512;

}  // namespace

Store::Store(Context& context, Contents contents, std::function<void()> on_synced)
    : context_(context),
      contents_(std::move(contents)),
      syncer_(context, contents_, progress_, [this, on_synced = std::move(on_synced)] {
        release_finished();
        on_synced();
      }) {
  for (const Range range : contents_.segments.unsettled())
    contents_.segments.find(segment_of(range.begin))->unreported += range.size();
  for (const std::string& text : contents_.torn_tails) context.log(kLogWarning, "SPOOL", text);
  for (const std::string& text : contents_.damage) report_trouble(context, Code::LocalBadMsg, text);
  if (contents_.last_generation > 0 || !contents_.segments.by_number.empty()) take_over();
  files_.tidy_up();
}

// The last producer may have been killed with nothing synced. Its progress must be on the device
// before any is written over, so this comes ahead of the first read.
void Store::take_over() {
  std::vector<std::string> names;
  for (const ProgressFile& file : contents_.progress) names.push_back(file.name);
  std::vector<uint64_t> spent;
  for (const auto& [number, segment] : contents_.segments.by_number)
    segment.unreported == 0 ? spent.push_back(number) : syncer_.note_written(number);
  run_on_disk(
      context_, UseDisk::Lane::Files,
      [disk = contents_.disk, names] {
        for (const std::string& name : names) disk->sync(name);
      },
      [this, spent](const DiskFailure& /*failure*/) {
        if (!record([this] { progress_.sum_up(); })) return;
        for (const uint64_t number : spent) finished_.emplace_back(number, syncer_.note_progress());
        release_finished();
      });
}

Code Store::refusal(size_t content_bytes, bool needs_room) const {
  if (sizes_.in_whole_blocks(content_bytes + kOverheadMax) > sizes_.for_messages)
    return Code::MsgSizeTooLarge;
  return needs_room && files_.is_full() ? Code::LocalQueueFull : Code::NoError;
}

Code Store::append(const StoredMessage& message, Position& position) {
  if (syncer_.failure()) {
    failure_ = syncer_.failure();
    return Code::LocalFs;
  }
  const size_t frame_bytes = kFrameHeadBytes + message.bytes_max() + kEndMarkBytes;
  if (current_ == nullptr || current_->end.offset + frame_bytes > memory_.size()) {
    if (const Code refusal = move_on(frame_bytes); refusal != Code::NoError) return refusal;
  }
  Segment& segment = *current_;
  syncer_.note_written(segment.number);
  const size_t half = memory_.size() / 2;
  if (segment.end.offset < half && segment.end.offset + frame_bytes >= half) files_.prepare();

  // The lock that the caller gives up next would wait for these lines.
  prefetch<true>(memory_.data(), std::min(frame_bytes, kPrefetchBytes),
                 segment.end.offset + kPrefetchBytes);
  position = {segment.number, segment.end};
  commit_frame(memory_, segment.end,
               message.encode(&memory_[segment.end.offset + kFrameHeadBytes]));
  if (!segment.mapping->is_sound()) {
    segment.end = position.place;
    const std::string path = contents_.disk->path_of(segment.name());
    seal();
    return refuse({"EIO", "Cannot write to " + path + ": its disk has failed or is full"});
  }
  segment.unreported++;
  return Code::NoError;
}

Code Store::move_on(size_t frame_bytes) {
  if (context_.now < refuses_until_) return Code::LocalFs;
  if (current_ != nullptr) seal();
  try {
    current_ = files_.open(FileHeader::kBytes + frame_bytes);
  } catch (const DiskError& error) {
    return refuse(error);
  }
  if (current_ == nullptr) return Code::LocalQueueFull;
  memory_ = current_->mapping->bytes();
  failure_.reset();
  return Code::NoError;
}

void Store::seal() {
  Segment& segment = *std::exchange(current_, nullptr);
  files_.seal(segment);
  syncer_.note_written(segment.number);
  if (segment.unreported == 0) finish(segment);
}

Code Store::refuse(const DiskError& error) {
  if (!failure_) report_trouble(context_, Code::LocalFs, error.what());
  failure_ = error;
  refuses_until_ = context_.now + kDiskRetry;
  return Code::LocalFs;
}

// Without its progress, a spool could neither avoid duplicates nor keep failed messages away. One
// failure ends all writing, or a later summary would settle messages that were said to stay.
template <class Write>
bool Store::record(Write write) {
  if (progress_has_failed_) return false;
  try {
    write();
  } catch (const DiskError& error) {
    progress_has_failed_ = true;
    context_.raise_fatal(Code::LocalFs, error.what());
    return false;
  }
  syncer_.note_progress();
  return true;
}

bool Store::settle(Ranges ranges) {
  return record([&] { progress_.settle(std::move(ranges)); });
}

uint64_t Store::number(NumberedBatch batch) {
  return record([&] { progress_.number(std::move(batch)); }) ? syncer_.note_progress() : 0;
}

void Store::forget(const Ranges& ranges) {
  Segment* segment = nullptr;
  for (const Range range : ranges) {
    if (segment == nullptr || segment->number != segment_of(range.begin))
      segment = contents_.segments.find(segment_of(range.begin));
    segment->unreported -= range.size();
    if (segment->unreported == 0 && segment->is_sealed) finish(*std::exchange(segment, nullptr));
  }
}

void Store::finish(const Segment& segment) {
  if (!settle({{serial_of(segment.number), serial_of(segment.number + 1)}})) return;
  finished_.emplace_back(segment.number, syncer_.note_progress());
  release_finished();
}

// If a file went before its progress was synced, a power cut could leave a part of a batch, which
// the broker would not know again.
void Store::release_finished() {
  for (; !finished_.empty() && is_safe(finished_.front().second); finished_.pop_front())
    files_.release(finished_.front().first);
}

void Store::close(bool is_intact) {
  const auto attempt = [this](const auto& step) {
    try {
      step();
      return true;
    } catch (const DiskError& error) {
      context_.log(kLogError, "SPOOL", error.what());
      return false;
    }
  };
  const bool is_summed_up = is_intact && !progress_has_failed_ && attempt([this] {
                              if (current_ != nullptr) seal();
                              progress_.sum_up();
                            });
  attempt([&] {
    syncer_.sync_now();
    if (!is_summed_up) return;
    for (const auto& [number, receipt] : finished_) files_.release(number);
    files_.close();
  });
  progress_.close();
}

}  // namespace shim::spool
