// Turns a segment's file into messages. It needs no lock and changes nothing.
#pragma once

#include "producer/spool/format/stored_message.h"
#include "producer/spool/store/segment_table.h"

namespace shim::spool {

// Reads what can be read: a part that the device cannot give becomes zeros.
void salvage(Disk& disk, const std::string& name, Extent extent, Buffer& out);

std::string describe_damage(const Disk& disk, const std::string& name, Extent extent);

// The frames of a segment from some place to its end, as that was when they were asked for.
struct SegmentPart {
  struct Frame {
    Serial serial;
    Bytes body;  // Of a `StoredMessage`.
  };

  // Begins at or before `from`.
  SegmentPart(const Segment& segment, Serial from);

  void read(Disk& disk);

  // Finds the frames and holes in `bytes`.
  void scan();

  Extent extent_of(const Frame& frame) const;

  // From the first hole to the last, or the whole part if no hole was found.
  Extent damaged_extent() const;

  std::string name;
  uint64_t number;
  FramePlace start;
  FramePlace end;
  Range serials;  // A message in this range that is not among the frames is not in the file.

  Buffer bytes;
  std::vector<Frame> frames;  // Rising.
  std::vector<Extent> holes;
};

}  // namespace shim::spool
