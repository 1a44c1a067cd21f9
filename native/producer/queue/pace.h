#pragma once

#include "runtime/settings.h"

namespace shim {

// How fast messages arrive, which decides whether a handle gets a lease, and how often its ring is
// swept.
class Pace {
 public:
  enum class Kind : uint8_t {
    // No lease, so that a lone message is in its batch when the produce call returns.
    Sparse,
    // Messages keep coming, but would linger anyway. One sweep for each linger is enough, and no
    // produce call needs to wake the IO thread.
    Steady,
    // The ring would fill within a few milliseconds, so it is swept in each.
    Burst,
  };

  static constexpr Micros kWindow = kMillisecond;
  // A batch that fills in the ring leaves only at the next sweep, so a longer linger has several.
  static constexpr Micros kSteadyIntervalMax = 5 * kMillisecond;

  explicit Pace(const Settings& settings)
      : settings_(settings.ring), steady_interval_(std::min(settings.linger, kSteadyIntervalMax)) {}

  Micros steady_interval() const { return steady_interval_; }

  void count(Instant at, int64_t messages) {
    if (at >= window_end_) {
      calm_windows_ = has_paused(at) ? 0 : calm_windows_ + 1;
      window_end_ = at + kWindow;
      window_messages_ = 0;
    }
    window_messages_ += messages;
    if (window_messages_ < settings_.burst_messages) return;
    burst_until_ = at + 2 * kWindow;
    calm_windows_ = 0;
  }

  // `batch_filled_at` is when a batch last became full. Such a batch does not linger, and its
  // sender may be waiting for the reports.
  Kind kind(Instant now, std::optional<Instant> batch_filled_at) const {
    if (now < burst_until_) return Kind::Burst;
    const bool batches_linger =
        steady_interval_ >= 2 * kWindow && (!batch_filled_at || now > *batch_filled_at + kSecond);
    const bool is_steady = calm_windows_ >= settings_.steady_windows && !has_paused(now);
    return batches_linger && is_steady ? Kind::Steady : Kind::Sparse;
  }

 private:
  bool has_paused(Instant now) const { return now >= window_end_ + 2 * steady_interval_; }

  const RingSettings& settings_;
  const Micros steady_interval_;
  Instant window_end_ = 0;
  int64_t window_messages_ = 0;
  int64_t calm_windows_ = 0;  // Those with messages since the last pause or burst.
  Instant burst_until_ = 0;
};

}  // namespace shim
