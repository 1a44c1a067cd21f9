#include "producer/spool/format/format.h"

#include <algorithm>
#include <charconv>

#include "producer/spool/format/serial.h"
#include "protocol/crc32c.h"
#include "protocol/wire.h"

namespace shim::spool {
namespace {

constexpr std::array kExtensions{".messages", ".progress", ".spare", ".damaged"};
constexpr size_t kNameDigits = 12;

constexpr std::string_view kMagic = "RDKSPOOL";
constexpr size_t kChecksumAt = FileHeader::kBytes - 4;

uint32_t seed_of(uint32_t stamp, size_t offset) {
  return (stamp * 0x9e3779b1U) ^ static_cast<uint32_t>(offset);
}

// The checksum comes first, and covers the rest.
uint32_t checksum_of_frame(const uint8_t* frame, size_t body_bytes, uint32_t seed) {
  return crc32c({frame + 4, kFrameHeadBytes - 4 + body_bytes}, seed);
}

}  // namespace

std::string FileName::text() const {
  const std::string digits = std::to_string(number);
  return std::string(kNameDigits - digits.size(), '0') + digits +
         kExtensions.at(static_cast<size_t>(kind));
}

std::optional<FileName> FileName::parse(const std::string& text) {
  if (text.size() <= kNameDigits) return std::nullopt;
  uint64_t number = 0;
  const char* digits_end = text.data() + kNameDigits;
  const auto kind = std::ranges::find(kExtensions, std::string_view(digits_end));
  if (std::from_chars(text.data(), digits_end, number).ptr != digits_end ||
      kind == kExtensions.end() || number == 0 || number > kSegmentNumberMax / 2) {
    return std::nullopt;
  }
  return FileName{static_cast<FileKind>(kind - kExtensions.begin()), number};
}

std::array<uint8_t, FileHeader::kBytes> FileHeader::encode() const {
  std::array<uint8_t, kBytes> out;
  uint8_t* at = std::ranges::copy(as_bytes(kMagic), out.data()).out;
  at = store_big_endian(store_big_endian(at, version), number);
  at = store_big_endian(store_big_endian(at, count_or_stamp), sealed_bytes);
  store_big_endian(at, crc32c(Bytes(out).first(kChecksumAt)));
  return out;
}

std::optional<FileHeader> FileHeader::decode(Bytes in) {
  const uint32_t version = version_of(in);
  if (version == 0 || version > kFormatVersion) return std::nullopt;
  return FileHeader{load_big_endian<uint64_t>(&in[12]), load_big_endian<uint32_t>(&in[20]),
                    load_big_endian<uint32_t>(&in[24]), version};
}

uint32_t FileHeader::version_of(Bytes in) {
  const bool is_sound =
      has_magic(in) && load_big_endian<uint32_t>(&in[kChecksumAt]) == crc32c(in.first(kChecksumAt));
  return is_sound ? load_big_endian<uint32_t>(&in[kMagic.size()]) : 0;
}

bool FileHeader::has_magic(Bytes in) {
  return in.size() >= kBytes && as_text(in).starts_with(kMagic);
}

void clear_frames(std::span<uint8_t> file) {
  std::memset(&file[FileHeader::kBytes], 0, kEndMarkBytes);
}

void commit_frame(std::span<uint8_t> file, FramePlace& place, size_t body_bytes) {
  uint8_t* frame = &file[place.offset];
  const uint32_t seed = seed_of(place.stamp, place.offset);
  std::memset(frame + kFrameHeadBytes + body_bytes, 0, kEndMarkBytes);
  store_big_endian(store_big_endian(frame + 4, static_cast<uint32_t>(body_bytes)),
                   place.index ^ seed);
  store_big_endian(frame, checksum_of_frame(frame, body_bytes, seed));
  place.offset += kFrameHeadBytes + body_bytes;
  place.index++;
}

void append_frame(Buffer& file, FramePlace& place, Bytes body_start, Bytes body_rest) {
  file.resize(place.offset + kFrameHeadBytes);
  file.append(body_start);
  file.append(body_rest);
  file.extend(kEndMarkBytes);
  commit_frame({file.data(), file.size()}, place, body_start.size() + body_rest.size());
  file.resize(place.offset);
}

Bytes FrameReader::next() {
  for (size_t skipped = 0; skipped + kFrameBytesMin <= rest_.size(); skipped++) {
    const uint8_t* frame = &rest_[skipped];
    const size_t offset = end.offset + skipped;
    const uint32_t seed = seed_of(end.stamp, offset);
    const size_t body_bytes = load_big_endian<uint32_t>(frame + 4);
    const uint32_t index = load_big_endian<uint32_t>(frame + 8) ^ seed;
    // Only so many frames fit in the skipped bytes, which spares nearly every futile checksum.
    const bool is_frame =
        index - end.index <= skipped / kFrameBytesMin && index < (1U << kIndexBits) &&
        body_bytes > 0 && body_bytes <= rest_.size() - skipped - kFrameHeadBytes &&
        load_big_endian<uint32_t>(frame) == checksum_of_frame(frame, body_bytes, seed);
    if (!is_frame) continue;
    if (skipped > 0) holes.push_back({end.offset, offset});
    end.offset = offset + kFrameHeadBytes + body_bytes;
    end.index = index + 1;
    rest_ = rest_.subspan(skipped + kFrameHeadBytes + body_bytes);
    return {frame + kFrameHeadBytes, body_bytes};
  }
  return {};
}

bool FrameReader::is_torn() const {
  return std::ranges::any_of(rest_.first(std::min(rest_.size(), kEndMarkBytes)),
                             [](uint8_t byte) { return byte != 0; });
}

}  // namespace shim::spool
