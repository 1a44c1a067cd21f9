#pragma once

#include <cstddef>
#include <cstdint>

namespace shim {

inline constexpr size_t kCacheLine = 64;

// Starts fetching memory that is about to be used. Any address is safe, even an unmapped address.
template <bool kToWrite = false>
void prefetch([[maybe_unused]] const void* start, [[maybe_unused]] size_t bytes = 1,
              [[maybe_unused]] size_t skipping = 0) {
#ifdef __GNUC__
  const uintptr_t from = reinterpret_cast<uintptr_t>(start) + skipping;
  for (size_t at = 0; at < bytes; at += kCacheLine) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not be moved out of its object.
    __builtin_prefetch(reinterpret_cast<const void*>(from + at), kToWrite ? 1 : 0);
  }
  // GCC would find that a function which only prefetches has no effect, and drop the calls to it.
  asm volatile("");
#endif
}

}  // namespace shim
