#pragma once

#include <unordered_map>

#include "producer/spool/replay/line.h"
#include "producer/spool/store/segment_reading.h"

namespace shim::spool {

// A part of a segment that has been read back, with what is needed to sort its messages into lines.
struct ReadPart {
  static constexpr uint32_t kNoEntry = UINT32_MAX;

  struct Entry {
    Serial serial;
    Bytes body;
    Field key;
    int32_t partition;
    uint32_t destination;
    bool is_partition_chosen;
    bool asks_partitioner;
    uint32_t content_bytes;
    int64_t accepted_at_ms;
    uint32_t next = kNoEntry;  // In its line.
  };

  struct Chain {
    uint32_t first;
    uint32_t last;
  };

  ReadPart(const Segment& segment, Serial from) : file(segment, from) {}

  // Finds the entries in the file's bytes. It needs no lock.
  void decode();

  bool covers(Serial serial) const {
    return file.serials.begin <= serial && serial < file.serials.end;
  }

  // Of an entry, which is known to be sound.
  static StoredMessage message_of(const Entry& entry) {
    return StoredMessage::decode(entry.body).value_or(StoredMessage{});
  }

  SegmentPart file;
  std::vector<Destination> destinations;
  std::vector<Entry> entries;  // Rising.
  bool has_timeouts = false;

  // The entries that each line has yet to take, as of that revision of the lines.
  std::unordered_map<uint64_t, Chain> chains;  // By the line's id.
  uint64_t sorted_at = 0;
  bool was_used = true;
};

}  // namespace shim::spool
