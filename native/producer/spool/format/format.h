// What the files of a spool have in common: names, headers and checksummed frames.
// docs/spool-format.md describes the format. A change to it needs a new version.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "protocol/bytes.h"

namespace shim::spool {

inline constexpr uint32_t kFormatVersion = 2;

inline constexpr const char* kLockName = "spool.lock";
inline constexpr std::string_view kLockTitle = "rdkafka-shim spool ";

enum class FileKind : uint8_t { Messages, Progress, Spare, Damaged };

struct FileName {
  FileKind kind;
  uint64_t number;

  std::string text() const;
  static std::optional<FileName> parse(const std::string& text);
};

// A segment's header has its number, and its count and size once it is sealed. The header of a
// progress file has its generation and its stamp.
struct FileHeader {
  static constexpr size_t kBytes = 32;
  static constexpr uint32_t kPackedFlag = 1U << 31;  // In a segment's count.

  uint64_t number = 0;
  uint32_t count_or_stamp = 0;
  uint32_t sealed_bytes = 0;
  uint32_t version = kFormatVersion;

  std::array<uint8_t, kBytes> encode() const;
  static std::optional<FileHeader> decode(Bytes in);

  // 0 if this is no sound header. Every version keeps the magic, this field and the checksum.
  static uint32_t version_of(Bytes in);
  static bool has_magic(Bytes in);
};

inline constexpr size_t kFrameHeadBytes = 12;
inline constexpr size_t kFrameBytesMin = kFrameHeadBytes + 1;

// Follows the last frame, and tells a clean end from a torn one.
inline constexpr size_t kEndMarkBytes = 8;

// Where a frame is or would be. Its checksum depends on all of this, so that neither what a reused
// file still holds nor a payload can pass for a frame.
struct FramePlace {
  uint32_t stamp = 0;
  size_t offset = FileHeader::kBytes;
  uint32_t index = 0;
};

// Begins a file with no frames.
void clear_frames(std::span<uint8_t> file);

// Completes the frame whose body has been written at `kFrameHeadBytes` past `place`, and moves on.
void commit_frame(std::span<uint8_t> file, FramePlace& place, size_t body_bytes);

// The same for a file that is built in memory, and ends with its last frame.
void append_frame(Buffer& file, FramePlace& place, Bytes body_start, Bytes body_rest = {});

struct Extent {
  size_t begin = 0;
  size_t end = 0;
};

// Gives each sound frame of some bytes of a file, in order, and skips damage.
class FrameReader {
 public:
  // The bytes begin at `start`.
  FrameReader(Bytes bytes, FramePlace start) : end(start), rest_(bytes) {}

  // The next frame's body. Empty if there is no further frame.
  Bytes next();

  // Of the frame that `next` gave last.
  uint32_t index() const { return end.index - 1; }

  // Whether a write was begun after the last frame. Ask once `next` has found no frame.
  bool is_torn() const;

  std::vector<Extent> holes;  // The damage before the last frame.
  FramePlace end;             // After the last frame.

 private:
  Bytes rest_;  // From `end` on.
};

}  // namespace shim::spool
