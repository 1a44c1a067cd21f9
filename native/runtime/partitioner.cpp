#include "runtime/partitioner.h"

#include <algorithm>
#include <array>

namespace shim {
namespace {

// Table n gives the CRC-32 of a byte that n zero bytes follow.
constexpr auto kCrc32Tables = [] {
  std::array<std::array<uint32_t, 256>, 4> tables{};
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ ((crc & 1) * 0xedb88320);
      table[byte] = crc;
    }
  }
  return tables;
}();

// zlib's CRC-32 is made for long inputs, and takes several times as long for a typical key.
uint32_t crc32_hash(Bytes key) {
  const auto& [last, third, second, first] = kCrc32Tables;
  uint32_t crc = UINT32_MAX;
  for (; key.size() >= 4; key = key.subspan(4)) {
    crc = first[(crc ^ key[0]) & 0xff] ^ second[((crc >> 8) ^ key[1]) & 0xff] ^
          third[((crc >> 16) ^ key[2]) & 0xff] ^ last[(crc >> 24) ^ key[3]];
  }
  for (const uint8_t byte : key) crc = (crc >> 8) ^ last[(crc ^ byte) & 0xff];
  return ~crc;
}

uint32_t load_little_endian(Bytes bytes) {
  uint32_t word = 0;
  for (size_t i = 0; i < bytes.size(); i++) word |= static_cast<uint32_t>(bytes[i]) << (8 * i);
  return word;
}

// With the Java client's seed, and its sign bit cleared as that client does.
uint32_t murmur2_hash(Bytes key) {
  constexpr uint32_t kMultiplier = 0x5bd1e995;
  uint32_t hash = 0x9747b28c ^ static_cast<uint32_t>(key.size());
  for (; key.size() >= 4; key = key.subspan(4)) {
    const uint32_t word = load_little_endian(key.first(4)) * kMultiplier;
    hash = (hash * kMultiplier) ^ ((word ^ (word >> 24)) * kMultiplier);
  }
  if (!key.empty()) hash = (hash ^ load_little_endian(key)) * kMultiplier;
  hash = (hash ^ (hash >> 13)) * kMultiplier;
  return (hash ^ (hash >> 15)) & INT32_MAX;
}

// The absolute value of the hash read as signed.
uint32_t fnv1a_hash(Bytes key) {
  uint32_t hash = 0x811c9dc5;
  for (const uint8_t byte : key) hash = (hash ^ byte) * 0x01000193;
  return hash > INT32_MAX ? 0 - hash : hash;
}

}  // namespace

std::optional<Partitioner> find_partitioner(std::string_view name) {
  constexpr std::array<std::string_view, 7> kNames{
      "random",         "consistent", "consistent_random", "murmur2",
      "murmur2_random", "fnv1a",      "fnv1a_random"};
  const auto index = std::find(kNames.begin(), kNames.end(), name) - kNames.begin();
  if (index == std::ssize(kNames)) return std::nullopt;
  return static_cast<Partitioner>(index);
}

int32_t partition_for_key(Partitioner partitioner, Field key, int32_t partition_count) {
  const auto place = [partition_count](uint32_t hash) {
    return static_cast<int32_t>(hash % static_cast<uint32_t>(partition_count));
  };
  switch (partitioner) {
    case Partitioner::Random:
      break;
    case Partitioner::ConsistentRandom:
      if (key.size() == 0) return kStickyPartition;
      [[fallthrough]];
    case Partitioner::Consistent:
      return place(crc32_hash(key.bytes()));
    case Partitioner::Murmur2Random:
      if (key.is_null()) return kStickyPartition;
      [[fallthrough]];
    case Partitioner::Murmur2:
      return place(murmur2_hash(key.bytes()));
    case Partitioner::Fnv1aRandom:
      if (key.is_null()) return kStickyPartition;
      [[fallthrough]];
    case Partitioner::Fnv1a:
      return place(fnv1a_hash(key.bytes()));
  }
  return key.is_null() ? kStickyPartition : kRandomPartition;
}

}  // namespace shim
