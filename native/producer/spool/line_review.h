#pragma once

#include "producer/spool/notices.h"
#include "producer/spool/replay/replay.h"

namespace shim::spool {

// Checks every line once a second, while there are lines. The review takes memory back from stalled
// lines, and releases topics that have no messages.
class LineReview {
 public:
  LineReview(Context& context, Store& store, Outlet& outlet, Replay& replay, Notices& notices)
      : context_(context), store_(store), outlet_(outlet), replay_(replay), notices_(notices) {}

  void start() {
    if (!std::exchange(is_running_, true)) timer_.set(context_.now + kInterval);
  }
  void stop() { timer_.cancel(); }

 private:
  static constexpr Micros kInterval = kSecond;

  void run();
  void review(Line& line);
  bool is_unused(SpooledTopic& topic);

  Context& context_;
  Store& store_;
  Outlet& outlet_;
  Replay& replay_;
  Notices& notices_;
  bool is_running_ = false;
  Timer timer_{context_.timers, [this] { run(); }};
};

}  // namespace shim::spool
