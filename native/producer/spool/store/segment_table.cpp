#include "producer/spool/store/segment_table.h"

#include "runtime/assertion.h"

namespace shim::spool {

Segment* SegmentTable::find(uint64_t number) {
  const auto found = by_number.find(number);
  return found == by_number.end() ? nullptr : &found->second;
}

Segment SegmentTable::extract(uint64_t number) {
  last_holder_ = nullptr;
  return std::move(by_number.extract(number).mapped());
}

const Segment* SegmentTable::search_holder(Serial serial) const {
  const auto after = by_number.upper_bound(segment_of(serial));
  if (after == by_number.begin()) return nullptr;
  last_holder_ = &std::prev(after)->second;
  return serial < last_holder_->end_serial ? last_holder_ : nullptr;
}

int64_t SegmentTable::count(State state) const {
  int64_t count = 0;
  for (const auto& [number, segment] : by_number) count += segment.states.count(state);
  return count;
}

Serial SegmentTable::next(State state, Serial from) const {
  auto at = by_number.upper_bound(segment_of(from));
  if (at != by_number.begin()) --at;
  for (; at != by_number.end(); ++at) {
    if (const Serial found = at->second.states.next(state, from); found != kSerialEnd) return found;
  }
  return kSerialEnd;
}

Ranges SegmentTable::list(std::initializer_list<State> states) const {
  Ranges ranges;
  for (const auto& [number, segment] : by_number) {
    // Most segments of a large backlog are untouched, and each summary of the progress lists them.
    const Range all{serial_of(number), segment.end_serial};
    const MessageStates& known = segment.states;
    if (std::ranges::any_of(states, [&](State one) { return known.count(one) == all.size(); })) {
      extend(ranges, all);
    } else {
      known.list(states, ranges);
    }
  }
  return ranges;
}

void SegmentTable::check_invariants() const {
  for (Serial last_end = 0; const auto& [number, segment] : by_number) {
    SHIM_ASSERT(last_end <= serial_of(number) && number < next_number);
    SHIM_ASSERT(segment.states.has_true_counts());
    SHIM_ASSERT(!segment.is_finished || segment.states.is_empty());
    SHIM_ASSERT(segment.is_sealed || number == by_number.rbegin()->first);
    last_end = segment.end_serial;
  }
}

}  // namespace shim::spool
