#include "producer/spool/store/packing.h"

namespace shim::spool {
namespace {

// A serial before each message, and the most that a message adds to the list of serials.
constexpr size_t kPackedFrameOverhead = kFrameHeadBytes + 11 + 10;

// The needed messages of the sources that have been read.
struct Gathered {
  struct Body {
    Serial serial;
    size_t bytes;
  };

  // False, with nothing added, if any message is missing or they take too much room.
  bool add(Packing::Source& source, size_t bytes_max) {
    std::vector<std::pair<Serial, Bytes>> frames;
    source.section.scan([&](Serial serial, Bytes body) {
      const auto range = std::ranges::upper_bound(source.needed, serial, {}, &Range::end);
      if (range != source.needed.end() && serial >= range->begin) frames.emplace_back(serial, body);
    });
    size_t bytes = file_bytes_max;
    for (const auto& [serial, body] : frames) bytes += kPackedFrameOverhead + body.size();
    if (std::ssize(frames) != count_of(source.needed) || bytes > bytes_max) return false;
    file_bytes_max = bytes;
    for (const auto& [serial, body] : frames) {
      extend(serials, {serial, serial + 1});
      list.push_back({serial, body.size()});
      bodies.append(body);
    }
    return true;
  }

  Ranges serials;
  std::vector<Body> list;
  Buffer bodies;
  size_t file_bytes_max = FileHeader::kBytes + kPackedFrameOverhead;
};

Buffer encode_packed(const Gathered& gathered, uint64_t number, FramePlace& place) {
  Buffer file;
  Buffer start;
  put_serial_list(start, gathered.serials);
  append_frame(file, place, start.bytes());
  Bytes bodies = gathered.bodies.bytes();
  for (const auto& [serial, bytes] : gathered.list) {
    start.clear();
    put_serial_prefix(start, serial);
    append_frame(file, place, start.bytes(), bodies.first(bytes));
    bodies = bodies.subspan(bytes);
  }
  const FileHeader header{number, place.index | FileHeader::kPackedFlag,
                          static_cast<uint32_t>(place.offset)};
  std::ranges::copy(header.encode(), file.data());
  return file;
}

}  // namespace

void Packing::write(Disk& disk) {
  Gathered gathered;
  size_t taken = 0;
  size_t blocks_before = 0;
  for (; taken < sources.size(); taken++) {
    SegmentSection& section = sources[taken].section;
    section.read(disk);
    const bool is_added = gathered.add(sources[taken], bytes_max);
    section.bytes = {};
    if (!is_added) break;
    blocks_before += source_blocks[taken];
  }
  if (taken == 0) return;
  const uint64_t number = sources.front().section.number;
  end = {static_cast<uint32_t>(number)};
  const Buffer file = encode_packed(gathered, number, end);
  if (file.size() > (blocks_before - 1) * block_bytes) return;
  disk.create(name, file.bytes());
  disk.sync(name);
  end_serial = gathered.serials.back().end;
  sources_taken = taken;
}

}  // namespace shim::spool
