#include "producer/spool/store/store.h"

#include "runtime/assertion.h"
#include "runtime/prefetch.h"

namespace shim::spool {
namespace {

// Finding that the disk is still full takes as long as filling what is left.
constexpr Micros kDiskRetry = 100 * kMillisecond;

constexpr size_t kPrefetchBytesMax = 2048;
constexpr size_t kPrefetchDistanceMin = 512;

// With the longest name of a topic.
constexpr size_t kOverheadMax = FileHeader::kBytes + kFrameHeadBytes + kEndMarkBytes + 160 + 512;

constexpr size_t kSeekPointsPerSegment = 64;

// A broker's words can differ for each record, and every summary of the progress repeats them.
constexpr size_t kFailureTextsMax = 1000;
constexpr size_t kFailureTextBytesMax = 300;

}  // namespace

Store::Store(Context& context, Contents contents, std::function<void()> on_durable)
    : context_(context),
      contents_(std::move(contents)),
      on_durable_(std::move(on_durable)),
      progress_(context, contents_, sizes_, [this] { syncer_.note_progress(); }),
      syncer_(context, contents_, progress_, [this] { handle_sync(); }),
      packer_(context, contents_, sizes_, files_,
              {[this](uint64_t receipt) { return is_durable(receipt); },
               [this](Segment& segment) { finish_if_empty(segment); }}) {
  for (const std::string& text : contents_.torn_tails) context.log(kLogWarning, "SPOOL", text);
  for (const std::string& text : contents_.damage) report_error(context, Code::LocalBadMsg, text);
  files_.clean_up_leftovers();
  for (auto& [number, segment] : contents_.segments.by_number) finish_if_empty(segment);
}

Code Store::refusal(size_t content_bytes, bool needs_room) const {
  if (sizes_.in_whole_blocks(content_bytes + kOverheadMax) > sizes_.for_messages)
    return Code::MsgSizeTooLarge;
  return needs_room && files_.is_full() ? Code::LocalQueueFull : Code::NoError;
}

Code Store::append(const StoredMessage& message, Serial& serial) {
  if (syncer_.failure()) {
    failure_ = syncer_.failure();
    return Code::LocalFs;
  }
  const size_t frame_bytes = kFrameHeadBytes + message.bytes_max() + kEndMarkBytes;
  if (current_ == nullptr || current_->end.offset + frame_bytes > memory_.size()) {
    if (const Code refusal = start_segment(frame_bytes); refusal != Code::NoError) return refusal;
  }
  Segment& segment = *current_;
  const FramePlace place = segment.end;
  syncer_.note_written(segment.number);
  segment.states.make_room();
  if (place.offset >= next_seek_point_) {
    segment.seek_points.push_back(place);
    next_seek_point_ = place.offset + memory_.size() / kSeekPointsPerSegment;
  }
  const size_t half = memory_.size() / 2;
  if (place.offset < half && place.offset + frame_bytes >= half) files_.prepare_ahead();

  // Fetches a later frame's memory. The caller's unlock waits for every store that missed the
  // cache.
  const size_t fetched_bytes = std::min(frame_bytes, kPrefetchBytesMax);
  prefetch<true>(memory_.data(), fetched_bytes,
                 place.offset + std::max(fetched_bytes, kPrefetchDistanceMin));
  commit_frame(memory_, segment.end, message.encode(&memory_[place.offset + kFrameHeadBytes]));
  if (!segment.mapping->is_sound()) {
    segment.end = place;
    const std::string path = contents_.disk->path_of(segment.name());
    seal();
    return refuse({"EIO", "Cannot write to " + path + ": its disk has failed or is full"});
  }
  serial = segment.end_serial++;
  contents_.next_serial = segment.end_serial;
  segment.states.add_unsettled(serial);
  segment.live_bytes += static_cast<int64_t>(segment.end.offset - place.offset);
  return Code::NoError;
}

Code Store::start_segment(size_t frame_bytes) {
  if (context_.now < refuses_until_) return Code::LocalFs;
  if (current_ != nullptr) seal();
  SegmentFiles::Opened opened;
  try {
    opened = files_.open(FileHeader::kBytes + frame_bytes);
  } catch (const DiskError& error) {
    return refuse(error);
  }
  current_ = opened.segment;
  if (current_ != nullptr) memory_ = current_->mapping->bytes();
  if (files_.is_short_of_room()) packer_.note_change();
  if (current_ == nullptr) return opened.refusal;
  next_seek_point_ = 0;
  failure_.reset();
  // Files that were prepared and not used have taken numbers.
  const Range skipped{std::exchange(contents_.next_serial, current_->end_serial),
                      current_->end_serial};
  contents_.begun_segment = current_->number;
  ProgressRecord begun;
  extend(begun.settled, skipped);
  record(std::move(begun));
  return Code::NoError;
}

// The record tells the next producer where the segment ends, whatever becomes of its file.
void Store::seal() {
  Segment& segment = *std::exchange(current_, nullptr);
  contents_.next_serial = serial_of(segment.number + 1);
  files_.seal(segment);
  syncer_.note_written(segment.number);
  segment.changed_at = context_.now;
  segment.receipt = record({{{segment.end_serial, contents_.next_serial}}});
  finish_if_empty(segment);
  packer_.note_change();
}

Code Store::refuse(const DiskError& error) {
  if (!failure_) report_error(context_, Code::LocalFs, error.what());
  failure_ = error;
  refuses_until_ = context_.now + kDiskRetry;
  return Code::LocalFs;
}

int64_t Store::set_only_on_disk(Range range) {
  int64_t count = 0;
  segments().for_each_holder(range, [&](Segment& segment, Range part) {
    count += segment.states.set(State::OnlyOnDisk, part);
  });
  return count;
}

int64_t Store::clear_only_on_disk(Range range) {
  int64_t count = 0;
  segments().for_each_holder(range, [&](Segment& segment, Range part) {
    count += segment.states.clear(State::OnlyOnDisk, part);
  });
  return count;
}

void Store::finish_emptied(Range range) {
  segments().for_each_holder(range, [this](Segment& segment, Range) { finish_if_empty(segment); });
}

uint64_t Store::record(ProgressRecord record) {
  const bool had_failed = progress_.has_failed();
  progress_.write(std::move(record));
  if (!had_failed && progress_.has_failed()) release_timer_.set(context_.now);
  return syncer_.note_progress();
}

void Store::record_again() {
  progress_.expect_record();
  record({});
}

void Store::settle(Ranges ranges, int64_t bytes_each) {
  const uint64_t receipt = syncer_.note_progress();
  const Range all{ranges.front().begin, ranges.back().end};
  progress_.expect_record();
  forget_number(all.begin);
  for (const Range range : ranges) {
    segments().for_each_holder(range, [&](Segment& segment, Range part) {
      segment.live_bytes -= bytes_each * segment.states.clear(State::Unsettled, part);
      segment.changed_at = context_.now;
      segment.receipt = receipt;
    });
  }
  record({std::move(ranges)});
  finish_emptied(all);
  if (current_ == nullptr || segment_of(all.begin) != current_->number) packer_.note_change();
}

void Store::set_aside(const Ranges& ranges, FailureCause cause) {
  cause.text.resize(std::min(cause.text.size(), kFailureTextBytesMax));
  if (contents_.failed.size() >= kFailureTextsMax && !contents_.failed.contains(cause))
    cause.text.clear();
  ProgressRecord failure{.failed = {{ranges, cause}}};
  Ranges& known = contents_.failed[cause];
  make_room(known, ranges.size());
  progress_.expect_record();
  forget_number(ranges.front().begin);
  for (const Range range : ranges) {
    unite(known, range);
    segments().for_each_holder(range, [](Segment& segment, Range part) {
      segment.states.clear(State::Unsettled, part);
      segment.states.set(State::Failed, part);
    });
  }
  record(std::move(failure));
}

void Store::lose(const Ranges& ranges) {
  for (const Range range : ranges) {
    segments().for_each_holder(
        range, [](Segment& segment, Range part) { segment.states.clear(State::Failed, part); });
  }
  settle(ranges, 0);
}

uint64_t Store::number(NumberedBatch batch) {
  ProgressRecord numbered{.numbered = {batch}};
  const Serial first = batch.members.front().begin;
  contents_.numbered[first] = std::move(batch);
  progress_.expect_record();
  return record(std::move(numbered));
}

// A disk that fails for long may be full, and only sending can empty it.
bool Store::is_durable(uint64_t receipt) const {
  return context_.settings.spool.sync_interval > 0 || syncer_.completed() >= receipt ||
         syncer_.has_failed_again() || progress_.has_failed();
}

void Store::note_cluster(const std::string& id) {
  if (id.empty() || id == contents_.cluster_id) return;
  contents_.cluster_id = id;
  record({.cluster_id = id});
}

void Store::note_live_bytes(Segment& segment, int64_t bytes) {
  segment.live_bytes = bytes;
  segment.changed_at = context_.now;
  packer_.note_change();
}

void Store::finish_if_empty(Segment& segment) {
  if (!segment.is_sealed || !segment.states.is_empty() || segment.is_finished ||
      segment.is_being_packed) {
    return;
  }
  release_timer_.set(context_.now);
  finished_.emplace_back(segment.number, segment.receipt);
  segment.is_finished = true;
}

// If a file went before its progress was synced, a power cut could leave a part of a batch, which
// the broker would not recognise as a duplicate.
void Store::release_finished() {
  for (; !finished_.empty() && is_durable(finished_.front().second); finished_.pop_front()) {
    files_.release(finished_.front().first);
    if (segments().by_number.size() <= 1) progress_files_to_shrink_ = 4;
  }
  if (progress_.has_failed()) on_durable_();
}

void Store::handle_sync() {
  if (current_ != nullptr && current_->is_missing) seal();
  release_finished();
  on_durable_();
  // Progress files that a large backlog has made grow are cut as each takes its turn.
  if (progress_files_to_shrink_ == 0 || progress_.excess_bytes() == 0) return;
  progress_files_to_shrink_--;
  progress_.write_summary();
  syncer_.note_progress();
}

void Store::close(bool is_intact) {
  const auto attempt = [this](const auto& step) {
    try {
      step();
    } catch (const DiskError& error) {
      context_.log(kLogError, "SPOOL", error.what());
    }
  };
  files_.stop_preparing();
  if (is_intact) {
    if (current_ != nullptr) seal();
    packer_.close();
    // On a full disk, this makes the room that the progress needs.
    if (progress_.has_failed()) {
      for (; !finished_.empty(); finished_.pop_front()) files_.release(finished_.front().first);
      attempt([this] { files_.close(); });
      attempt([this] { progress_.renew_now(); });
    }
  }
  attempt([&] {
    syncer_.sync_now();
    if (!is_intact) return;
    progress_.write({});
    for (const auto& [number, receipt] : finished_) files_.release(number);
    files_.close();
  });
  progress_.close();
}

void Store::check_invariants() const {
  contents_.segments.check_invariants();
  files_.check_invariants();
  SHIM_ASSERT(contents_.next_serial <= serial_of(contents_.segments.next_number));
  for (const auto& [first, batch] : contents_.numbered)
    SHIM_ASSERT(first == batch.members.front().begin);
}

}  // namespace shim::spool
