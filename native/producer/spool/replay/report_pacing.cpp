#include "producer/spool/replay/report_pacing.h"

namespace shim::spool {
namespace {

constexpr Micros kUnpolledAfter = kSecond;

// Or the queue's limit, if that is higher.
constexpr int64_t kUnservedBytesMax = int64_t{256} << 20;

}  // namespace

bool ReportPacing::is_out_of_memory() const {
  return is_unpolled_ &&
         std::cmp_greater(context_.pool.used_bytes(),
                          std::max(context_.settings.queue_bytes_max, kUnservedBytesMax));
}

void ReportPacing::observe() {
  const Load unserved = outlet_.unserved_reports();
  if (unserved.messages < last_unserved_ || !schedule_.is_over_limit(unserved))
    polled_at_ = context_.now;
  last_unserved_ = unserved.messages;
  is_unpolled_ = context_.now >= polled_at_ + kUnpolledAfter && context_.pool.has_headroom();
  if (!is_unpolled_ || std::exchange(has_warned_, true)) return;
  context_.log(kLogWarning, "SPOOL",
               std::to_string(unserved.messages) +
                   " delivery report(s) wait for a poll. Sending goes on, and each further report "
                   "keeps its message in memory");
}

}  // namespace shim::spool
