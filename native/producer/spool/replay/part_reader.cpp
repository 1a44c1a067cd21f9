#include "producer/spool/replay/part_reader.h"

namespace shim::spool {
namespace {

constexpr size_t kPartsMax = 4;
constexpr Micros kReadRetry = kSecond;

// Bytes that stay unreadable for this long, beside bytes that can be read, count as bad sectors.
constexpr Micros kBadSectorTimeout = 30 * kSecond;

// A line that is this close to the newest message catches up at once. Reads on the disk's thread
// would stay one step behind a steady sender for ever.
constexpr size_t kCopiedBytesMax = size_t{256} << 10;
constexpr size_t kCopiedPartOfSegment = 8;

}  // namespace

PartReader::PartReader(Context& context, Store& store, Host host)
    : context_(context),
      store_(store),
      host_(std::move(host)),
      retry_timer_(context.timers, [this] {
        is_busy_ = false;
        host_.on_idle();
      }) {}

std::shared_ptr<ReadPart> PartReader::find(Serial serial) {
  const auto found =
      std::ranges::find_if(parts_, [serial](const auto& part) { return part->covers(serial); });
  if (found == parts_.end()) return nullptr;
  parts_.splice(parts_.begin(), parts_, found);
  parts_.front()->was_used = true;
  return parts_.front();
}

bool PartReader::read(Serial serial) {
  const Segment& segment = *store_.segments().holder_of(serial);
  if (segment.is_being_replaced) {
    is_busy_ = true;
    retry_timer_.set(context_.now + 2 * kMillisecond);
    return false;
  }
  const auto part = std::make_shared<ReadPart>(segment, serial);
  reuse_memory(*part);
  if (copy_from_mapping(segment, *part)) {
    part->decode();
    accept(part);
    return true;
  }
  run_on_disk(
      context_, UseDisk::Lane::Files,
      [disk = store_.contents().disk, part] {
        part->file.read(*disk);
        part->decode();
      },
      [this, part](const DiskFailure& thrown) {
        if (is_stopped_) return;
        if (const DiskFailure failure = thrown ? thrown : reason_to_read_again(*part)) {
          if (!std::exchange(has_complained_, true))
            report_trouble(context_, Code::LocalFs, failure->what());
          return retry_timer_.set(context_.now + kReadRetry);
        }
        is_busy_ = has_complained_ = false;
        accept(part);
        host_.on_idle();
      });
  is_busy_ = true;
  return false;
}

// Takes the memory of a part that has no more to give, or else of the least recently used one if
// there are too many.
void PartReader::reuse_memory(ReadPart& part) {
  auto spent = std::ranges::find_if(parts_, [this](const auto& one) {
    const Range serials = one->file.serials;
    return store_.segments().next(State::OnlyOnDisk, serials.begin) >= serials.end;
  });
  if (spent == parts_.end() && parts_.size() < kPartsMax) return;
  if (spent == parts_.end()) --spent;
  part.file.bytes = std::move((*spent)->file.bytes);
  part.entries = std::move((*spent)->entries);
  part.entries.clear();
  parts_.erase(spent);
}

bool PartReader::copy_from_mapping(const Segment& segment, ReadPart& part) const {
  const size_t bytes = part.file.end.offset - part.file.start.offset;
  if (!segment.mapping ||
      bytes > std::min(kCopiedBytesMax, segment.file_bytes / kCopiedPartOfSegment))
    return false;
  part.file.bytes.clear();
  part.file.bytes.append(segment.mapping->bytes().subspan(part.file.start.offset, bytes));
  return segment.mapping->is_sound();
}

// A network volume gives EIO for as long as it is out of reach. If that passed for damage, a short
// outage would cost the whole backlog.
DiskFailure PartReader::reason_to_read_again(const ReadPart& part) {
  Segment* segment = store_.segments().find(part.file.number);
  if (segment == nullptr) return std::nullopt;
  const std::optional<ReadFault>& fault = part.file.fault;
  const Instant since = std::min(std::exchange(segment->unreadable_since, kNever), context_.now);
  if (!fault || lost_from(*segment, part).empty()) return std::nullopt;
  if (fault->is_total) return fault->error;
  if (context_.now >= since + kBadSectorTimeout) return std::nullopt;
  segment->unreadable_since = since;
  return fault->error;
}

// A segment that was finished during the read may have given its file to another.
void PartReader::accept(std::shared_ptr<ReadPart> part) {
  Segment* segment = store_.segments().find(part->file.number);
  if (segment == nullptr || segment->is_finished) return;
  const Ranges lost = lost_from(*segment, *part);
  if (!lost.empty() || !part->file.holes.empty()) report_damage(*segment, *part, count_of(lost));
  parts_.push_front(std::move(part));
  if (!lost.empty()) host_.on_lost(lost);
}

// A message in memory is safe, unless it comes back to the disk.
Ranges PartReader::lost_from(const Segment& segment, const ReadPart& part) const {
  const Range covered = part.file.serials;
  Ranges lost;
  if (std::ssize(part.entries) == covered.size()) return lost;
  Ranges needed;
  segment.states.list({State::OnlyOnDisk, State::Failed}, needed);
  auto entry = part.entries.begin();
  for (const Range range : needed) {
    for (Serial one = std::max(range.begin, covered.begin); one < std::min(range.end, covered.end);
         one++) {
      while (entry != part.entries.end() && entry->serial < one) ++entry;
      if (entry == part.entries.end() || entry->serial != one) extend(lost, {one, one + 1});
    }
  }
  return lost;
}

void PartReader::report_damage(Segment& segment, const ReadPart& part, int64_t lost) {
  if (std::exchange(segment.is_damaged, true) && lost == 0) return;
  const Extent extent = part.file.damaged_extent();
  const std::string text =
      describe_damage(*store_.contents().disk, segment.name(), extent) + ": " +
      std::to_string(lost) +
      " message(s) there are lost. The rest are sent, and then it is kept as " +
      FileName{FileKind::Damaged, segment.name_number}.text();
  lost > 0 ? report_trouble(context_, Code::LocalBadMsg, text)
           : context_.log(kLogWarning, "SPOOL", text);
}

void PartReader::drop_unused() {
  parts_.remove_if([](const auto& part) { return !std::exchange(part->was_used, false); });
}

void PartReader::stop() {
  is_stopped_ = true;
  clear();
}

void PartReader::clear() { parts_.clear(); }

}  // namespace shim::spool
