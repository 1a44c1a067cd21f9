#pragma once

#include <unordered_map>

#include "producer/spool/replay/line.h"
#include "producer/spool/store/segment_reading.h"
#include "runtime/prefetch.h"

namespace shim::spool {

// A section of a segment that has been read back, with what is needed to sort its messages into
// lines.
struct LoadedSection {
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
  };

  // The positions in `by_line` of the entries that a line has yet to take.
  struct Run {
    uint32_t next = 0;
    uint32_t end = 0;
  };

  LoadedSection(const Segment& segment, Serial from) : file(segment, from) {}

  // Finds the entries in the file's bytes. It needs no lock.
  void decode();

  bool covers(Serial serial) const {
    return file.serials.begin <= serial && serial < file.serials.end;
  }

  // Of an entry, which is known to be sound.
  static StoredMessage message_of(const Entry& entry) {
    StoredMessage message;
    message.decode(entry.body);
    return message;
  }

  // The run's next entry. A line's messages lie scattered among those of other lines, so without a
  // prefetch each would cost two cache misses.
  const Entry& next_of(Run run) const {
    constexpr uint32_t kAhead = 6;
    constexpr size_t kPrefetchBytesMax = 512;
    if (run.next + 2 * kAhead < run.end)
      prefetch(&entries[by_line[run.next + 2 * kAhead]], sizeof(Entry) + kCacheLine - 1);
    if (run.next + kAhead < run.end) {
      const Bytes body = entries[by_line[run.next + kAhead]].body;
      prefetch(body.data(), std::min(body.size() + kCacheLine - 1, kPrefetchBytesMax));
    }
    return entries[by_line[run.next]];
  }

  SegmentSection file;
  std::vector<Destination> destinations;
  std::vector<Entry> entries;  // Rising.
  bool has_timeouts = false;

  // The indexes of the entries, grouped by line as of the lines' revision `sorted_at`.
  std::vector<uint32_t> by_line;
  std::unordered_map<uint64_t, Run> runs;  // By the line's id.
  uint64_t sorted_at = 0;
  bool was_used = true;
};

}  // namespace shim::spool
