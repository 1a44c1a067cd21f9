#pragma once

#include "producer/spool/outlet.h"
#include "producer/spool/replay/schedule.h"

namespace shim::spool {

// A report holds its message until a poll serves it. So the backlog is sent no faster than the
// program polls, unless the program does not poll at all.
class ReportPacing {
 public:
  ReportPacing(Context& context, const Outlet& outlet, const Schedule& schedule)
      : context_(context), outlet_(outlet), schedule_(schedule) {}

  bool must_wait() const {
    return !is_unpolled_ && schedule_.is_over_limit(outlet_.unserved_reports());
  }

  // Whether reports that nobody serves have taken all the memory that they may.
  bool is_out_of_memory() const;

  // Call often, and at least once a second while `must_wait`.
  void observe();

 private:
  Context& context_;
  const Outlet& outlet_;
  const Schedule& schedule_;
  int64_t last_unserved_ = 0;
  Instant polled_at_ = 0;
  bool is_unpolled_ = false;
  bool has_warned_ = false;
};

}  // namespace shim::spool
