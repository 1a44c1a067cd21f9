// A spool numbers its messages in the order in which it accepted them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace shim::spool {

// A message's segment's number, which is never 0, and then the message's index in that segment.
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

inline constexpr Serial kSerialEnd = serial_of(kSegmentNumberMax / 2);

struct Range {
  Serial begin = 0;
  Serial end = 0;

  int64_t size() const { return static_cast<int64_t>(end - begin); }
};

// In ascending order, with a gap between any two ranges.
using Ranges = std::vector<Range>;

// Appends a range, which must not begin before the last range ends.
inline void extend(Ranges& ranges, Range range) {
  if (range.begin == range.end) return;
  if (!ranges.empty() && ranges.back().end == range.begin) {
    ranges.back().end = range.end;
  } else {
    ranges.push_back(range);
  }
}

// Adds a range anywhere. `is_near(end, begin)` says whether two ranges with that gap become one.
template <class IsNear>
void unite(Ranges& ranges, Range range, IsNear is_near) {
  const auto first = std::ranges::partition_point(
      ranges, [&](const Range& known) { return !is_near(known.end, range.begin); });
  auto last = first;
  for (; last != ranges.end() && is_near(range.end, last->begin); ++last)
    range = {std::min(range.begin, last->begin), std::max(range.end, last->end)};
  if (first == last) return void(ranges.insert(first, range));
  *first = range;
  ranges.erase(first + 1, last);
}

inline void unite(Ranges& ranges, Range range) {
  unite(ranges, range, [](Serial end, Serial begin) { return begin <= end; });
}

// A batch's serials rise, unless messages were placed anew.
inline Ranges ranges_of(std::span<const Serial> serials) {
  Ranges ranges;
  if (!std::ranges::is_sorted(serials)) {
    for (const Serial serial : serials) unite(ranges, {serial, serial + 1});
    return ranges;
  }
  // The loop has no branch, as a processor cannot predict which serials are neighbours.
  ranges.resize(serials.size());
  size_t count = 0;
  for (Range last; const Serial serial : serials) {
    const bool is_new = serial != last.end;
    count += is_new ? 1 : 0;
    last = {is_new ? serial : last.begin, serial + 1};
    ranges[count - 1] = last;
  }
  ranges.resize(count);
  return ranges;
}

inline int64_t count_of(const Ranges& ranges) {
  int64_t count = 0;
  for (const Range range : ranges) count += range.size();
  return count;
}

}  // namespace shim::spool
