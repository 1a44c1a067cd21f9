#pragma once

#include <initializer_list>

#include "runtime/random.h"

namespace shim::sim {

class Dice {
 public:
  // Scrambled, or neighbouring seeds would give related streams.
  explicit Dice(uint64_t seed) : random_(Random(seed).next()) {}

  uint64_t seed() { return random_.next(); }
  bool one_in(uint32_t count) { return random_.below(count) == 0; }

  // Both ends included.
  int32_t between(int64_t low, int64_t high) {
    return static_cast<int32_t>(low + random_.below(static_cast<uint32_t>(high - low + 1)));
  }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(static_cast<uint32_t>(choices.size()))];
  }

  // Up to `max`, with every order of magnitude about as likely as the next.
  Micros span(Micros max) { return between(0, max >> between(0, 10)); }

 private:
  Random random_;
};

}  // namespace shim::sim
