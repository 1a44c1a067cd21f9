// A spool numbers its messages in the order in which it accepted them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace shim::spool {

// Its segment's number, which is never 0, and then its index in that segment.
using Serial = uint64_t;

inline constexpr int kIndexBits = 24;
inline constexpr uint64_t kSegmentNumberMax = (uint64_t{1} << 38) - 1;

constexpr Serial serial_of(uint64_t segment, uint32_t index = 0) {
  return (segment << kIndexBits) + index;
}
constexpr uint64_t segment_of(Serial serial) { return serial >> kIndexBits; }
constexpr uint32_t index_of(Serial serial) {
  return static_cast<uint32_t>(serial) & ((1U << kIndexBits) - 1);
}

struct Range {
  Serial begin = 0;
  Serial end = 0;

  int64_t size() const { return static_cast<int64_t>(end - begin); }
};

// Rising, and apart from each other.
using Ranges = std::vector<Range>;

// `range` must not come before the last.
template <class List>
void extend(List& ranges, Range range) {
  if (range.begin == range.end) return;
  if (!ranges.empty() && ranges.back().end == range.begin) {
    ranges.back().end = range.end;
  } else {
    ranges.push_back(range);
  }
}

inline Ranges ranges_of(std::span<const Serial> rising) {
  Ranges ranges;
  for (const Serial serial : rising) extend(ranges, {serial, serial + 1});
  return ranges;
}

}  // namespace shim::spool
