#include "producer/spool/replay/section_reader.h"

namespace shim::spool {
namespace {

constexpr size_t kSectionsMax = 4;
constexpr Micros kReadRetry = kSecond;

// Bytes that stay unreadable for this long, beside bytes that can be read, count as bad sectors.
constexpr Micros kBadSectorTimeout = 30 * kSecond;

// A line that is this close to the newest message catches up at once. Reads on the disk's thread
// would stay one step behind a steady sender for ever.
constexpr size_t kCopiedBytesMax = size_t{256} << 10;
constexpr size_t kCopiedShareDivisor = 8;

}  // namespace

SectionReader::SectionReader(Context& context, Store& store, Host host)
    : context_(context),
      store_(store),
      host_(std::move(host)),
      retry_timer_(context.timers, [this] {
        is_busy_ = false;
        host_.on_idle();
      }) {}

std::shared_ptr<LoadedSection> SectionReader::find(Serial serial) {
  const auto found = std::ranges::find_if(
      sections_, [serial](const auto& section) { return section->covers(serial); });
  if (found == sections_.end()) return nullptr;
  sections_.splice(sections_.begin(), sections_, found);
  sections_.front()->was_used = true;
  return sections_.front();
}

bool SectionReader::read(Serial serial) {
  const Segment& segment = *store_.segments().holder_of(serial);
  if (segment.is_being_replaced) {
    is_busy_ = true;
    retry_timer_.set(context_.now + 2 * kMillisecond);
    return false;
  }
  const auto section = std::make_shared<LoadedSection>(segment, serial);
  reuse_memory(*section);
  if (copy_from_mapping(segment, *section)) {
    section->decode();
    accept(section);
    return true;
  }
  run_on_disk(
      context_, UseDisk::Lane::Files,
      [disk = store_.contents().disk, section] {
        section->file.read(*disk);
        section->decode();
      },
      [this, section](const DiskFailure& thrown) {
        if (is_stopped_) return;
        if (const DiskFailure failure = thrown ? thrown : reason_to_read_again(*section)) {
          if (!std::exchange(has_reported_error_, true))
            report_error(context_, Code::LocalFs, failure->what());
          return retry_timer_.set(context_.now + kReadRetry);
        }
        is_busy_ = has_reported_error_ = false;
        accept(section);
        host_.on_idle();
      });
  is_busy_ = true;
  return false;
}

// Takes the memory of a section whose messages are all queued, or else of the least recently used
// section if there are too many.
void SectionReader::reuse_memory(LoadedSection& section) {
  auto spent = std::ranges::find_if(sections_, [this](const auto& one) {
    const Range serials = one->file.serials;
    return store_.segments().next(State::OnlyOnDisk, serials.begin) >= serials.end;
  });
  if (spent == sections_.end() && sections_.size() < kSectionsMax) return;
  if (spent == sections_.end()) --spent;
  section.file.bytes = std::move((*spent)->file.bytes);
  section.entries = std::move((*spent)->entries);
  section.entries.clear();
  sections_.erase(spent);
}

bool SectionReader::copy_from_mapping(const Segment& segment, LoadedSection& section) const {
  const size_t bytes = section.file.end.offset - section.file.start.offset;
  if (!segment.mapping ||
      bytes > std::min(kCopiedBytesMax, segment.file_bytes / kCopiedShareDivisor))
    return false;
  section.file.bytes.clear();
  section.file.bytes.append(segment.mapping->bytes().subspan(section.file.start.offset, bytes));
  return segment.mapping->is_sound();
}

// A network volume gives EIO for as long as it is out of reach. If that passed for damage, a short
// outage would cost the whole backlog.
DiskFailure SectionReader::reason_to_read_again(const LoadedSection& section) {
  Segment* segment = store_.segments().find(section.file.number);
  if (segment == nullptr) return std::nullopt;
  const std::optional<ReadFault>& fault = section.file.fault;
  const Instant since = std::min(std::exchange(segment->unreadable_since, kNever), context_.now);
  if (!fault || lost_from(*segment, section).empty()) return std::nullopt;
  if (fault->is_total) return fault->error;
  if (context_.now >= since + kBadSectorTimeout) return std::nullopt;
  segment->unreadable_since = since;
  return fault->error;
}

// A segment that was finished during the read may have had its file reused for a new segment.
void SectionReader::accept(std::shared_ptr<LoadedSection> section) {
  Segment* segment = store_.segments().find(section->file.number);
  if (segment == nullptr || segment->is_finished) return;
  const Ranges lost = lost_from(*segment, *section);
  if (!lost.empty() || !section->file.holes.empty())
    report_damage(*segment, *section, count_of(lost));
  sections_.push_front(std::move(section));
  if (!lost.empty()) host_.on_lost(lost);
}

// A message that is queued needs no file, so it does not count as lost.
Ranges SectionReader::lost_from(const Segment& segment, const LoadedSection& section) const {
  const Range covered = section.file.serials;
  Ranges lost;
  if (std::ssize(section.entries) == covered.size()) return lost;
  Ranges needed;
  segment.states.list({State::OnlyOnDisk, State::Failed}, needed);
  auto entry = section.entries.begin();
  for (const Range range : needed) {
    for (Serial one = std::max(range.begin, covered.begin); one < std::min(range.end, covered.end);
         one++) {
      while (entry != section.entries.end() && entry->serial < one) ++entry;
      if (entry == section.entries.end() || entry->serial != one) extend(lost, {one, one + 1});
    }
  }
  return lost;
}

void SectionReader::report_damage(Segment& segment, const LoadedSection& section, int64_t lost) {
  if (std::exchange(segment.is_damaged, true) && lost == 0) return;
  const Extent extent = section.file.damaged_extent();
  const std::string text =
      describe_damage(*store_.contents().disk, segment.name(), extent) + ": " +
      std::to_string(lost) +
      " message(s) there are lost. The rest are sent, and then it is kept as " +
      FileName{FileKind::Damaged, segment.name_number}.text();
  lost > 0 ? report_error(context_, Code::LocalBadMsg, text)
           : context_.log(kLogWarning, "SPOOL", text);
}

void SectionReader::drop_unused() {
  sections_.remove_if([](const auto& section) { return !std::exchange(section->was_used, false); });
}

void SectionReader::stop() {
  is_stopped_ = true;
  clear();
}

void SectionReader::clear() { sections_.clear(); }

}  // namespace shim::spool
