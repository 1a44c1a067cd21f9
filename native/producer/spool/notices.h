#pragma once

#include "producer/spool/replay/lines.h"

namespace shim::spool {

// Tells the program which messages wait or were set aside, and why, at a bounded rate.
class Notices {
 public:
  Notices(Context& context, const Outlet& outlet, const Lines& lines, std::string path)
      : context_(context), outlet_(outlet), lines_(lines), path_(std::move(path)) {}

  // Something now holds the topic's messages back.
  void note_obstacle(const SpooledTopic& topic);

  // Call about once a second while any topic is retained.
  void tell_of_waits();

  void note_set_aside(const Topic& topic, const Batch& batch, Code error);
  void tell_of_set_aside();

 private:
  // Its code is NoError for an obstacle that needs no operator, such as a broker that is down.
  std::optional<Failure> obstacle_of(SpooledTopic& topic) const;

  Context& context_;
  const Outlet& outlet_;
  const Lines& lines_;
  const std::string path_;

  Instant window_ends_at_ = 0;
  size_t told_in_window_ = 0;
  Timer waits_timer_{context_.timers, [this] { tell_of_waits(); }};

  int64_t set_aside_ = 0;
  std::string first_cause_;
  Instant set_aside_told_at_ = -kNever;
  Timer set_aside_timer_{context_.timers, [this] { tell_of_set_aside(); }};
};

}  // namespace shim::spool
