#include "runtime/tallies.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace shim {
namespace {

constexpr int kSignificantBits = 8;

}  // namespace

void Window::add(int64_t value) {
  value = std::max<int64_t>(value, 0);
  min_ = count_++ == 0 ? value : std::min(min_, value);
  max_ = std::max(max_, value);
  sum_ += value;
  sum_of_squares_ += static_cast<double>(value) * static_cast<double>(value);
  const auto bits = static_cast<uint64_t>(value);
  const uint64_t dropped = (std::bit_ceil(bits + 1) - 1) >> kSignificantBits;
  buckets_[static_cast<int64_t>(bits | dropped)]++;
}

int64_t Window::deviation() const {
  if (count_ == 0) return 0;
  const auto count = static_cast<double>(count_);
  const double mean = static_cast<double>(sum_) / count;
  return std::llround(std::sqrt(std::max(sum_of_squares_ / count - mean * mean, 0.0)));
}

int64_t Window::quantile(double share) const {
  int64_t seen = 0;
  for (const auto& [highest, count] : buckets_) {
    seen += count;
    if (static_cast<double>(seen) >= share * static_cast<double>(count_))
      return std::min(highest, max_);
  }
  return max_;
}

}  // namespace shim
