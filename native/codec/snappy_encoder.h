#pragma once

#include <array>

#include "protocol/bytes.h"

namespace shim {

// Writes Snappy's raw format. Records are full of short matches, on which the library that
// distributions ship takes two thirds longer than this.
class SnappyEncoder {
 public:
  // Replaces the contents of `out`.
  void compress(Bytes in, Buffer& out);

 private:
  static constexpr int kHashBitsMax = 13;

  uint8_t* compress_block(Bytes block, uint8_t* to);

  // Where in the block the bytes with each hash were last seen.
  std::array<uint16_t, size_t{1} << kHashBitsMax> seen_{};
};

}  // namespace shim
