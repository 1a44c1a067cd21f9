#pragma once

#include <cstddef>

namespace shim {

inline constexpr size_t kCacheLine = 64;

// Starts fetching memory that is about to be used. Any address will do, even one that is not ours.
template <bool kToWrite = false>
void prefetch([[maybe_unused]] const void* start, [[maybe_unused]] size_t bytes = 1,
              [[maybe_unused]] size_t skipping = 0) {
#ifdef __GNUC__
  for (size_t at = 0; at < bytes; at += kCacheLine)
    __builtin_prefetch(static_cast<const char*>(start) + skipping + at, kToWrite ? 1 : 0);
#endif
}

}  // namespace shim
