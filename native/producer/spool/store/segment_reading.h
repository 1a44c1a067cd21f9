// Turns a segment's file into messages. It needs no lock and changes nothing.
#pragma once

#include "producer/spool/format/stored_message.h"
#include "producer/spool/store/segment_table.h"

namespace shim::spool {

// The device has answered a read with EIO.
struct ReadFault {
  DiskError error;
  bool is_total;  // No byte could be read, which suggests an outage rather than a bad sector.
};

// Reads what can be read. Bytes that the device cannot give become zeros, and a missing file is
// empty.
std::optional<ReadFault> salvage(Disk& disk, const std::string& name, Extent extent, Buffer& out);

std::string describe_damage(const Disk& disk, const std::string& name, Extent extent);

// The frames of a segment from some place to its end, as that was when they were asked for.
struct SegmentSection {
  // Begins at or before `from`.
  SegmentSection(const Segment& segment, Serial from);

  void read(Disk& disk);

  // Calls `visit(serial, body)` for each message's frame in `bytes`, with rising serials, and adds
  // the damage to `holes`. Each frame is visited while its checksum has it in the CPU's cache.
  template <class Visit>
  void scan(Visit visit) {
    FrameReader frames(bytes.bytes(), start);
    Serial least = serials.begin;
    for (Bytes body; !(body = frames.next()).empty();) {
      if (frames.index() == 0 && decode_serial_list(body)) continue;
      Serial serial = serial_of(number, frames.index());
      if (has_serial_prefix(body)) [[unlikely]] {
        Bytes rest = body;
        serial = take_serial_prefix(rest).value_or(serial);
        body = rest;
      }
      if (serial < least || serial >= serials.end) continue;
      visit(serial, body);
      least = serial + 1;
    }
    holes.insert(holes.end(), frames.holes.begin(), frames.holes.end());
    if (frames.end.index < end.index) holes.push_back({frames.end.offset, end.offset});
  }

  // Of the frame with that body.
  Extent extent_of(Bytes body) const;

  // From the first hole to the last, or the whole section if no hole was found.
  Extent damaged_extent() const;

  std::string name;
  uint64_t number;
  FramePlace start;
  FramePlace end;
  Range serials;  // A message in this range that is not among the frames is not in the file.

  Buffer bytes;
  std::optional<ReadFault> fault;
  std::vector<Extent> holes;
};

}  // namespace shim::spool
