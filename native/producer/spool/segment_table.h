#pragma once

#include <map>

#include "producer/spool/disk.h"
#include "producer/spool/format.h"
#include "producer/spool/serial.h"

namespace shim::spool {

// One file of messages.
struct Segment {
  explicit Segment(uint64_t segment_number)
      : number(segment_number), end{static_cast<uint32_t>(segment_number)} {}

  std::string name() const { return FileName{FileKind::Messages, number}.text(); }
  FramePlace start() const { return {end.stamp}; }
  FileHeader sealed_header() const {
    return {number, end.index, static_cast<uint32_t>(end.offset)};
  }

  uint64_t number;
  FramePlace end;  // After its last message.
  size_t file_bytes = 0;
  bool is_sealed = true;
  bool is_damaged = false;
  int64_t unreported = 0;            // The file is needed until none is left.
  std::vector<uint64_t> settled;     // A bit for each message, as far as any is set.
  std::shared_ptr<Mapping> mapping;  // Only the newest have one.
};

// The segments that exist, and which of their messages must not be sent by the next producer.
class SegmentTable {
 public:
  std::map<uint64_t, Segment> by_number;
  uint64_t next_number = 1;  // None from here on has been used.

  Segment* find(uint64_t number);

  // It may include serials that no message has.
  void settle(Range range);

  // True also if there is no such message.
  bool is_settled(Serial serial) const;

  Ranges unsettled() const;

  // Everything else, but for serials that are yet to be given.
  Ranges settled() const;
};

}  // namespace shim::spool
