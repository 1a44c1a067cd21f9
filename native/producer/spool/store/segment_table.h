#pragma once

#include <map>

#include "producer/spool/disk.h"
#include "producer/spool/format/format.h"
#include "producer/spool/store/message_states.h"
#include "runtime/instant.h"

namespace shim::spool {

// One file of messages. A packed segment holds what is left of several, under the first's number.
struct Segment {
  explicit Segment(uint64_t segment_number)
      : number(segment_number),
        name_number(segment_number),
        end{static_cast<uint32_t>(segment_number)},
        end_serial(serial_of(segment_number)) {}

  std::string name() const { return FileName{FileKind::Messages, name_number}.text(); }
  FramePlace start() const { return {end.stamp}; }
  FileHeader sealed_header() const {
    return {number, end.index | (is_packed ? FileHeader::kPackedFlag : 0),
            static_cast<uint32_t>(end.offset)};
  }

  uint64_t number;
  uint64_t name_number;  // Differs only if someone has renamed the file.
  FramePlace end;        // After its last frame.
  Serial end_serial;     // After its last message.
  MessageStates states;
  size_t file_bytes = 0;
  int64_t live_bytes = 0;  // Roughly, of the frames that are still needed.
  Instant changed_at = 0;
  Instant unreadable_since = kNever;  // Since when each read has failed in part.
  uint64_t receipt = 0;               // Of the last record that settled any of its messages.

  bool is_sealed = true;
  bool is_packed = false;
  bool is_damaged = false;
  bool is_missing = false;         // A sync found that someone has deleted its file.
  bool is_finished = false;        // Nothing in it is needed, and its file is about to go.
  bool is_being_packed = false;    // Its file must stay.
  bool is_being_replaced = false;  // Its file must not be read.

  // Only this producer's newest segments have these. A read can begin at any seek point.
  std::shared_ptr<Mapping> mapping;
  std::vector<FramePlace> seek_points;
};

// The segments that exist, and the states of their messages.
class SegmentTable {
 public:
  SegmentTable() = default;
  SegmentTable(SegmentTable&&) = default;
  SegmentTable& operator=(SegmentTable&&) = default;

  // Only `extract` may remove a segment.
  std::map<uint64_t, Segment> by_number;
  uint64_t next_number = 1;  // None from here on has been used.

  Segment* find(uint64_t number);
  Segment extract(uint64_t number);

  // The segment that would hold the message. Null if there is none.
  const Segment* holder_of(Serial serial) const {
    const Segment* last = last_holder_;
    const bool is_last =
        last != nullptr && serial_of(last->number) <= serial && serial < last->end_serial;
    return is_last ? last : search_holder(serial);
  }
  Segment* holder_of(Serial serial) {
    return const_cast<Segment*>(std::as_const(*this).holder_of(serial));
  }

  // Calls `visit(segment, part of range)` for each segment that the range meets.
  template <class Visit>
  void for_each_holder(Range range, Visit visit) {
    if (range.begin >= range.end) return;
    Segment* first = holder_of(range.begin);
    if (first != nullptr && range.end <= first->end_serial) return void(visit(*first, range));
    auto at = by_number.upper_bound(segment_of(range.begin));
    if (at != by_number.begin()) --at;
    for (; at != by_number.end() && serial_of(at->first) < range.end; ++at) {
      Segment& segment = at->second;
      const Range part{std::max(range.begin, serial_of(at->first)),
                       std::min(range.end, segment.end_serial)};
      if (part.begin < part.end) visit(segment, part);
    }
  }

  bool has(State state, Serial serial) const {
    const Segment* segment = holder_of(serial);
    return segment != nullptr && segment->states.has(state, serial);
  }
  int64_t count(State state) const;

  // The first in that state at or after `from`, or else `kSerialEnd`.
  Serial next(State state, Serial from) const;

  // Those that are in any of the states.
  Ranges list(std::initializer_list<State> states) const;

  void check_invariants() const;

 private:
  const Segment* search_holder(Serial serial) const;

  // Successive lookups are nearly always for one segment, whatever the size of the backlog.
  mutable const Segment* last_holder_ = nullptr;
};

}  // namespace shim::spool
