#pragma once

#include <cstdint>

namespace shim {

using Micros = int64_t;

// Microseconds on a monotonic clock, so that a wall-clock jump moves no deadline.
using Instant = int64_t;

inline constexpr Instant kNever = INT64_MAX;
inline constexpr Micros kMillisecond = 1000;
inline constexpr Micros kSecond = 1000 * kMillisecond;

}  // namespace shim
