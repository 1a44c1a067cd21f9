#include "producer/spool/replay/acceptance_times.h"

#include "runtime/assertion.h"

namespace shim::spool {

std::optional<Instant> AcceptanceTimes::of(Serial serial) const {
  const auto after = std::ranges::upper_bound(marks_, serial, {}, &Mark::serial);
  return after == marks_.begin() ? std::nullopt : std::optional(std::prev(after)->at);
}

void AcceptanceTimes::add_mark(Mark mark, Instant now) {
  if (marks_.size() == kMarksMax) thin_out(now);
  marks_.push_back(mark);
}

// The age falls by 1/64 within any two marks that stay, so a century takes under 3,400 of them.
void AcceptanceTimes::thin_out(Instant now) {
  constexpr Micros kPrecision = 64;
  size_t kept = 1;
  for (size_t i = 1; i < marks_.size(); i++) {
    const Instant until = i + 1 < marks_.size() ? marks_[i + 1].at : now;
    if (until - marks_[kept - 1].at > (now - until) / kPrecision) marks_[kept++] = marks_[i];
  }
  marks_.resize(kept);
}

void AcceptanceTimes::check_invariants() const {
  SHIM_ASSERT(marks_.size() <= kMarksMax);
  SHIM_ASSERT(std::ranges::is_sorted(marks_, {}, &Mark::serial));
}

}  // namespace shim::spool
