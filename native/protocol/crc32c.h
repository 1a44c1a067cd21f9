#pragma once

#include <vector>

#include "protocol/bytes.h"

namespace shim {

// The CRC-32C of `bytes`, continuing from the checksum of what came before them.
uint32_t crc32c(Bytes bytes, uint32_t before = 0);

// The same, and faster for long input that is not in the processor's caches.
uint32_t crc32c_uncached(Bytes bytes, uint32_t before);

// Copies `bytes`, and gives the checksum of the copy, which holds even if the original is changing.
uint32_t crc32c_copy(uint8_t* to, Bytes bytes, uint32_t before);

// The checksum of two stretches together, from that of each and the size of the second.
uint32_t crc32c_join(uint32_t first, uint32_t second, size_t second_size);

struct Crc32cImplementation {
  const char* name;
  // Advances the register, which is the checksum with its bits inverted.
  uint32_t (*advance)(uint32_t state, const uint8_t* at, size_t size);
  // The same for a copy, made as it goes. Null if copying and then summing is as fast.
  uint32_t (*copy)(uint32_t state, uint8_t* to, const uint8_t* from, size_t size) = nullptr;
  // As `advance`, fetching ahead. Null if that gains nothing.
  uint32_t (*advance_uncached)(uint32_t state, const uint8_t* at, size_t size) = nullptr;
};

// The implementations that this processor can run. The first is portable, and `crc32c` uses the
// last.
std::vector<Crc32cImplementation> crc32c_implementations();

}  // namespace shim
