#include "producer/spool/store/segment_reading.h"

namespace shim::spool {
namespace {

// Gives the error if the device cannot give the bytes.
std::optional<DiskError> read_piece(Disk& disk, const std::string& name, size_t offset,
                                    size_t bytes, Buffer& out) {
  const size_t before = out.size();
  try {
    out.resize(before + disk.read(name, offset, {out.extend(bytes), bytes}));
    return std::nullopt;
  } catch (const DiskError& error) {
    out.resize(before);
    if (error.name == "EIO") return error;
    if (error.name != "ENOENT") throw;
    return std::nullopt;
  }
}

}  // namespace

std::optional<ReadFault> salvage(Disk& disk, const std::string& name, Extent extent, Buffer& out) {
  constexpr size_t kPieceBytes = 4096;
  out.clear();
  if (extent.end <= extent.begin ||
      !read_piece(disk, name, extent.begin, extent.end - extent.begin, out)) {
    return std::nullopt;
  }
  std::optional<DiskError> last_error;
  bool has_read_any = false;
  for (size_t at = extent.begin; at < extent.end; at += kPieceBytes - at % kPieceBytes) {
    const size_t bytes = std::min(kPieceBytes - at % kPieceBytes, extent.end - at);
    const std::optional<DiskError> error = read_piece(disk, name, at, bytes, out);
    has_read_any |= !error;
    if (!error) continue;
    std::memset(out.extend(bytes), 0, bytes);
    last_error = error;
  }
  if (!last_error) return std::nullopt;
  return ReadFault{*last_error, !has_read_any};
}

std::string describe_damage(const Disk& disk, const std::string& name, Extent extent) {
  return "Spool file " + disk.path_of(name) + " is damaged from byte " +
         std::to_string(extent.begin) + " to " + std::to_string(extent.end);
}

// The bytes have pages of their own, as the heap of the disk's thread would keep them when freed.
SegmentSection::SegmentSection(const Segment& segment, Serial from)
    : name(segment.name()),
      number(segment.number),
      start(segment.start()),
      end(segment.end),
      bytes(Buffer::Placement::Apart) {
  for (const FramePlace& seek_point : segment.seek_points) {
    if (serial_of(number, seek_point.index) <= from) start = seek_point;
  }
  serials = {serial_of(number, start.index), segment.end_serial};
  // A damaged file may be shorter than its header says.
  end.offset = std::max(start.offset, std::min(end.offset, segment.file_bytes));
}

void SegmentSection::read(Disk& disk) {
  fault = salvage(disk, name, {start.offset, end.offset}, bytes);
}

Extent SegmentSection::damaged_extent() const {
  if (holes.empty()) return {start.offset, end.offset};
  return {std::ranges::min(holes, {}, &Extent::begin).begin,
          std::ranges::max(holes, {}, &Extent::end).end};
}

Extent SegmentSection::extent_of(Bytes body) const {
  const size_t offset = start.offset + static_cast<size_t>(body.data() - bytes.data());
  return {offset - kFrameHeadBytes, offset + body.size()};
}

}  // namespace shim::spool
