#include "producer/spool/replay/survey.h"

namespace shim::spool {
namespace {

// For this long the survey keeps just ahead of the lines, so a quick drain reads each segment once.
constexpr Micros kSurveyUrgentAfter = 5 * kSecond;

}  // namespace

Survey::Survey(Context& context, Store& store, Lines& lines, Placement& placement, Expiry& expiry,
               BacklogMeter& meter)
    : context_(context),
      store_(store),
      lines_(lines),
      placement_(placement),
      expiry_(expiry),
      meter_(meter),
      end_(store.contents().next_serial),
      began_at_(context.now) {
  move_to(0);
}

void Survey::move_to(Serial from) {
  next_ = kSerialEnd;
  auto& segments = store_.segments().by_number;
  auto at = segments.upper_bound(segment_of(from));
  if (at != segments.begin()) --at;
  for (; at != segments.end() && next_ == kSerialEnd; ++at) {
    const MessageStates& states = at->second.states;
    next_ = std::min(states.next(State::OnlyOnDisk, from), states.next(State::Failed, from));
  }
  if (next_ >= end_) next_ = kSerialEnd;
}

// New messages wait for the survey's end, as any segment may hold older messages of their
// partitions.
bool Survey::is_overdue() const {
  return is_purged_ || store_.contents().next_serial > end_ ||
         context_.now >= began_at_ + kSurveyUrgentAfter;
}

void Survey::take(LoadedSection& section) {
  Segment& segment = *store_.segments().holder_of(next_);
  std::vector<int64_t> counts(section.destinations.size());
  int64_t live_bytes = 0;
  Serial noted_until = 0;
  for (const LoadedSection::Entry& entry : section.entries) {
    const bool is_waiting = segment.states.has(State::OnlyOnDisk, entry.serial);
    if (is_waiting || segment.states.has(State::Unsettled, entry.serial) ||
        segment.states.has(State::Failed, entry.serial)) {
      live_bytes += static_cast<int64_t>(kFrameHeadBytes + entry.body.size());
    }
    if (!is_waiting || entry.serial < next_ || entry.serial >= end_) continue;
    counts[entry.destination]++;
    meter_.add_inherited(entry.serial, entry.content_bytes, entry.accepted_at_ms);
    if ((section.has_timeouts || is_purged_) && entry.serial >= noted_until) {
      expiry_.note(entry.serial, context_.now);
      noted_until = serial_of(segment_of(entry.serial) + 1);
    }
  }
  for (size_t i = 0; i < counts.size(); i++) {
    if (counts[i] > 0) lines_.retain(section.destinations[i].topic).unsettled += counts[i];
  }
  if (segment.number == section.file.number && segment.end_serial == section.file.serials.end)
    store_.note_live_bytes(segment, live_bytes);
  placement_.sort(section);
  move_to(section.file.serials.end);
}

}  // namespace shim::spool
