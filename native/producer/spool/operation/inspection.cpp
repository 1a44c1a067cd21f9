#include "producer/spool/operation/inspection.h"

#include <set>

namespace shim::spool {
namespace {

constexpr int kLooksMax = 100;

}  // namespace

Inspection::Inspection(std::shared_ptr<Disk> disk, Selection selection)
    : disk_(std::move(disk)), selection_(std::move(selection)) {
  damage_ = read_stable_contents();
  end_ = contents_.next_serial;
}

// The files are read one after another, so a producer's change in between looks like damage, and
// can hide messages. Only real damage is the same at the next look. Gives the real damage.
std::vector<std::string> Inspection::read_stable_contents() {
  std::set<std::string> before;
  std::vector<std::string> lasting;
  for (int looks = 0; looks < kLooksMax; looks++) {
    contents_ = {};  // The states of a large spool must not be in memory twice.
    contents_ = read_contents(disk_);
    const std::vector<std::string>& found = contents_.damage;
    lasting = found;
    std::erase_if(lasting, [&](const std::string& text) { return !before.contains(text); });
    if (lasting.size() == found.size()) break;
    before = {found.begin(), found.end()};
  }
  failures_.clear();
  for (const auto& [cause, members] : contents_.failed) {
    for (const Range range : members) failures_.emplace_back(range.end, &cause);
  }
  std::ranges::sort(failures_);
  return lasting;
}

// Format 1 names a cluster only in the numbers of batches in flight.
std::string Inspection::cluster_id() const {
  if (!contents_.cluster_id.empty() || contents_.numbered.empty()) return contents_.cluster_id;
  return contents_.numbered.rbegin()->second.number.cluster_id;
}

std::optional<InspectedMessage> Inspection::next() {
  do {
    while (section_ && next_entry_ < section_->entries.size()) {
      const LoadedSection::Entry& entry = section_->entries[next_entry_++];
      const std::string_view topic = section_->destinations[entry.destination].topic;
      if (is_selected(entry.serial) && (!selection_.topic || topic == *selection_.topic)) {
        return InspectedMessage{entry.serial, topic, LoadedSection::message_of(entry),
                                failure_of(entry.serial)};
      }
    }
  } while (read_next_section());
  section_.reset();
  failures_.clear();
  contents_ = {};
  return std::nullopt;
}

// A packed segment can hold messages that the pass has given from the files that it replaced.
bool Inspection::is_selected(Serial serial) const {
  const SegmentTable& segments = contents_.segments;
  return serial >= unread_from_ && serial < end_ &&
         ((selection_.waiting && segments.has(State::Unsettled, serial)) ||
          (selection_.failed && segments.has(State::Failed, serial)));
}

const FailureCause* Inspection::failure_of(Serial serial) const {
  if (!selection_.failed || !contents_.segments.has(State::Failed, serial)) return nullptr;
  return std::ranges::upper_bound(failures_, serial, {}, [](const auto& one) { return one.first; })
      ->second;
}

Serial Inspection::first_selected(Serial from) const {
  const auto& segments = contents_.segments.by_number;
  auto at = segments.upper_bound(segment_of(from));
  if (at != segments.begin()) --at;
  Serial first = kSerialEnd;
  for (; at != segments.end() && first == kSerialEnd; ++at) {
    const MessageStates& states = at->second.states;
    if (selection_.waiting) first = states.next(State::Unsettled, from);
    if (selection_.failed) first = std::min(first, states.next(State::Failed, from));
  }
  return first;
}

bool Inspection::read_next_section() {
  if (section_) unread_from_ = section_->file.serials.end;
  next_entry_ = 0;
  for (std::string suspected;;) {
    const Serial first = first_selected(unread_from_);
    if (first >= end_) return false;
    const Segment& segment = *contents_.segments.holder_of(first);
    Buffer reused = section_ ? std::move(section_->file.bytes) : Buffer();
    SegmentSection& file = section_.emplace(segment, first).file;
    file.bytes = std::move(reused);
    file.read(*disk_);
    section_->decode();
    const int64_t missing = count_missing();
    if (missing == 0) return true;

    const Extent extent = file.damaged_extent();
    std::string text = describe_damage(*disk_, file.name, extent) + ": " + std::to_string(missing) +
                       " message(s) there are lost";
    if (text == suspected || !has_file_changed(segment)) {
      damage_.push_back(std::move(text));
      return true;
    }
    suspected = std::move(text);
    read_stable_contents();
  }
}

int64_t Inspection::count_missing() const {
  const Segment& segment = *contents_.segments.holder_of(section_->file.serials.begin);
  Ranges selected;
  int64_t count = 0;
  if (selection_.waiting) segment.states.list({State::Unsettled}, selected);
  if (selection_.failed) segment.states.list({State::Failed}, selected);
  for (const Range range : selected) {
    const Range unread{std::max(range.begin, unread_from_), std::min(range.end, end_)};
    if (unread.begin < unread.end) count += unread.size();
  }
  return count -
         std::ranges::count_if(section_->entries, [this](const LoadedSection::Entry& entry) {
           return is_selected(entry.serial);
         });
}

// Looking at all files again for each damaged one would take time by the square of their number.
bool Inspection::has_file_changed(const Segment& segment) const {
  Buffer header;
  salvage(*disk_, segment.name(), {0, FileHeader::kBytes}, header);
  return segment.file_bytes < segment.end.offset ||
         !std::ranges::equal(header.bytes(), segment.sealed_header().encode());
}

}  // namespace shim::spool
