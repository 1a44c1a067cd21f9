#include "codec/snappy_encoder.h"

#include <algorithm>
#include <bit>

#include "protocol/varint.h"

namespace shim {
namespace {

static_assert(std::endian::native == std::endian::little);

// No copy reaches into an earlier block, so that every distance fits two bytes.
constexpr size_t kBlockBytes = size_t{1} << 16;

// Words are read and written whole, so no match starts this near the end.
constexpr size_t kMargin = 16;

// The low bits of an element's first byte.
enum Element : uint8_t { kLiteral, kNearCopy, kCopy };

template <class Word>
Word word_at(const uint8_t* at) {
  Word word;
  std::memcpy(&word, at, sizeof word);
  return word;
}

uint8_t* put_literal(uint8_t* to, const uint8_t* from, size_t size) {
  constexpr size_t kInTagMax = 60;
  if (size <= kInTagMax) {
    *to++ = static_cast<uint8_t>((size - 1) << 2 | kLiteral);
  } else {
    *to++ = (kInTagMax + 1) << 2 | kLiteral;  // The length follows, in two bytes.
    *to++ = static_cast<uint8_t>(size - 1);
    *to++ = static_cast<uint8_t>((size - 1) >> 8);
  }
  std::memcpy(to, from, size);
  return to + size;
}

// Without a branch, as the size is unpredictable. An empty literal leaves nothing.
uint8_t* put_short_literal(uint8_t* to, const uint8_t* from, size_t size) {
  *to = static_cast<uint8_t>((size - 1) << 2 | kLiteral);
  std::memcpy(to + 1, from, kMargin);
  return to + size + (size > 0 ? 1 : 0);
}

// Writes one copy element, of 4 to 64 bytes.
uint8_t* put_one_copy(uint8_t* to, size_t distance, size_t size) {
  const auto near = static_cast<uint32_t>((size < 12) & (distance < 2048));
  const auto as_near = static_cast<uint32_t>(kNearCopy | (size - 4) << 2 | (distance >> 8) << 5 |
                                             (distance & 0xff) << 8);
  const auto as_far = static_cast<uint32_t>(kCopy | (size - 1) << 2 | distance << 8);
  const uint32_t element = as_far ^ ((as_far ^ as_near) & (0 - near));
  std::memcpy(to, &element, sizeof element);
  return to + 3 - near;
}

uint8_t* put_copy(uint8_t* to, size_t distance, size_t size) {
  // Steps of 60 bytes never leave less than the shortest copy, which is 4 bytes.
  for (; size > 64; size -= 60) to = put_one_copy(to, distance, 60);
  return put_one_copy(to, distance, size);
}

// Where `at` first differs from what lies `distance` before it.
const uint8_t* end_of_match(const uint8_t* at, size_t distance, const uint8_t* end) {
  for (; end - at >= 8; at += 8) {
    const uint64_t difference = word_at<uint64_t>(at) ^ word_at<uint64_t>(at - distance);
    if (difference != 0) return at + std::countr_zero(difference) / 8;
  }
  while (at < end && *at == *(at - distance)) at++;
  return at;
}

}  // namespace

void SnappyEncoder::compress(Bytes in, Buffer& out) {
  // At worst each 65 bytes are a literal of 61, with three bytes of length, and a copy of four.
  out.resize(in.size() + in.size() / 16 + 4 * kMargin);
  uint8_t* to = store_varint(out.data(), in.size());
  for (size_t at = 0; at < in.size(); at += kBlockBytes)
    to = compress_block(in.subspan(at, std::min(kBlockBytes, in.size() - at)), to);
  out.resize(static_cast<size_t>(to - out.data()));
}

uint8_t* SnappyEncoder::compress_block(Bytes block, uint8_t* to) {
  const uint8_t* const start = block.data();
  const uint8_t* const end = start + block.size();
  const uint8_t* const limit = end - std::min(kMargin, block.size());
  // A small block clears less of the table.
  const int hash_bits = std::min(static_cast<int>(std::bit_width(block.size())), kHashBitsMax);
  std::fill_n(seen_.begin(), size_t{1} << hash_bits, 0);
  const auto slot_of = [this, hash_bits](const uint8_t* at) -> uint16_t& {
    // The hash covers five bytes, as a match of four saves next to nothing.
    return seen_[((word_at<uint64_t>(at) << 24) * 0x9e3779b97f4a7c15) >> (64 - hash_bits)];
  };
  const uint8_t* unwritten = start;
  for (const uint8_t* at = start + 1; at < limit;) {
    const uint8_t* match = start + std::exchange(slot_of(at), static_cast<uint16_t>(at - start));
    if (word_at<uint32_t>(match) != word_at<uint32_t>(at)) {
      // The longer nothing matches, the more is skipped.
      at += std::min(1 + (at - unwritten) / 32, limit - at);
      continue;
    }
    const auto distance = static_cast<size_t>(at - match);
    const auto literal_size = static_cast<size_t>(at - unwritten);
    to = literal_size <= kMargin ? put_short_literal(to, unwritten, literal_size)
                                 : put_literal(to, unwritten, literal_size);
    unwritten = end_of_match(at + 4, distance, end);
    to = put_copy(to, distance, static_cast<size_t>(unwritten - at));
    at = unwritten;
    if (at < limit) slot_of(at - 2) = static_cast<uint16_t>(at - 2 - start);
  }
  return unwritten < end ? put_literal(to, unwritten, static_cast<size_t>(end - unwritten)) : to;
}

}  // namespace shim
