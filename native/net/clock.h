#pragma once

#include <uv.h>

#include "runtime/instant.h"

namespace shim {

inline Instant monotonic_now() { return static_cast<Instant>(uv_hrtime() / 1000); }

// The time of day, read afresh only when the monotonic clock says that it may have ticked.
class WallClock {
 public:
  int64_t milliseconds(Instant now) {
    if (now >= next_tick_) {
      uv_timeval64_t time;
      uv_gettimeofday(&time);
      milliseconds_ = time.tv_sec * 1000 + time.tv_usec / kMillisecond;
      next_tick_ = now + kMillisecond - time.tv_usec % kMillisecond - 1;
    }
    return milliseconds_;
  }

 private:
  int64_t milliseconds_ = 0;
  Instant next_tick_ = 0;
};

}  // namespace shim
