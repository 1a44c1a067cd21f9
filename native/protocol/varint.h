#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "protocol/bytes.h"

namespace shim {

constexpr uint64_t zigzag(int64_t value) {
  return (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
}

constexpr int64_t unzigzag(uint64_t bits) {
  return static_cast<int64_t>(bits >> 1) ^ -static_cast<int64_t>(bits & 1);
}

constexpr size_t varint_size(uint64_t bits) {
  if (bits < 0x4000) return bits < 0x80 ? 1 : 2;
  return (static_cast<size_t>(std::bit_width(bits)) * 9 + 64) / 64;
}

inline uint8_t* store_varint(uint8_t* at, uint64_t bits) {
  for (; bits >= 0x80; bits >>= 7) *at++ = static_cast<uint8_t>(bits | 0x80);
  *at++ = static_cast<uint8_t>(bits);
  return at;
}

// Consumes one varint from the front of `in`. Empty if it is cut short or too long.
inline std::optional<uint64_t> take_varint(Bytes& in) {
  uint64_t bits = 0;
  for (size_t i = 0; i < in.size() && i < 10; i++) {
    bits |= static_cast<uint64_t>(in[i] & 0x7f) << (7 * i);
    if (in[i] < 0x80) {
      in = in.subspan(i + 1);
      return bits;
    }
  }
  return std::nullopt;
}

}  // namespace shim
