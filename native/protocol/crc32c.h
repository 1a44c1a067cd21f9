#pragma once

#include <vector>

#include "protocol/bytes.h"

namespace shim {

// The CRC-32C of `bytes`, continuing from the checksum of what came before them.
uint32_t crc32c(Bytes bytes, uint32_t before = 0);

// The checksum of two stretches together, from that of each and the size of the second.
uint32_t crc32c_join(uint32_t first, uint32_t second, size_t second_size);

struct Crc32cImplementation {
  const char* name;
  // Advances the register, which is the checksum with its bits inverted.
  uint32_t (*advance)(uint32_t state, const uint8_t* at, size_t size);
};

// Those that this processor can run, from the portable one to the one that `crc32c` uses.
std::vector<Crc32cImplementation> crc32c_implementations();

}  // namespace shim
