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

  // The first message that it has yet to see, or else `kSerialEnd`. No line may pass it.
  Serial next() const { return next_; }

  // For the part with `next`.
  void take(ReadPart& part);

  // Call after messages were lost.
  void skip_lost() { move_to(next_); }

  // Whether it has lasted so long that it should no longer give way to the lines.
  bool is_overdue() const;

  // Every message that it has yet to see needs its report.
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
