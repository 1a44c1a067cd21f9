#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/instant.h"

namespace shim {

// Seeded (SplitMix64), and the same on every platform, so that a simulation can be replayed.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint32_t below(uint32_t bound) { return static_cast<uint32_t>(((next() >> 32) * bound) >> 32); }

 private:
  uint64_t state_;
};

struct Backoff {
  Micros first = 0;
  Micros max = 0;

  // Doubles with each failure after the first, give or take 20% so that clients spread out.
  Micros after(int64_t failures, Random& random) const {
    const Micros doubled = std::min(first << std::clamp<int64_t>(failures - 1, 0, 20), max);
    return std::min(doubled * (80 + random.below(41)) / 100, max);
  }
};

}  // namespace shim
