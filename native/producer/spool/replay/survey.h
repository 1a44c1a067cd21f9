#pragma once

#include "producer/spool/replay/backlog_meter.h"
#include "producer/spool/replay/expiry.h"

namespace shim::spool {

// Reads what earlier producers left once through, to learn which lines it is in. Opening a spool
// reads only a sample, so that it takes no longer for a large backlog.
class Survey {
 public:
  Survey(Context& context, Store& store, Lines& lines, Placement& placement, Expiry& expiry,
         BacklogMeter& meter);

  bool is_done() const { return next_ == kSerialEnd; }

  // The first message that is not surveyed, or else `kSerialEnd`. No line may pass that message.
  Serial next() const { return next_; }

  // For the section with `next`.
  void take(LoadedSection& section);

  // Call after messages were lost.
  void skip_lost() { move_to(next_); }

  // Whether the survey's reads should no longer wait for the reads that the lines need.
  bool is_overdue() const;

  // Every message that is not surveyed yet has been purged, and needs its report.
  void note_purge() { is_purged_ = true; }

 private:
  void move_to(Serial from);

  Context& context_;
  Store& store_;
  Lines& lines_;
  Placement& placement_;
  Expiry& expiry_;
  BacklogMeter& meter_;
  const Serial end_;
  const Instant began_at_;
  Serial next_ = 0;
  bool is_purged_ = false;
};

}  // namespace shim::spool
