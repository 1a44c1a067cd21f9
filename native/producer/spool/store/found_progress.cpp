#include "producer/spool/store/found_progress.h"

#include "producer/spool/store/segment_reading.h"

namespace shim::spool {
namespace {

// Makes any ranges rising, and apart from each other.
void sort_and_merge(Ranges& ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  size_t count = 0;
  for (const Range range : ranges) {
    if (count > 0 && range.begin <= ranges[count - 1].end) {
      ranges[count - 1].end = std::max(ranges[count - 1].end, range.end);
    } else {
      ranges[count++] = range;
    }
  }
  ranges.resize(count);
}

}  // namespace

// Every sound record counts, also after a damaged record. The oldest file is read first.
FoundProgress::FoundProgress(Contents& contents, const std::vector<FileInfo>& files)
    : contents_(contents) {
  for (size_t slot = 0; slot < texts_.size(); slot++) {
    ProgressFile& file = contents.progress.files[slot];
    file.name = FileName{FileKind::Progress, slot + 1}.text();
    const auto found = std::ranges::find(files, file.name, &FileInfo::name);
    if (found == files.end()) continue;
    file.bytes = found->bytes;
    read(slot);
  }
  std::array<size_t, 4> slots{0, 1, 2, 3};
  std::ranges::sort(slots, {},
                    [this](size_t slot) { return std::pair(texts_[slot].header.number, slot); });
  for (const size_t slot : slots) {
    if (texts_[slot].header.number > 0) take_records(slot);
    texts_[slot].bytes = {};
  }
}

void FoundProgress::read(size_t slot) {
  ProgressFile& file = contents_.progress.files[slot];
  Text& text = texts_[slot];
  text.exists = true;
  salvage(*contents_.disk, file.name, {0, std::min<size_t>(file.bytes, INT32_MAX)}, text.bytes);
  const Bytes start = text.bytes.bytes().first(std::min(text.bytes.size(), FileHeader::kBytes));
  check_version(*contents_.disk, FileHeader::version_of(start));
  text.is_blank = std::ranges::count(start, 0) == std::ssize(start);
  if (const auto header = FileHeader::decode(start); header && header->number < INT64_MAX) {
    text.header = *header;
    file.has_header = true;
    uint64_t& last = contents_.progress.last_generation;
    last = std::max(last, header->number);
  } else if (!start.empty() && start.front() != 0) {
    contents_.damage.push_back(describe_damage(*contents_.disk, file.name, {0, start.size()}) +
                               ": messages that had settled may be sent again");
  }
}

void FoundProgress::take_records(size_t slot) {
  const Text& text = texts_[slot];
  ProgressFile& file = contents_.progress.files[slot];
  FrameReader frames(text.bytes.bytes().subspan(FileHeader::kBytes), {text.header.count_or_stamp});
  for (Bytes body; !(body = frames.next()).empty();) {
    std::optional<ProgressRecord> record = ProgressRecord::decode(body, text.header.version);
    if (!record) continue;
    if (frames.index() == 0) {
      file.generation = text.header.number;
      contents_.progress.newest = slot;
      failed_.clear();
      numbered_.clear();
    }
    take(std::move(*record));
  }
  sort_and_merge(settled_);
  if (frames.end.index == 0) frames.holes.push_back({FileHeader::kBytes, text.bytes.size()});
  if (text.header.number != contents_.progress.last_generation || frames.holes.empty()) return;
  const Extent damaged{frames.holes.front().begin, frames.holes.back().end};
  contents_.damage.push_back(describe_damage(*contents_.disk, file.name, damaged) +
                             ": messages that were sent may be sent again");
}

void FoundProgress::take(ProgressRecord record) {
  if (!record.settled.empty()) note_used(record.settled.back().end - 1);
  settled_.insert(settled_.end(), record.settled.begin(), record.settled.end());
  for (NumberedBatch& batch : record.numbered) {
    note_used(batch.members.back().end - 1);
    numbered_.push_back(std::move(batch));
  }
  for (FailedMessages& failed : record.failed) {
    if (!failed.members.empty()) note_used(failed.members.back().end - 1);
    failed_.push_back(std::move(failed));
  }
  note_used(serial_of(record.begun_segment));
  if (record.next_serial > 0) note_used(record.next_serial - 1);
  contents_.next_serial = std::max(contents_.next_serial, record.next_serial);
  contents_.first_unsynced = std::max(contents_.first_unsynced, record.first_unsynced);
  if (!record.cluster_id.empty()) contents_.cluster_id = std::move(record.cluster_id);
}

void FoundProgress::note_used(Serial serial) {
  uint64_t& next = contents_.segments.next_number;
  next = std::max(next, segment_of(serial) + 1);
}

Ranges FoundProgress::unsettled_within(Range range) const {
  Ranges unsettled;
  auto at = std::ranges::upper_bound(settled_, range.begin, {}, &Range::end);
  for (; at != settled_.end() && at->begin < range.end; ++at) {
    if (range.begin < at->begin) unsettled.push_back({range.begin, at->begin});
    range.begin = at->end;
  }
  if (range.begin < range.end) unsettled.push_back(range);
  return unsettled;
}

void FoundProgress::apply() {
  SegmentTable& segments = contents_.segments;
  for (const Range range : settled_) {
    segments.for_each_holder(
        range, [](Segment& segment, Range part) { segment.states.clear(State::Unsettled, part); });
  }
  for (const auto& [members, cause] : failed_) {
    for (const Range range : members) {
      for (Serial one = range.begin; (one = segments.next(State::Unsettled, one)) < range.end;) {
        MessageStates& states = segments.holder_of(one)->states;
        states.clear(State::Unsettled, {one, one + 1});
        states.set(State::Failed, {one, one + 1});
        unite(contents_.failed[cause], {one, one + 1});
      }
    }
  }
  for (const Range range : segments.list({State::Unsettled})) {
    segments.for_each_holder(
        range, [](Segment& segment, Range part) { segment.states.set(State::OnlyOnDisk, part); });
  }
  apply_numbers();
}

// A message may have been numbered in several batches, and only its last number counts.
void FoundProgress::apply_numbers() {
  std::map<Serial, Serial> claimed;  // The begin of each range, by its end.
  for (auto batch = numbered_.rbegin(); batch != numbered_.rend(); ++batch) {
    bool is_needed = false;
    bool is_replaced = false;
    for (const Range range : batch->members) {
      is_needed |= contents_.segments.next(State::Unsettled, range.begin) < range.end;
      const auto near = claimed.upper_bound(range.begin);
      is_replaced |= near != claimed.end() && near->second < range.end;
    }
    if (!is_needed || is_replaced) continue;
    for (const Range range : batch->members) claimed[range.end] = range.begin;
    contents_.numbered.try_emplace(batch->members.front().begin, *batch);
  }
}

void FoundProgress::report_missing_files() {
  for (size_t slot = 0; slot < texts_.size(); slot++) {
    if (!texts_[slot].exists) report(slot, "missing");
  }
}

void FoundProgress::report_blank_files() {
  for (size_t slot = 0; slot < texts_.size(); slot++) {
    if (texts_[slot].is_blank) report(slot, "blank");
  }
}

void FoundProgress::report(size_t slot, const char* what) {
  if (contents_.segments.count(State::Unsettled) == 0) return;
  contents_.damage.push_back("Spool file " +
                             contents_.disk->path_of(contents_.progress.files[slot].name) + " is " +
                             what + ": messages that had settled may be sent again");
}

}  // namespace shim::spool
