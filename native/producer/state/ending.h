#pragma once

#include <optional>

#include "runtime/instant.h"

namespace shim {

// Which phase of its shutdown a producer is in. No change here is ever undone.
struct Ending {
  enum class Phase : uint8_t {
    Running,
    Draining,  // Queued messages are still sent, and so are those that were waiting for room.
    ShutDown,  // The driver has stopped, and every message that was left has failed.
  };

  // An allocation failed halfway through a change. That can happen in any phase.
  struct Breakdown {
    bool must_announce = false;  // Its fatal error has yet to be logged and posted.
    Instant fail_messages_at = kNever;
  };

  Phase phase = Phase::Running;
  std::optional<Breakdown> breakdown;

  bool is_shut_down() const { return phase == Phase::ShutDown; }
};

}  // namespace shim
