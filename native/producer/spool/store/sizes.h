// How a spool shares out the disk that it may use.
#pragma once

#include <algorithm>

#include "runtime/settings.h"

namespace shim::spool {

struct Sizes {
  explicit Sizes(const SpoolSettings& settings)
      : block(settings.block_bytes),
        for_progress(std::max(settings.bytes_max / 128, std::min(settings.bytes_max / 4, kMiB))),
        progress_file(in_whole_blocks(std::min(for_progress / 16, kMiB / 8))),
        segment(
            in_whole_blocks(std::min((settings.bytes_max - for_progress - block) / 16, 4 * kMiB))),
        for_messages(settings.bytes_max - for_progress - block - segment) {}

  size_t in_whole_blocks(size_t bytes) const { return (bytes + block - 1) / block * block; }

  static constexpr size_t kMiB = size_t{1} << 20;

  size_t block;
  size_t for_progress;
  size_t progress_file;  // At first.
  size_t segment;        // Unless one message needs more.
  size_t for_messages;   // The lock file has a block too, and packing has a segment's room.
};

}  // namespace shim::spool
