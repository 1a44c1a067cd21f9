#include "producer/spool/replay/backlog_meter.h"

#include <cmath>

#include "runtime/assertion.h"

namespace shim::spool {

BacklogMeter::BacklogMeter(Context& context, Store& store)
    : context_(context),
      store_(store),
      sample_(store.contents().sample),
      first_own_(store.contents().next_serial) {
  if (sample_.oldest != kSerialEnd) note_inherited_time(0, sample_.oldest_accepted_at_ms);
}

void BacklogMeter::add_inherited(Serial serial, int64_t bytes, int64_t accepted_at_ms) {
  bytes_ += bytes;
  note_inherited_time(serial, accepted_at_ms);
}

// Only the time of day outlasts a process, and that clock can have been set to anything.
void BacklogMeter::note_inherited_time(Serial serial, int64_t accepted_at_ms) {
  constexpr int64_t kCenturyMs = int64_t{100} * 365 * 86'400'000;
  const int64_t age_ms = std::clamp<int64_t>(opened_at_ms_ - accepted_at_ms, 0, kCenturyMs);
  inherited_times_.add(serial, opened_at_ - age_ms * kMillisecond, context_.now);
}

void BacklogMeter::remove(const Batch& batch) {
  bytes_ -= batch.spooled_bytes;
  if (has_lost_) note_loss();
}

void BacklogMeter::note_loss() {
  has_lost_ = true;
  const auto has_backlog = [](const auto& entry) {
    const MessageStates& states = entry.second.states;
    return states.count(State::Unsettled) + states.count(State::OnlyOnDisk) > 0;
  };
  if (std::ranges::none_of(segments_.by_number, has_backlog)) bytes_ = 0;
}

// Each unsettled message is taken to have the mean size of its segment's.
int64_t BacklogMeter::estimate_bytes(Serial from) const {
  double bytes = 0;
  for (const auto& [number, segment] : segments_.by_number) {
    if (segment.end_serial <= from || serial_of(number) >= first_own_) continue;
    const double frame_bytes = static_cast<double>(segment.end.offset - FileHeader::kBytes) /
                               std::max<uint32_t>(segment.end.index, 1);
    bytes += static_cast<double>(segment.states.count(State::Unsettled)) *
             std::max(frame_bytes - sample_.overhead_bytes, 0.0);
  }
  return std::llround(bytes);
}

SpoolSummary BacklogMeter::summary(Serial unsurveyed) const {
  SpoolSummary summary{.messages = segments_.count(State::Unsettled),
                       .disk_bytes = static_cast<int64_t>(store_.disk_bytes()),
                       .disk_bytes_max = static_cast<int64_t>(context_.settings.spool.bytes_max),
                       .failed = segments_.count(State::Failed)};
  if (summary.messages == 0) return summary;
  summary.bytes = std::max<int64_t>(bytes_, 0) + estimate_bytes(unsurveyed);
  const Serial oldest = segments_.next(State::Unsettled, 0);
  const AcceptanceTimes& times = oldest < first_own_ ? inherited_times_ : own_times_;
  summary.oldest_age_ms = (context_.now - times.of(oldest).value_or(opened_at_)) / kMillisecond;
  return summary;
}

int64_t BacklogMeter::count_inherited() const {
  int64_t count = 0;
  for (const auto& [number, segment] : segments_.by_number) {
    if (segment.end_serial <= first_own_) {
      count += segment.states.count(State::Unsettled);
      continue;
    }
    // Packing can put this producer's messages in one segment with inherited messages.
    for (Serial one = 0; (one = segment.states.next(State::Unsettled, one)) < first_own_; one++)
      count++;
    break;
  }
  return count;
}

void BacklogMeter::check_invariants(int64_t queued_bytes) const {
  inherited_times_.check_invariants();
  own_times_.check_invariants();
  if (has_lost_) return;
  const bool is_all_queued = segments_.count(State::OnlyOnDisk) == 0;
  SHIM_ASSERT(is_all_queued ? bytes_ == queued_bytes : bytes_ >= queued_bytes);
}

}  // namespace shim::spool
