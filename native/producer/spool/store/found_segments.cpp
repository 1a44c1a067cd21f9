#include "producer/spool/store/found_segments.h"

#include "producer/spool/store/segment_reading.h"

namespace shim::spool {
namespace {

Range whole_segment(uint64_t number) { return {serial_of(number), serial_of(number + 1)}; }

}  // namespace

FoundSegments::FoundSegments(Contents& contents, const std::vector<FileInfo>& files,
                             const FoundProgress& progress)
    : contents_(contents),
      disk_(*contents.disk),
      progress_(progress),
      last_begun_(contents.segments.next_number - 1) {
  std::vector<Found> all;
  uint64_t& next_number = contents.segments.next_number;
  for (const FileInfo& file : files) {
    const std::optional<FileName> name = FileName::parse(file.name);
    if (!name || name->kind == FileKind::Progress) continue;
    if (name->kind == FileKind::Spare) {
      contents.leftovers.push_back(file);
      continue;
    }
    next_number = std::max(next_number, name->number + 1);
    if (name->kind == FileKind::Damaged) continue;
    const Found& found = all.emplace_back(read(name->number, file));
    next_number = std::max(next_number, segment_of(found.segment.end_serial) + 1);
    if (!found.serials.empty()) last_begun_ = std::max(last_begun_, found.segment.number);
  }
  // Of two files that claim one number, the file with that name comes first.
  std::ranges::sort(all, {}, [](const Found& found) {
    const Segment& segment = found.segment;
    return std::tuple(segment.number, segment.number != segment.name_number, segment.name_number);
  });
  for (Found& found : all) add(std::move(found));
  if (progress.has_records()) report_missing();
}

// The header's number overrides the name's, as anyone can rename a file.
FoundSegments::Found FoundSegments::read(uint64_t name_number, const FileInfo& file) {
  salvage(disk_, file.name, {0, FileHeader::kBytes}, buffer_);
  check_version(disk_, FileHeader::version_of(buffer_.bytes()));
  const FileHeader header = FileHeader::decode(buffer_.bytes()).value_or(FileHeader{});
  const bool has_header = header.number > 0 && header.number < segment_of(kSerialEnd) - 1;
  Found found{.segment = Segment(has_header ? header.number : name_number),
              .has_header = has_header};
  Segment& segment = found.segment;
  segment.name_number = name_number;
  segment.file_bytes = file.bytes;
  // A kill leaves zeros in a new file, and can tear the rest of a header.
  segment.is_damaged = !FileHeader::has_magic(buffer_.bytes()) &&
                       std::ranges::count(buffer_.bytes(), 0) != std::ssize(buffer_);

  const uint32_t count = header.count_or_stamp & ~FileHeader::kPackedFlag;
  if (has_header && header.sealed_bytes >= FileHeader::kBytes && count < (1U << kIndexBits)) {
    segment.end = {segment.end.stamp, header.sealed_bytes, count};
    segment.is_packed = count != header.count_or_stamp;
    if (!segment.is_packed) {
      extend(found.serials, {serial_of(segment.number), serial_of(segment.number, count)});
    } else if (!read_serial_list(found)) {
      segment.is_damaged = true;
      scan(found);
    }
  } else {
    scan(found);
  }
  if (found.serials.empty()) return found;
  segment.end_serial = found.serials.back().end;
  has_version_2_messages_ |= has_header && header.version >= 2;
  return found;
}

bool FoundSegments::read_serial_list(Found& found) {
  const Segment& segment = found.segment;
  constexpr size_t kBodyAt = FileHeader::kBytes + kFrameHeadBytes;
  salvage(disk_, segment.name(), {FileHeader::kBytes, kBodyAt}, buffer_);
  if (buffer_.size() < kFrameHeadBytes) return false;
  const size_t end = kBodyAt + load_big_endian<uint32_t>(buffer_.data() + 4);
  salvage(disk_, segment.name(), {FileHeader::kBytes, std::min(end, segment.file_bytes)}, buffer_);
  const Bytes first_body = FrameReader(buffer_.bytes(), segment.start()).next();
  Ranges serials = decode_serial_list(first_body).value_or(Ranges{});
  if (serials.empty() || serials.front().begin < serial_of(segment.number) ||
      count_of(serials) + 1 != segment.end.index) {
    return false;
  }
  found.serials = std::move(serials);
  return true;
}

// For a file whose header does not say what it holds.
void FoundSegments::scan(Found& found) {
  Segment& segment = found.segment;
  const size_t end = std::min<size_t>(segment.file_bytes, INT32_MAX);
  const auto fault = salvage(disk_, segment.name(), {FileHeader::kBytes, end}, buffer_);
  // The messages would be recorded as lost, though the device may be back in a moment.
  if (fault && fault->is_total) throw fault->error;
  FrameReader frames(buffer_.bytes(), segment.start());
  Serial least = serial_of(segment.number);
  for (Bytes body; !(body = frames.next()).empty();) {
    const std::optional<Serial> serial = take_serial_prefix(body);
    if (!serial || *serial < least) continue;
    segment.is_packed = segment.is_damaged = true;
    least = *serial + 1;
    extend(found.serials, {*serial, least});
  }
  segment.end = frames.end;
  if (segment.is_packed) return;
  extend(found.serials, {serial_of(segment.number), serial_of(segment.number, frames.end.index)});
  found.is_unsealed = true;
  if (frames.is_torn()) found.torn_at = frames.end.offset;
}

void FoundSegments::add(Found found) {
  Segment& segment = found.segment;
  auto& table = contents_.segments.by_number;
  const std::string path = disk_.path_of(segment.name());
  const bool is_misnamed = segment.number != segment.name_number;
  const bool is_needed = std::ranges::any_of(
      found.serials, [this](Range range) { return !progress_.unsettled_within(range).empty(); });
  // A kill can leave the files that a packed segment has replaced.
  const bool is_repeated =
      !table.empty() && serial_of(segment.number) < table.rbegin()->second.end_serial;
  if (found.serials.empty() || is_repeated || (is_misnamed && !is_needed))
    return set_aside_if_needed(found);

  if (is_misnamed) {
    contents_.damage.push_back("Spool file " + path + " holds the messages of " +
                               FileName{FileKind::Messages, segment.number}.text() +
                               ": they are sent, and then the file is kept as " +
                               FileName{FileKind::Damaged, segment.name_number}.text());
  } else if (segment.is_damaged) {
    contents_.damage.push_back(describe_damage(disk_, segment.name(), {0, FileHeader::kBytes}) +
                               ": its messages are still looked for");
  }
  segment.is_damaged |= is_misnamed;
  if (const int64_t lost = count_lost_after(segment); lost > 0) {
    segment.is_damaged = true;
    contents_.damage.push_back(
        describe_damage(disk_, segment.name(), {segment.end.offset, segment.file_bytes}) + ": " +
        std::to_string(lost) + " message(s) there are lost, unless they had been sent");
  } else if (found.torn_at) {
    contents_.torn_tails.push_back("Cut a torn tail from " + path + " at byte " +
                                   std::to_string(*found.torn_at));
  }
  if (found.is_unsealed && !segment.is_damaged) contents_.unsealed.push_back(segment.number);
  for (const Range range : found.serials) {
    segment.states.add(range);
    segment.states.set(State::Unsettled, range);
  }
  segment.live_bytes = static_cast<int64_t>(segment.file_bytes);
  table.emplace(segment.number, std::move(segment));
}

// The messages that the progress has counted in a segment, past the last that its file holds.
int64_t FoundSegments::count_lost_after(const Segment& segment) const {
  const Serial segment_end = serial_of(segment.number + 1);
  const Ranges lost = progress_.unsettled_within(
      {segment.end_serial, std::min(segment_end, contents_.next_serial)});
  // If the record of where the segment ends is itself lost, the count is unknown.
  return segment.is_packed || lost.empty() || lost.back().end == segment_end ? 0 : count_of(lost);
}

// The file adds no message. It is kept if the segment that its name stands for is still needed.
void FoundSegments::set_aside_if_needed(const Found& found) {
  const Segment& segment = found.segment;
  const uint64_t number = segment.name_number;
  const bool is_sound = found.has_header && segment.number == number;
  Range expected = whole_segment(number);
  // A sound header with no frames shows loss only if the progress has counted messages there.
  if (is_sound && found.serials.empty())
    expected.end = std::min(expected.end, contents_.next_serial);
  const bool is_expected = number <= last_begun_ && (!is_sound || found.serials.empty()) &&
                           !progress_.unsettled_within(expected).empty();
  const FileInfo file{segment.name(), segment.file_bytes};
  if (!is_expected && !segment.is_damaged)
    return (is_sound && !found.serials.empty() ? contents_.replaced : contents_.leftovers)
        .push_back(file);
  contents_.unusable.push_back(file);
  contents_.damage.push_back(describe_damage(disk_, file.name, {0, file.bytes}) +
                             ": none of its messages can be read. It is kept as " +
                             FileName{FileKind::Damaged, number}.text());
}

// Each serial up to the newest was recorded as settled, or else is in a file.
void FoundSegments::report_missing() {
  Serial from = serial_of(1);
  for (const auto& [number, segment] : contents_.segments.by_number) {
    report_missing({from, serial_of(number)});
    from = serial_of(segment_of(segment.end_serial - 1) + 1);
  }
  report_missing({from, serial_of(last_begun_ + 1)});
}

void FoundSegments::report_missing(Range range) {
  Ranges numbers;
  for (const Range part : progress_.unsettled_within(range))
    unite(numbers, {segment_of(part.begin), segment_of(part.end - 1) + 1});
  for (const Range missing : numbers) {
    const std::string name = FileName{FileKind::Messages, missing.begin}.text();
    const bool is_reported = std::ranges::count(contents_.unusable, name, &FileInfo::name) > 0;
    if (is_reported && missing.size() == 1) continue;
    contents_.damage.push_back(std::to_string(missing.size()) +
                               " spool file(s) are missing, from " + disk_.path_of(name) +
                               " on: their messages are lost, unless they had been sent");
  }
}

}  // namespace shim::spool
