#include "producer/spool/segment_table.h"

#include <bit>

namespace shim::spool {
namespace {

constexpr uint32_t kWordBits = 64;

// The first index from `from` on whose bit is `wanted`, or else the segment's count.
uint32_t find_bit(const Segment& segment, uint32_t from, bool wanted) {
  const std::vector<uint64_t>& words = segment.settled;
  for (; from / kWordBits < words.size(); from += kWordBits - from % kWordBits) {
    const uint64_t word = words[from / kWordBits];
    if (const uint64_t rest = (wanted ? word : ~word) >> (from % kWordBits); rest != 0)
      return std::min(from + static_cast<uint32_t>(std::countr_zero(rest)), segment.end.index);
  }
  return wanted ? segment.end.index : std::min(from, segment.end.index);
}

}  // namespace

Segment* SegmentTable::find(uint64_t number) {
  const auto found = by_number.find(number);
  return found == by_number.end() ? nullptr : &found->second;
}

void SegmentTable::settle(Range range) {
  for (auto at = by_number.lower_bound(segment_of(range.begin));
       at != by_number.end() && serial_of(at->first) < range.end; ++at) {
    Segment& segment = at->second;
    const Serial first = serial_of(segment.number);
    const uint64_t end = std::min<uint64_t>(range.end - first, segment.end.index);
    if (segment.settled.size() * kWordBits < end) segment.settled.resize(end / kWordBits + 1);
    for (uint64_t index = std::max(range.begin, first) - first; index < end;) {
      const uint64_t count = std::min(end - index, kWordBits - index % kWordBits);
      segment.settled[index / kWordBits] |= UINT64_MAX >> (kWordBits - count) << index % kWordBits;
      index += count;
    }
  }
}

bool SegmentTable::is_settled(Serial serial) const {
  const auto found = by_number.find(segment_of(serial));
  const uint32_t index = index_of(serial);
  if (found == by_number.end() || index >= found->second.end.index) return true;
  const std::vector<uint64_t>& words = found->second.settled;
  return index / kWordBits < words.size() &&
         ((words[index / kWordBits] >> index % kWordBits) & 1) != 0;
}

Ranges SegmentTable::unsettled() const {
  Ranges ranges;
  for (const auto& [number, segment] : by_number) {
    for (uint32_t end = 0; end < segment.end.index;) {
      const uint32_t begin = find_bit(segment, end, false);
      end = find_bit(segment, begin, true);
      extend(ranges, {serial_of(number, begin), serial_of(number, end)});
    }
  }
  return ranges;
}

Ranges SegmentTable::settled() const {
  Ranges ranges;
  Serial from = 0;
  for (const Range& range : unsettled())
    extend(ranges, {std::exchange(from, range.end), range.begin});
  const Segment* last = by_number.empty() ? nullptr : &by_number.rbegin()->second;
  const bool is_open = last != nullptr && !last->is_sealed;
  extend(ranges,
         {from, is_open ? serial_of(last->number, last->end.index) : serial_of(next_number)});
  return ranges;
}

}  // namespace shim::spool
