#pragma once

#include "producer/spool/replay/lines.h"

namespace shim::spool {

// Tells the program which messages wait or were set aside, and why, at a bounded rate.
class Notices {
 public:
  Notices(Context& context, const Outlet& outlet, const Lines& lines, std::string path)
      : context_(context), outlet_(outlet), lines_(lines), path_(std::move(path)) {}

  // The topic's messages have a new reason to wait, which is reported shortly.
  void note_new_wait(const SpooledTopic& topic);

  // Call about once a second while any topic is retained.
  void report_waits();

  void note_set_aside(const Topic& topic, const Batch& batch, Code error);
  void log_set_aside();

 private:
  // Why the topic's messages wait. The code is NoError if the cause is only logged, as for a broker
  // that is down.
  std::optional<Failure> cause_of_wait(SpooledTopic& topic) const;

  Context& context_;
  const Outlet& outlet_;
  const Lines& lines_;
  const std::string path_;

  Instant window_ends_at_ = 0;
  size_t reported_in_window_ = 0;
  Timer waits_timer_{context_.timers, [this] { report_waits(); }};

  int64_t set_aside_ = 0;
  std::string first_cause_;
  Instant set_aside_logged_at_ = -kNever;
  Timer set_aside_timer_{context_.timers, [this] { log_set_aside(); }};
};

}  // namespace shim::spool
