// Where a key lands. Users' data is laid out by these functions, so their results never change.
#pragma once

#include <optional>
#include <string_view>

#include "protocol/record.h"
#include "runtime/random.h"

namespace shim {

enum class Partitioner : uint8_t {
  Random,
  Consistent,
  ConsistentRandom,
  Murmur2,
  Murmur2Random,
  Fnv1a,
  Fnv1aRandom,
};

// By the name that the `partitioner` property takes.
std::optional<Partitioner> find_partitioner(std::string_view name);

// What a partitioner answers for a key that it does not hash.
inline constexpr int32_t kStickyPartition = -1;
inline constexpr int32_t kRandomPartition = -2;

// `partition_count` includes partitions that have no leader.
int32_t partition_for_key(Partitioner partitioner, Field key, int32_t partition_count);

// Draws a few times, to avoid partitions that have no leader without scanning for those that do.
template <class HasLeader>
int32_t draw_partition(Random& random, int32_t partition_count, HasLeader has_leader) {
  constexpr int kDrawsMax = 8;
  int32_t drawn = 0;
  for (int draws = 0; draws < kDrawsMax; draws++) {
    drawn = static_cast<int32_t>(random.below(static_cast<uint32_t>(partition_count)));
    if (has_leader(drawn)) break;
  }
  return drawn;
}

}  // namespace shim
