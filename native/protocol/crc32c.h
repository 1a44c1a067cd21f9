#pragma once

#include "protocol/bytes.h"

namespace shim {

// The CRC-32C of `bytes`, continuing from the checksum of what came before them.
uint32_t crc32c(Bytes bytes, uint32_t before = 0);

}  // namespace shim
